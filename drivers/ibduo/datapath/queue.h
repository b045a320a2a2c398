/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_QUEUE_H
#define _IBDUO_QUEUE_H

#include <linux/hrtimer.h>

#include "lane.h"

struct ibduo_peer;

#define IBDUO_TICK_US	2000
/* The longest that one connection may hold up a queue or a shared socket. */
#define IBDUO_HOLD_US	10000

/* The transmit half of a queue. */
struct ibduo_queue {
	struct ibduo_env *env;
	struct netdev_queue *txq;
	unsigned int index;
	struct work_struct resume;
	struct hrtimer timer;

	/* Under the transmit lock. */
	struct list_head ready ____cacheline_aligned_in_smp;
	struct list_head blocked;
	struct list_head active;
	/* The lane whose backlog has stopped the queue. */
	struct ibduo_lane *holder;
	/* Spares a run of packets to one peer the lookup. */
	struct ibduo_peer *last_peer;
	/* A sender waits for any completion at all. */
	bool eager;
	bool ticking;
	u32 tick;
	u32 backlog_bytes;
	u32 charged_bytes;
	struct ibduo_traffic traffic;
	struct ibduo_lane datagram_lane;
	/* Exists with the CQ, while there are connections. */
	struct ibduo_batch *batch;

	/* The NAPI's. */
	struct ibduo_reaper reaper;
	struct list_head senders;
	struct ibduo_tx_totals connection_totals;
	/* The datagram NAPI writes these, and this one passes them to BQL. */
	const struct ibduo_tx_totals *datagram_totals;
	/* The totals when the latest lump was complete, and what BQL knows. */
	struct ibduo_tx_totals lump;
	u32 reported_bytes;
	/* Set under the transmit lock. */
	int release_parked;
};

void ibduo_queue_init(struct ibduo_queue *queue, struct ibduo_env *env,
		      unsigned int index);
void ibduo_queue_quiesce(struct ibduo_queue *queue);
void ibduo_queue_flush(struct ibduo_queue *queue);
void ibduo_queue_resume(struct ibduo_queue *queue);

static inline void ibduo_queue_assert_locked(struct ibduo_queue *queue)
{
	lockdep_assert_held(&queue->txq->_xmit_lock);
}

static inline u32
ibduo_queue_datagrams_in_flight(const struct ibduo_queue *queue)
{
	return READ_ONCE(queue->datagram_lane.slots) -
	       READ_ONCE(queue->datagram_totals->slots);
}

#endif /* _IBDUO_QUEUE_H */
