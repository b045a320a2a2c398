// SPDX-License-Identifier: GPL-2.0
/* Send rings: staging, posting and completing requests on any transport. */

#include "ring.h"
#include "window.h"

#define IBDUO_POST_TRIES	3

static struct ibduo_map *ibduo_ring_map_at(const struct ibduo_ring *ring,
					   u32 index)
{
	return &ring->maps[index & (ring->size * IBDUO_MAPS_PER_SLOT - 1)];
}

/* The caller has set the pointers in @ring, and a size that is a power of two. */
int ibduo_ring_alloc(struct ibduo_ring *ring)
{
	u32 size = ring->size;

	ring->head = IBDUO_RING_START;
	ring->next = IBDUO_RING_START;
	ring->tail = IBDUO_RING_START;
	ring->map_next = IBDUO_RING_START;
	ring->map_committed = IBDUO_RING_START;
	ring->map_tail = IBDUO_RING_START;

	ring->slots = kvcalloc(size, sizeof(*ring->slots), GFP_KERNEL);
	ring->maps = kvcalloc(size * IBDUO_MAPS_PER_SLOT, sizeof(*ring->maps),
			      GFP_KERNEL);
	if (!ring->slots || !ring->maps ||
	    ibduo_cells_alloc(&ring->cells, ring->env->ibdev, size,
			      IBDUO_CELL_SIZE, DMA_TO_DEVICE)) {
		ibduo_ring_free(ring);
		return -ENOMEM;
	}
	return 0;
}

void ibduo_ring_free(struct ibduo_ring *ring)
{
	ibduo_cells_free(&ring->cells, ring->env->ibdev);
	kvfree(ring->maps);
	kvfree(ring->slots);
	ring->maps = NULL;
	ring->slots = NULL;
}

bool ibduo_ring_fits(const struct ibduo_ring *ring, u32 requests, u32 maps)
{
	/* Pairs with ibduo_ring_retire(): the slots before it are free. */
	u32 tail = smp_load_acquire(&ring->tail);
	/* Likewise for mappings. */
	u32 map_tail = smp_load_acquire(&ring->map_tail);
	u32 staged = ring->next - ring->head;

	/* A lower limit must not strand a packet that was planned before it. */
	return ibduo_index_room(tail, ring->next, requests,
				max(ibduo_ring_limit(ring), requests)) &&
	       ibduo_index_room(map_tail, ring->map_next, maps,
				ring->size * IBDUO_MAPS_PER_SLOT) &&
	       ibduo_reaper_outstanding(ring->reaper) + staged + requests <=
	       ring->reaper->capacity;
}

static void ibduo_ring_unmap(struct ibduo_ring *ring, u32 from, u32 to)
{
	for (; from != to; from++) {
		const struct ibduo_map *map = ibduo_ring_map_at(ring, from);

		ib_dma_unmap_page(ring->env->ibdev, map->dma, map->len,
				  DMA_TO_DEVICE);
	}
}

static bool ibduo_ring_map_piece(struct ibduo_ring *ring, struct page *page,
				 u32 offset, u32 len)
{
	struct ibduo_map *map = ibduo_ring_map_at(ring, ring->map_next);
	struct ib_device *ibdev = ring->env->ibdev;

	/* Some adapters read a length of zero as 2 GiB. */
	if (unlikely(!len))
		return true;
	map->dma = ib_dma_map_page(ibdev, page, offset, len, DMA_TO_DEVICE);
	if (unlikely(ib_dma_mapping_error(ibdev, map->dma)))
		return false;
	map->len = len;
	ring->map_next++;
	return true;
}

/* Maps @skb from @offset, which lies within its head or at the head's end. */
int ibduo_ring_map(struct ibduo_ring *ring, struct sk_buff *skb, u32 offset,
		   struct ibduo_cursor *cursor)
{
	const struct skb_shared_info *shinfo = skb_shinfo(skb);
	void *start = skb->data + offset;
	int i;

	cursor->map = ring->map_next;
	cursor->offset = 0;
	cursor->left = skb->len - offset;

	if (offset < skb_headlen(skb) &&
	    !ibduo_ring_map_piece(ring, virt_to_page(start),
				  offset_in_page(start),
				  skb_headlen(skb) - offset))
		return -ENOMEM;

	for (i = 0; i < shinfo->nr_frags; i++) {
		const skb_frag_t *frag = &shinfo->frags[i];

		if (!ibduo_ring_map_piece(ring, skb_frag_page(frag),
					  skb_frag_off(frag),
					  skb_frag_size(frag))) {
			ibduo_ring_unmap(ring, cursor->map, ring->map_next);
			ring->map_next = cursor->map;
			return -ENOMEM;
		}
	}
	return 0;
}

/*
 * Stages a send of @cell_len bytes from the cell, then @len bytes from
 * @cursor, or as many of those as the QP has SGEs for.
 */
struct ib_ud_wr *ibduo_ring_stage(struct ibduo_ring *ring, u32 cell_len,
				  struct ibduo_cursor *cursor, u32 len)
{
	u32 lkey = ring->env->pd->local_dma_lkey;
	struct ibduo_batch *batch = ring->batch;
	struct ib_ud_wr *request;
	struct ib_sge *sges;
	unsigned int n = 0;

	if (batch->nr_requests == IBDUO_BATCH_REQUESTS ||
	    batch->nr_sges + ring->max_sge > ARRAY_SIZE(batch->sges))
		ibduo_ring_post(ring, false);

	sges = &batch->sges[batch->nr_sges];
	if (cell_len) {
		u64 dma = ibduo_cell_dma(&ring->cells,
					 ring->next & (ring->size - 1));

		ib_dma_sync_single_for_device(ring->env->ibdev, dma, cell_len,
					      DMA_TO_DEVICE);
		sges[n++] = (struct ib_sge) { dma, cell_len, lkey };
	}
	while (len && n < ring->max_sge) {
		struct ibduo_map *map = ibduo_ring_map_at(ring, cursor->map);
		u32 take = min(len, map->len - cursor->offset);

		sges[n++] = (struct ib_sge) {
			map->dma + cursor->offset, take, lkey
		};
		len -= take;
		cursor->left -= take;
		cursor->offset += take;
		if (cursor->offset == map->len) {
			cursor->map++;
			cursor->offset = 0;
		}
	}
	batch->nr_sges += n;

	request = &batch->requests[batch->nr_requests++];
	request->wr = (struct ib_send_wr) {
		.next = &request[1].wr,
		.wr_id = ring->next,
		.sg_list = sges,
		.num_sge = n,
		.opcode = IB_WR_SEND,
	};
	*ibduo_ring_slot(ring, ring->next++) = (struct ibduo_slot) {
		.tick = batch->tick,
		.account = batch->account,
	};
	return request;
}

/* Only a UDP socket with room to spare does not care when @skb is freed. */
static bool ibduo_skb_is_missed(struct sk_buff *skb)
{
	const struct sock *sk = skb->sk;

	return !sk || !sk_fullsock(sk) || !sk_is_udp(sk) || skb_zcopy(skb) ||
	       sk_wmem_alloc_get(sk) > READ_ONCE(sk->sk_sndbuf) / 4;
}

/* Ends a packet of @bytes, and takes over @skb. */
void ibduo_ring_commit(struct ibduo_ring *ring, struct sk_buff *skb, u32 bytes,
		       bool charge)
{
	struct ibduo_slot *slot = ibduo_ring_slot(ring, ring->next - 1);
	struct ibduo_batch *batch = ring->batch;

	slot->bytes = charge ? bytes : 0;
	slot->maps = ring->map_next - ring->map_committed;
	slot->ends_packet = true;
	ring->map_committed = ring->map_next;

	if (slot->maps) {
		slot->skb = skb;
		batch->awaited |= ibduo_skb_is_missed(skb);
	} else {
		ibduo_count(ring->env->events, IBDUO_TX_COPIED);
		skb->next = batch->copied;
		batch->copied = skb;
	}

	batch->bytes += slot->bytes;
	batch->unsignalled_bytes += bytes;
	if (batch->unsignalled_bytes >= IBDUO_SIGNAL_BYTES) {
		batch->requests[batch->nr_requests - 1].wr.send_flags |=
			IB_SEND_SIGNALED;
		batch->unsignalled_bytes = 0;
	}
}

/* Slots that the adapter never took stay in the ring until the QP is gone. */
static void ibduo_ring_doorbell(struct ibduo_ring *ring)
{
	const struct ib_send_wr *first = &ring->batch->requests[0].wr;
	struct ibduo_endpoint *endpoint = ring->endpoint;
	int err, tries = IBDUO_POST_TRIES;

	if (unlikely(READ_ONCE(endpoint->fault)))
		return;

	do {
		const struct ib_send_wr *from = first;

		ibduo_count(ring->env->events, IBDUO_TX_DOORBELLS);
		err = ib_post_send(endpoint->qp, from, &first);
		trace_ibduo_post_send(endpoint->qp, ring->batch->nr_requests,
				      err);
		if (unlikely(first != from))
			tries = IBDUO_POST_TRIES;
	} while (unlikely(err) && --tries);

	if (unlikely(err))
		ibduo_endpoint_fail(endpoint, IBDUO_FAULT_LOCAL);
}

static void ibduo_batch_reset(struct ibduo_batch *batch)
{
	struct sk_buff *skb, *next;

	skb_list_walk_safe(batch->copied, skb, next) {
		skb_mark_not_on_list(skb);
		consume_skb(skb);
	}
	batch->copied = NULL;
	batch->awaited = false;
	batch->nr_requests = 0;
	batch->nr_sges = 0;
	batch->bytes = 0;
	batch->unsignalled_bytes = 0;
}

/* Posts what is staged. @urgent asks for a prompt completion. */
void ibduo_ring_post(struct ibduo_ring *ring, bool urgent)
{
	struct ibduo_reaper *reaper = ring->reaper;
	struct ibduo_batch *batch = ring->batch;
	struct ib_send_wr *last;
	bool awaited;

	if (!batch->nr_requests)
		return;

	last = &batch->requests[batch->nr_requests - 1].wr;
	last->next = NULL;
	last->send_flags |= IB_SEND_SIGNALED;

	/* BQL has one writer of its count, but does not mark the store. */
	data_race((netdev_tx_sent_queue(batch->txq, batch->bytes), 0));
	WRITE_ONCE(*batch->charged, *batch->charged + batch->bytes);
	WRITE_ONCE(reaper->posted, reaper->posted + batch->nr_requests);
	awaited = urgent || batch->awaited ||
		  netif_xmit_stopped(batch->txq) ||
		  ibduo_reaper_outstanding(reaper) >= IBDUO_LAZY_SENDS;
	ibduo_ring_slot(ring, ring->next - 1)->awaited = awaited;
	WRITE_ONCE(reaper->awaited, reaper->awaited + awaited);

	/* Hands the slots, and BQL's record of them, to the consumer. */
	smp_store_release(&ring->head, ring->next);
	ibduo_ring_doorbell(ring);

	ibduo_batch_reset(batch);
	if (awaited)
		ibduo_reaper_prod(reaper);
}

static void ibduo_ring_credit(struct ibduo_ring *ring, struct ibduo_slot *slot,
			      u32 slots)
{
	struct ibduo_tx_totals *totals = &ring->totals[slot->account];

	WRITE_ONCE(totals->slots, totals->slots + slots);
	/* Pairs with ibduo_queue_reportable(), on any CPU. */
	smp_store_release(&totals->bytes, totals->bytes + slot->bytes);
	ring->reaper->bytes += slot->bytes;
	slot->bytes = 0;
}

/*
 * Frees the slots before @end, of which the last @failed did not arrive.
 * Returns their accounts as a bit mask.
 */
static unsigned long ibduo_ring_retire(struct ibduo_ring *ring, u32 end,
				       u32 failed)
{
	struct ibduo_reaper *reaper = ring->reaper;
	u32 index, map_tail = ring->map_tail;
	unsigned long accounts = 0;

	for (index = ring->tail; index != end; index++) {
		struct ibduo_slot *slot = ibduo_ring_slot(ring, index);

		ibduo_ring_unmap(ring, map_tail, map_tail + slot->maps);
		map_tail += slot->maps;
		if (unlikely(end - index <= failed && slot->ends_packet))
			ibduo_drop(ring->env->events, slot->skb,
				   IBDUO_TX_DROP_SEND_ERROR);
		else if (slot->skb)
			napi_consume_skb(slot->skb, NAPI_POLL_WEIGHT);
		ibduo_ring_credit(ring, slot, 1);
		WRITE_ONCE(reaper->arrived, reaper->arrived + slot->awaited);
		accounts |= BIT(slot->account);
	}

	WRITE_ONCE(reaper->reaped, reaper->reaped + (end - ring->tail));
	/* These two hand mappings and slots back to ibduo_ring_fits(). */
	smp_store_release(&ring->map_tail, map_tail);
	smp_store_release(&ring->tail, end);	/* as above */
	return accounts;
}

/* One completion retires its request and the unsignalled ones before it. */
unsigned long ibduo_ring_complete(struct ibduo_ring *ring,
				  const struct ib_wc *wc)
{
	/* Pairs with ibduo_ring_post(). */
	u32 head = smp_load_acquire(&ring->head);
	bool failed = wc->status != IB_WC_SUCCESS;

	ibduo_count(ring->env->events, IBDUO_TX_COMPLETIONS);
	if (unlikely(failed))
		ibduo_endpoint_fail_wc(ring->endpoint, wc);
	if (unlikely(!ibduo_index_within(wc->wr_id, ring->tail, head)))
		return 0;
	return ibduo_ring_retire(ring, wc->wr_id + 1, failed);
}

/* The QP is reset or destroyed, and its producer and poller are shut out. */
void ibduo_ring_abandon(struct ibduo_ring *ring)
{
	local_bh_disable();
	ibduo_ring_retire(ring, ring->head, ring->head - ring->tail);
	local_bh_enable();
}

/* Keeps what is in flight from holding up BQL or a socket. The consumer's. */
void ibduo_ring_release(struct ibduo_ring *ring)
{
	/* Pairs with ibduo_ring_post(). */
	u32 index, head = smp_load_acquire(&ring->head);

	for (index = ring->tail; index != head; index++) {
		struct ibduo_slot *slot = ibduo_ring_slot(ring, index);

		ibduo_ring_credit(ring, slot, 0);
		if (slot->skb)
			ibduo_release_socket(slot->skb);
	}
}

/*
 * Returns the queues to resume now that the consumer has made room. Waiting
 * until at most half the ring, and @in_flight sends, are left lets them post a
 * batch, not one packet.
 */
unsigned long ibduo_ring_take_waiters(struct ibduo_ring *ring, u32 in_flight)
{
	/* Pairs with ibduo_lane_may_stage(): one sees the other's write. */
	smp_mb();
	if (likely(!READ_ONCE(ring->waiters)) ||
	    ibduo_ring_in_flight(ring) > min(in_flight,
					     ibduo_ring_limit(ring) / 2))
		return 0;
	return xchg(&ring->waiters, 0);
}
