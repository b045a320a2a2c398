// SPDX-License-Identifier: GPL-2.0
/* Keeps a receive queue stocked: few buffers while idle, many under load. */

#include "pool.h"
#include "rx.h"

#define IBDUO_GRH_CELL		64
#define IBDUO_REFILL_BATCH	16U
#define IBDUO_LOAD_GROWTH	4
#define IBDUO_LOAD_MEMORY	HZ

static struct ibduo_buffer *ibduo_pool_buffer(struct ibduo_pool *pool,
					      unsigned int index)
{
	return pool->buffers + index * pool->stride;
}

static void ibduo_pool_push(struct ibduo_pool *pool, struct ib_recv_wr *request)
{
	request->next = pool->free;
	pool->free = request;
}

/* With @grh, each request starts with an SGE of its own for that header. */
int ibduo_pool_alloc(struct ibduo_pool *pool, struct ibduo_rx *rx,
		     unsigned int size, u32 buffer_size, bool grh)
{
	unsigned int i, sges = DIV_ROUND_UP(buffer_size, PAGE_SIZE) + grh;
	struct ibduo_env *env = rx->poller.env;
	struct ibduo_buffer *buffer;

	*pool = (struct ibduo_pool) {
		.rx = rx,
		.size = size,
		.buffer_size = buffer_size,
		.stride = ALIGN(struct_size(buffer, sges, sges) +
				sges * sizeof(*buffer->pages), sizeof(u64)),
	};
	INIT_LIST_HEAD(&pool->starved);
	pool->buffers = kvcalloc(size, pool->stride, GFP_KERNEL);
	if (!pool->buffers)
		return -ENOMEM;
	if (grh && ibduo_cells_alloc(&pool->grhs, env->ibdev, size,
				     IBDUO_GRH_CELL, DMA_FROM_DEVICE)) {
		kvfree(pool->buffers);
		return -ENOMEM;
	}

	for (i = 0; i < size; i++) {
		buffer = ibduo_pool_buffer(pool, i);
		buffer->request.wr_id = (uintptr_t)buffer;
		buffer->pool = pool;
		buffer->pages = (struct page **)&buffer->sges[sges];
		buffer->index = i;
		buffer->first = sges;
		buffer->end = sges;
		if (grh)
			buffer->sges[0] = (struct ib_sge) {
				.addr = ibduo_cell_dma(&pool->grhs, i),
				.length = sizeof(struct ib_grh),
				.lkey = env->pd->local_dma_lkey,
			};
		ibduo_pool_push(pool, &buffer->request);
	}
	return 0;
}

/* Takes back every page. The queue is reset or destroyed, the NAPI paused. */
void ibduo_pool_reclaim(struct ibduo_pool *pool)
{
	unsigned int i;

	pool->free = NULL;
	for (i = 0; i < pool->size; i++) {
		struct ibduo_buffer *buffer = ibduo_pool_buffer(pool, i);

		ibduo_buffer_empty(buffer, &pool->rx->pages);
		ibduo_pool_push(pool, &buffer->request);
	}
	pool->posted = 0;
	pool->target = 0;
	list_del_init(&pool->starved);
}

void ibduo_pool_free(struct ibduo_pool *pool)
{
	ibduo_pool_reclaim(pool);
	ibduo_cells_free(&pool->grhs, pool->rx->poller.env->ibdev);
	kvfree(pool->buffers);
}

/* Returns the requests that the adapter refused. */
static struct ib_recv_wr *ibduo_pool_post(struct ibduo_pool *pool,
					  struct ib_recv_wr *chain,
					  unsigned int count)
{
	const struct ib_recv_wr *refused = chain;
	int err;

	if (pool->srq)
		err = ib_post_srq_recv(pool->srq, chain, &refused);
	else
		err = ib_post_recv(pool->qp, chain, &refused);
	ibduo_count(pool->rx->poller.env->events, IBDUO_RX_POSTS);
	trace_ibduo_post_recv(pool->qp, count, err);
	return err ? (struct ib_recv_wr *)refused : NULL;
}

/* Posts buffers up to the target. If that fails, the NAPI tries again soon. */
bool ibduo_pool_refill(struct ibduo_pool *pool)
{
	struct ib_recv_wr *chain = NULL, *request;
	struct ibduo_rx *rx = pool->rx;
	unsigned int count = 0;

	while (pool->posted + count < pool->target && pool->free) {
		struct ibduo_buffer *buffer;
		unsigned int first;

		request = pool->free;
		buffer = container_of(request, typeof(*buffer), request);
		if (!ibduo_buffer_fill(buffer, &rx->pages, pool->buffer_size))
			break;

		first = pool->grhs.pages ? 0 : buffer->first;
		pool->free = request->next;
		request->next = chain;
		request->sg_list = &buffer->sges[first];
		request->num_sge = buffer->end - first;
		chain = request;
		count++;
	}

	if (count)
		chain = ibduo_pool_post(pool, chain, count);
	for (; unlikely(chain); count--) {
		request = chain;
		chain = chain->next;
		ibduo_pool_push(pool, request);
	}
	WRITE_ONCE(pool->posted, pool->posted + count);

	if (likely(pool->posted >= pool->target)) {
		list_del_init(&pool->starved);
		return true;
	}
	ibduo_count(rx->poller.env->events, IBDUO_RX_REFILL_FAILURES);
	WRITE_ONCE(rx->alloc_failures, rx->alloc_failures + 1);
	if (list_empty(&pool->starved))
		list_add_tail(&pool->starved, &rx->starved);
	ibduo_poller_retry(&rx->poller);
	return false;
}

static unsigned int ibduo_pool_limit(const struct ibduo_pool *pool)
{
	return min(pool->size, READ_ONCE(pool->rx->poller.env->rx_ring));
}

void ibduo_pool_follow_load(struct ibduo_pool *pool, unsigned int idle_target)
{
	pool->idle_target = min(idle_target, pool->size);
	pool->target = min(pool->idle_target, ibduo_pool_limit(pool));
}

/* Load is half of the idle stock gone within one jiffy. */
static void ibduo_pool_adapt(struct ibduo_pool *pool)
{
	unsigned long now = jiffies;

	if (pool->load_since != now) {
		pool->load_since = now;
		pool->load = 0;
		if (time_after(now, pool->last_loaded + IBDUO_LOAD_MEMORY))
			pool->target = pool->idle_target;
		pool->target = min(pool->target, ibduo_pool_limit(pool));
	}
	if (++pool->load == pool->idle_target / 2) {
		pool->last_loaded = now;
		pool->target = min(pool->target * IBDUO_LOAD_GROWTH,
				   ibduo_pool_limit(pool));
	}
}

/* Takes back a buffer that has completed, and reposts in batches. */
void ibduo_pool_recycle(struct ibduo_buffer *buffer)
{
	struct ibduo_pool *pool = buffer->pool;
	unsigned int batch;

	ibduo_buffer_close(buffer, &pool->rx->pages);
	ibduo_pool_push(pool, &buffer->request);
	WRITE_ONCE(pool->posted, pool->posted - 1);
	if (pool->idle_target)
		ibduo_pool_adapt(pool);

	/* A posted buffer cannot be taken back, so a pool shrinks only here. */
	if (pool->posted >= pool->target) {
		ibduo_buffer_empty(buffer, &pool->rx->pages);
		return;
	}
	batch = min(pool->target / 4, IBDUO_REFILL_BATCH);
	if (pool->target - pool->posted >= batch && list_empty(&pool->starved))
		ibduo_pool_refill(pool);
}

const union rdma_network_hdr *ibduo_pool_open_grh(struct ibduo_buffer *buffer)
{
	ib_dma_sync_single_for_cpu(buffer->pool->rx->poller.env->ibdev,
				   buffer->sges[0].addr, sizeof(struct ib_grh),
				   DMA_FROM_DEVICE);
	return ibduo_cell(&buffer->pool->grhs, buffer->index);
}

void ibduo_pool_close_grh(struct ibduo_buffer *buffer)
{
	ib_dma_sync_single_for_device(buffer->pool->rx->poller.env->ibdev,
				      buffer->sges[0].addr,
				      sizeof(struct ib_grh), DMA_FROM_DEVICE);
}
