// SPDX-License-Identifier: GPL-2.0
/*
 * The adapter's DMA engine.
 *
 * It reaches memory by bus address, as hardware does. Under swiotlb that is
 * the bounce buffer, so a consumer's missing sync shows as wrong data.
 */

#include <linux/dma-direct.h>
#include <linux/io.h>

#include "buffer.h"
#include "profile.h"

/* Translates and checks a scatter list, but touches none of its memory yet. */
void hcasim_buffer_resolve(struct hcasim_buffer *buffer, const struct ib_pd *pd,
			   const struct ib_sge *sge, int num_sge)
{
	/* With no IOMMU in front of the parent device, the mapping is linear. */
	void *bus_origin = phys_to_virt(dma_to_phys(pd->device->dma_device, 0));
	u64 bus_end = high_memory - bus_origin;
	const struct ib_sge *end = sge + num_sge;
	struct kvec *vec = buffer->vec;
	u32 lkey = pd->local_dma_lkey;
	u64 length = 0;

	buffer->length = 0;
	for (; sge < end; sge++, vec++) {
		u64 address = sge->addr, bytes = sge->length;

		if (unlikely(sge->lkey != lkey || address >= bus_end ||
			     address + bytes > bus_end)) {
			buffer->status = IB_WC_LOC_PROT_ERR;
			return;
		}
		/* Some adapters read a length of 0 as 2 GiB. */
		if (unlikely(!bytes)) {
			buffer->status = IB_WC_LOC_LEN_ERR;
			return;
		}
		vec->iov_base = bus_origin + address;
		vec->iov_len = bytes;
		length += bytes;
	}

	if (unlikely(length > HCASIM_MAX_MESSAGE)) {
		buffer->status = IB_WC_LOC_LEN_ERR;
		return;
	}
	buffer->length = length;
	buffer->status = IB_WC_SUCCESS;
}

struct unaligned_word {
	u64 value;
} __packed;

/* Copies whole blocks of a constant size in straight-line code. */
static __always_inline void copy_blocks(void **to, const void **from,
					size_t *length, const size_t block)
{
	while (*length >= block) {
		const struct unaligned_word *source = *from;
		struct unaligned_word *target = *to;
		size_t i;

#pragma GCC unroll 128
		for (i = 0; i < block / sizeof(*target); i++)
			target[i].value = source[i].value;
		*to += block;
		*from += block;
		*length -= block;
	}
}

/*
 * Hardware copies for free, but benchmarks count this copy, and memcpy() is
 * either a looser loop or a string instruction that emulators run bytewise.
 */
static void copy_bytes(void *to, const void *from, size_t length)
{
	/* KASAN checks a memcpy() once, and a loop at every word. */
	if (IS_ENABLED(CONFIG_KASAN)) {
		memcpy(to, from, length);
		return;
	}

	copy_blocks(&to, &from, &length, 1024);
	copy_blocks(&to, &from, &length, 256);
	copy_blocks(&to, &from, &length, 32);
	copy_blocks(&to, &from, &length, 8);
	while (length--)
		((u8 *)to)[length] = ((const u8 *)from)[length];
}

struct cursor {
	const struct kvec *vec;
	void *data;
	size_t left;
};

static struct cursor cursor_at(const struct hcasim_buffer *buffer, size_t offset)
{
	const struct kvec *vec = buffer->vec;

	for (; offset >= vec->iov_len; vec++)
		offset -= vec->iov_len;
	return (struct cursor){ vec, vec->iov_base + offset, vec->iov_len - offset };
}

static void cursor_advance(struct cursor *cursor, size_t bytes)
{
	cursor->data += bytes;
	cursor->left -= bytes;
	if (!cursor->left) {
		cursor->vec++;
		cursor->data = cursor->vec->iov_base;
		cursor->left = cursor->vec->iov_len;
	}
}

/* Both buffers must hold @length bytes beyond their offsets. */
void hcasim_buffer_copy(const struct hcasim_buffer *to, u32 to_offset,
			const struct hcasim_buffer *from, u32 from_offset,
			u32 length)
{
	struct cursor target, source;

	if (!length)
		return;

	target = cursor_at(to, to_offset);
	source = cursor_at(from, from_offset);
	for (;;) {
		size_t bytes = min3((size_t)length, target.left, source.left);

		copy_bytes(target.data, source.data, bytes);
		length -= bytes;
		if (!length)
			return;
		cursor_advance(&target, bytes);
		cursor_advance(&source, bytes);
	}
}

void hcasim_buffer_read(void *to, const struct hcasim_buffer *from, u32 offset,
			u32 length)
{
	struct hcasim_buffer flat;
	struct kvec vec;

	hcasim_buffer_wrap(&flat, &vec, to, length);
	hcasim_buffer_copy(&flat, 0, from, offset, length);
}

void hcasim_buffer_write(const struct hcasim_buffer *to, const void *from,
			 u32 length)
{
	struct hcasim_buffer flat;
	struct kvec vec;

	hcasim_buffer_wrap(&flat, &vec, (void *)from, length);
	hcasim_buffer_copy(to, 0, &flat, 0, length);
}
