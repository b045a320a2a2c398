/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_BUFFER_H
#define _IBDUO_BUFFER_H

#include <linux/sizes.h>

#include "env.h"

/* Holds a 64 KiB packet and its header in one message. */
#define IBDUO_MAX_BUFFER_SIZE ALIGN(SZ_64K + SZ_4K, PAGE_SIZE)

/* Where one NAPI gets its receive memory. */
struct ibduo_pages {
	struct ibduo_env *env;
	struct page_pool *small;
	/* Optional, and only ever tried: fewer pieces are less work. */
	struct page_pool *large;
};

/*
 * A receive request. The adapter fills its pieces from @first up to @end. A
 * packet takes only those that it reaches, and the next fill replaces them.
 */
struct ibduo_buffer {
	struct ib_recv_wr request;
	struct ibduo_pool *pool;
	struct page **pages;
	u32 capacity;
	/* Bytes of the first piece that the CPU holds. */
	u32 opened;
	u16 index;
	u8 first;
	u8 end;
	struct ib_sge sges[];
};

int ibduo_pages_create(struct ibduo_pages *pages, struct ibduo_env *env,
		       struct napi_struct *napi, bool large);
void ibduo_pages_destroy(struct ibduo_pages *pages);

bool ibduo_buffer_fill(struct ibduo_buffer *buffer, struct ibduo_pages *pages,
		       u32 size);
void ibduo_buffer_empty(struct ibduo_buffer *buffer, struct ibduo_pages *pages);
void *ibduo_buffer_open(struct ibduo_buffer *buffer, struct ibduo_pages *pages,
			u32 len);
void ibduo_buffer_close(struct ibduo_buffer *buffer, struct ibduo_pages *pages);
unsigned int ibduo_buffer_pieces(const struct ibduo_buffer *buffer, u32 len);
void ibduo_buffer_give(struct ibduo_buffer *buffer, struct ibduo_pages *pages,
		       struct sk_buff *skb, u32 offset, u32 len);

#endif /* _IBDUO_BUFFER_H */
