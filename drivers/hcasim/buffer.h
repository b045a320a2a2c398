/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_BUFFER_H
#define HCASIM_BUFFER_H

#include <linux/uio.h>
#include <rdma/ib_verbs.h>

/* The memory that a work request names, as the adapter reaches it. */
struct hcasim_buffer {
	struct kvec *vec;
	u32 length;
	enum ib_wc_status status;	/* what using it will report */
};

void hcasim_buffer_resolve(struct hcasim_buffer *buffer, const struct ib_pd *pd,
			   const struct ib_sge *sge, int num_sge);
void hcasim_buffer_copy(const struct hcasim_buffer *to, u32 to_offset,
			const struct hcasim_buffer *from, u32 from_offset,
			u32 length);

static inline void hcasim_buffer_wrap(struct hcasim_buffer *buffer,
				      struct kvec *vec, void *data, u32 length)
{
	*vec = (struct kvec){ .iov_base = data, .iov_len = length };
	*buffer = (struct hcasim_buffer){ .vec = vec, .length = length };
}

void hcasim_buffer_read(void *to, const struct hcasim_buffer *from, u32 offset,
			u32 length);
void hcasim_buffer_write(const struct hcasim_buffer *to, const void *from,
			 u32 length);

#endif /* HCASIM_BUFFER_H */
