/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_POOL_H
#define _IBDUO_POOL_H

#include "buffer.h"
#include "cells.h"
#include "window.h"

struct ibduo_rx;

/* The buffers of one SRQ, or of one QP. It belongs to its NAPI. */
struct ibduo_pool {
	struct ibduo_rx *rx;
	struct ib_srq *srq;
	struct ib_qp *qp;
	void *buffers;
	unsigned int stride;
	unsigned int size;
	u32 buffer_size;
	/* Datagrams alone have these. */
	struct ibduo_cells grhs;

	struct ib_recv_wr *free;
	unsigned int posted;
	unsigned int target;
	/* On the NAPI's list while a refill has to be tried again. */
	struct list_head starved;

	/* For senders that know no window: the target follows the load. */
	unsigned int idle_target;
	unsigned int load;
	unsigned long load_since;
	unsigned long last_loaded;

	/* For connections. */
	unsigned int users;
	struct ibduo_reserve reserve;
};

int ibduo_pool_alloc(struct ibduo_pool *pool, struct ibduo_rx *rx,
		     unsigned int size, u32 buffer_size, bool grh);
void ibduo_pool_free(struct ibduo_pool *pool);
void ibduo_pool_reclaim(struct ibduo_pool *pool);
void ibduo_pool_follow_load(struct ibduo_pool *pool, unsigned int idle_target);
bool ibduo_pool_refill(struct ibduo_pool *pool);
void ibduo_pool_recycle(struct ibduo_buffer *buffer);
const union rdma_network_hdr *ibduo_pool_open_grh(struct ibduo_buffer *buffer);
void ibduo_pool_close_grh(struct ibduo_buffer *buffer);

static inline struct ibduo_buffer *ibduo_wc_buffer(const struct ib_wc *wc)
{
	return (struct ibduo_buffer *)(uintptr_t)wc->wr_id;
}

#endif /* _IBDUO_POOL_H */
