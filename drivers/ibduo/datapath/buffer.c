// SPDX-License-Identifier: GPL-2.0
/* Receive buffers, made of page_pool pages that stay mapped. */

#include "buffer.h"

#define IBDUO_LARGE_PIECE	SZ_16K
/* What a pool keeps for reuse: a socket's worth, and so a burst's. */
#define IBDUO_POOL_BYTES	SZ_4M

static struct page_pool *ibduo_page_pool(struct ibduo_env *env,
					 struct napi_struct *napi, u32 size)
{
	struct page_pool_params params = {
		.order = get_order(size),
		.pool_size = max_t(u32, IBDUO_POOL_BYTES / size, 512),
		.nid = NUMA_NO_NODE,
		.dev = env->ibdev->dma_device,
		.dma_dir = DMA_FROM_DEVICE,
		.max_len = size,
	};

	if (!ib_uses_virt_dma(env->ibdev))
		params.flags = PP_FLAG_DMA_MAP | PP_FLAG_DMA_SYNC_DEV;
	ibduo_page_pool_set_napi(&params, napi);
	return page_pool_create(&params);
}

/* @napi is paused here and in ibduo_pages_destroy(). */
int ibduo_pages_create(struct ibduo_pages *pages, struct ibduo_env *env,
		       struct napi_struct *napi, bool large)
{
	struct page_pool *pool = ibduo_page_pool(env, napi, PAGE_SIZE);

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	pages->env = env;
	pages->small = pool;
	if (!large || PAGE_SIZE >= IBDUO_LARGE_PIECE)
		return 0;

	pool = ibduo_page_pool(env, napi, IBDUO_LARGE_PIECE);
	if (IS_ERR(pool)) {
		ibduo_pages_destroy(pages);
		return PTR_ERR(pool);
	}
	pages->large = pool;
	return 0;
}

void ibduo_pages_destroy(struct ibduo_pages *pages)
{
	page_pool_destroy(pages->large);
	page_pool_destroy(pages->small);
	pages->large = NULL;
	pages->small = NULL;
}

/*
 * Adds pieces at the front until there are @size bytes. The foremost is always
 * a single page, so that a short packet never pins a large one.
 */
bool ibduo_buffer_fill(struct ibduo_buffer *buffer, struct ibduo_pages *pages,
		       u32 size)
{
	struct ibduo_env *env = pages->env;
	bool try_large = pages->large;

	while (buffer->capacity < size) {
		u32 len = IBDUO_LARGE_PIECE;
		struct page *page = NULL;

		if (try_large && size - buffer->capacity > len) {
			page = page_pool_alloc_pages(pages->large, GFP_NOWAIT |
						     __GFP_NOMEMALLOC |
						     __GFP_NOWARN);
			try_large = page;
		}
		if (!page) {
			len = PAGE_SIZE;
			/* Even from a task: page_pool may sleep with BH off. */
			page = page_pool_alloc_pages(pages->small, GFP_ATOMIC |
						     __GFP_NOWARN);
			if (!page)
				return false;
		}

		buffer->pages[--buffer->first] = page;
		buffer->sges[buffer->first] = (struct ib_sge) {
			.addr = ib_uses_virt_dma(env->ibdev) ?
				(uintptr_t)page_address(page) :
				page_pool_get_dma_addr(page),
			.length = len,
			.lkey = env->pd->local_dma_lkey,
		};
		buffer->capacity += len;
	}
	return true;
}

void ibduo_buffer_empty(struct ibduo_buffer *buffer, struct ibduo_pages *pages)
{
	for (; buffer->first < buffer->end; buffer->first++) {
		bool small = buffer->sges[buffer->first].length == PAGE_SIZE;

		page_pool_put_full_page(small ? pages->small : pages->large,
					buffer->pages[buffer->first], false);
	}
	buffer->capacity = 0;
}

/* Returns the start of a message of @len bytes. @opened of them are readable. */
void *ibduo_buffer_open(struct ibduo_buffer *buffer, struct ibduo_pages *pages,
			u32 len)
{
	const struct ib_sge *sge = &buffer->sges[buffer->first];

	buffer->opened = min(len, sge->length);
	ib_dma_sync_single_for_cpu(pages->env->ibdev, sge->addr, buffer->opened,
				   DMA_FROM_DEVICE);
	return page_address(buffer->pages[buffer->first]);
}

/* Gives an opened piece that no skb took back to the adapter. */
void ibduo_buffer_close(struct ibduo_buffer *buffer, struct ibduo_pages *pages)
{
	if (!buffer->opened)
		return;
	ib_dma_sync_single_for_device(pages->env->ibdev,
				      buffer->sges[buffer->first].addr,
				      buffer->opened, DMA_FROM_DEVICE);
	buffer->opened = 0;
}

/* How many pieces a message of @len bytes has reached. */
unsigned int ibduo_buffer_pieces(const struct ibduo_buffer *buffer, u32 len)
{
	unsigned int i;

	for (i = buffer->first; len; i++)
		len -= min(len, buffer->sges[i].length);
	return i - buffer->first;
}

/* Moves the message's bytes from @offset up to @len into @skb's fragments. */
void ibduo_buffer_give(struct ibduo_buffer *buffer, struct ibduo_pages *pages,
		       struct sk_buff *skb, u32 offset, u32 len)
{
	while (len) {
		const struct ib_sge *sge = &buffer->sges[buffer->first];
		u32 used = min(len, sge->length);

		if (!buffer->opened)
			ib_dma_sync_single_for_cpu(pages->env->ibdev, sge->addr,
						   used, DMA_FROM_DEVICE);
		skb_add_rx_frag(skb, skb_shinfo(skb)->nr_frags,
				buffer->pages[buffer->first++], offset,
				used - offset, sge->length);
		buffer->capacity -= sge->length;
		buffer->opened = 0;
		len -= used;
		offset = 0;
	}
}
