/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_RING_H
#define _IBDUO_RING_H

#include <linux/sizes.h>

#include "cells.h"
#include "endpoint.h"
#include "reaper.h"

#define IBDUO_CELL_SIZE		256U
/* A cell, an skb's head and its fragments. */
#define IBDUO_MAX_SEND_SGE	(MAX_SKB_FRAGS + 2)
#define IBDUO_BATCH_REQUESTS	32
#define IBDUO_MAPS_PER_SLOT	4
/* BQL settles on a small limit only if it sees a long burst drain. */
#define IBDUO_SIGNAL_BYTES	SZ_32K
/* Indices start just before they wrap, so that every run tests the wrap. */
#define IBDUO_RING_START	((u32)-200)

/* One send request. A packet's last slot holds what the whole packet owns. */
struct ibduo_slot {
	struct sk_buff *skb;
	/* Charged to BQL. */
	u32 bytes;
	u32 tick;
	u8 maps;
	u8 account;
	bool ends_packet;
	bool awaited;
};

struct ibduo_map {
	u64 dma;
	u32 len;
};

/* Running totals of what has completed, for one transmit queue. */
struct ibduo_tx_totals {
	u32 slots;
	u32 bytes;
};

/* Requests that wait for one doorbell. Rings with one producer share one. */
struct ibduo_batch {
	/* Set by the producer before it stages anything. */
	struct netdev_queue *txq;
	/* The running total of what @txq has been charged. */
	u32 *charged;
	u32 tick;
	u8 account;

	/* Somebody waits for one of the skbs to be freed. */
	bool awaited;
	/* Copied packets, which are freed once the doorbell has rung. */
	struct sk_buff *copied;
	unsigned int nr_requests;
	unsigned int nr_sges;
	u32 bytes;
	u32 unsignalled_bytes;
	struct ib_ud_wr requests[IBDUO_BATCH_REQUESTS];
	struct ib_sge sges[3 * IBDUO_BATCH_REQUESTS + IBDUO_MAX_SEND_SGE];
};

/* A position in the mapped part of the packet that is being staged. */
struct ibduo_cursor {
	u32 map;
	u32 offset;
	u32 left;
};

/*
 * The send queue of one QP. Slots from @tail up to @head are the consumer's,
 * and the others the producer's. Documentation/design.rst has the barriers.
 */
struct ibduo_ring {
	struct ibduo_env *env;
	struct ibduo_endpoint *endpoint;
	struct ibduo_reaper *reaper;
	struct ibduo_batch *batch;
	/* Indexed by a slot's account. */
	struct ibduo_tx_totals *totals;
	struct ibduo_slot *slots;
	struct ibduo_map *maps;
	struct ibduo_cells cells;
	u32 size;
	u32 max_sge;

	/* The producer's. Slots from @head up to @next are staged. */
	u32 head ____cacheline_aligned_in_smp;
	u32 next;
	u32 map_next;
	u32 map_committed;

	/* The consumer's. */
	u32 tail ____cacheline_aligned_in_smp;
	u32 map_tail;
	/* Queues whose packets wait for room. The producer sets these bits. */
	unsigned long waiters;
};

int ibduo_ring_alloc(struct ibduo_ring *ring);
void ibduo_ring_free(struct ibduo_ring *ring);

bool ibduo_ring_fits(const struct ibduo_ring *ring, u32 requests, u32 maps);
int ibduo_ring_map(struct ibduo_ring *ring, struct sk_buff *skb, u32 offset,
		   struct ibduo_cursor *cursor);
struct ib_ud_wr *ibduo_ring_stage(struct ibduo_ring *ring, u32 cell_len,
				  struct ibduo_cursor *cursor, u32 len);
void ibduo_ring_commit(struct ibduo_ring *ring, struct sk_buff *skb, u32 bytes,
		       bool charge);
void ibduo_ring_post(struct ibduo_ring *ring, bool urgent);

unsigned long ibduo_ring_complete(struct ibduo_ring *ring,
				  const struct ib_wc *wc);
void ibduo_ring_abandon(struct ibduo_ring *ring);
void ibduo_ring_release(struct ibduo_ring *ring);
unsigned long ibduo_ring_take_waiters(struct ibduo_ring *ring, u32 in_flight);

/* The slots that the administrator lets a ring use. */
static inline u32 ibduo_ring_limit(const struct ibduo_ring *ring)
{
	return min(ring->size, READ_ONCE(ring->env->tx_ring));
}

static inline u32 ibduo_ring_in_flight(const struct ibduo_ring *ring)
{
	return READ_ONCE(ring->head) - READ_ONCE(ring->tail);
}

static inline struct ibduo_slot *ibduo_ring_slot(const struct ibduo_ring *ring,
						 u32 index)
{
	return &ring->slots[index & (ring->size - 1)];
}

/* The cell of the request that is staged next, ready to be written. */
static inline void *ibduo_ring_cell(const struct ibduo_ring *ring)
{
	return ibduo_cell(&ring->cells, ring->next & (ring->size - 1));
}

/*
 * Lets a socket send to other peers while @skb is stuck. A connected one has
 * only this peer, and is better off feeling the pressure.
 */
static inline void ibduo_release_socket(struct sk_buff *skb)
{
	const struct sock *sk = skb->sk;

	if (!sk || (sk_fullsock(sk) && sk_is_tcp(sk)))
		return;
	if (READ_ONCE(sk->sk_state) != TCP_ESTABLISHED || !sk_is_udp(sk))
		skb_orphan(skb);
}

#endif /* _IBDUO_RING_H */
