// SPDX-License-Identifier: GPL-2.0
/* Runs a transmit queue: its lanes, its tick, BQL, and stop and wake. */

#include <net/netdev_queues.h>

#include "queue.h"
#include "sender.h"

#define IBDUO_TICK_NS		(IBDUO_TICK_US * NSEC_PER_USEC)
#define IBDUO_LUMP_SLOTS	16

/* No queue may take more than half of the datagram ring from the others. */
static int ibduo_queue_datagram_room(const struct ibduo_queue *queue)
{
	return ibduo_ring_limit(queue->datagram_lane.ring) / 2 -
	       ibduo_queue_datagrams_in_flight(queue);
}

static int ibduo_queue_wake_room(const struct ibduo_queue *queue)
{
	return ibduo_ring_limit(queue->datagram_lane.ring) / 4;
}

static void ibduo_queue_throttle(struct ibduo_queue *queue)
{
	struct netdev_queue *txq = queue->txq;

	if (unlikely(queue->holder) &&
	    !ibduo_lane_is_congested(queue->holder)) {
		WRITE_ONCE(queue->holder, NULL);
		netif_tx_wake_queue(txq);
	}
	if (netif_tx_queue_stopped(txq))
		return;

	if (unlikely(queue->holder))
		netif_tx_stop_queue(txq);
	else if (netif_txq_maybe_stop(txq, ibduo_queue_datagram_room(queue), 1,
				      ibduo_queue_wake_room(queue)))
		return;
	ibduo_count(queue->env->events, IBDUO_TX_QUEUE_STOPS);
}

/* Ends a burst: one doorbell for each lane that got a packet. */
void ibduo_queue_flush(struct ibduo_queue *queue)
{
	struct ibduo_lane *lane, *next;
	bool eager;

	ibduo_queue_assert_locked(queue);
	list_for_each_entry_safe(lane, next, &queue->ready, pending) {
		ibduo_lane_push(lane);
		if (likely(skb_queue_empty(&lane->backlog)))
			list_del_init(&lane->pending);
		else
			list_move_tail(&lane->pending, &queue->blocked);
	}
	ibduo_queue_throttle(queue);

	/* Only now, since no packet should wait for a timer to be programmed. */
	if (!queue->ticking && !list_empty(&queue->active)) {
		queue->ticking = true;
		/* The range lets it share an interrupt with other timers. */
		hrtimer_start_range_ns(&queue->timer, IBDUO_TICK_NS / 2,
				       IBDUO_TICK_NS / 2, HRTIMER_MODE_REL_SOFT);
	}

	eager = !list_empty(&queue->blocked);
	if (unlikely(eager != queue->eager)) {
		WRITE_ONCE(queue->eager, eager);
		if (eager)
			ibduo_reaper_prod(&queue->reaper);
	}
}

static void ibduo_queue_retry_blocked(struct ibduo_queue *queue)
{
	list_splice_init(&queue->blocked, &queue->ready);
	ibduo_queue_flush(queue);
}

static void ibduo_queue_resume_work(struct work_struct *work)
{
	struct ibduo_queue *queue = container_of(work, typeof(*queue), resume);

	__netif_tx_lock_bh(queue->txq);
	ibduo_queue_retry_blocked(queue);
	__netif_tx_unlock_bh(queue->txq);
}

/* Posting takes the transmit lock, so completions leave it to a worker. */
void ibduo_queue_resume(struct ibduo_queue *queue)
{
	queue_work(system_highpri_wq, &queue->resume);
}

/*
 * Runs while anything is under way. It reaps the completions that nobody
 * awaited, makes up for a lost interrupt, and watches for lanes that lag.
 */
static enum hrtimer_restart ibduo_queue_tick(struct hrtimer *timer)
{
	struct ibduo_queue *queue = container_of(timer, typeof(*queue), timer);
	struct ibduo_lane *lane, *next;
	bool again;

	__netif_tx_lock(queue->txq, smp_processor_id());
	queue->tick++;
	list_for_each_entry_safe(lane, next, &queue->active, active) {
		ibduo_lane_tick(lane);
		if (!list_empty(&lane->active))
			napi_schedule(&lane->ring->reaper->poller.napi);
	}
	ibduo_queue_retry_blocked(queue);

	again = !list_empty(&queue->active);
	queue->ticking = again;
	/* We may have run early in the range, from where nothing is forwarded. */
	if (again)
		hrtimer_forward(timer, max(ktime_get(), hrtimer_get_expires(timer)),
				IBDUO_TICK_NS);
	__netif_tx_unlock(queue->txq);

	return again ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

/* Is an interrupt on its way that will poll this queue again? */
static bool ibduo_queue_awaits(const struct ibduo_queue *queue)
{
	return ibduo_reaper_awaits(&queue->reaper) ||
	       (ibduo_queue_datagrams_in_flight(queue) &&
		ibduo_reaper_awaits(queue->datagram_lane.ring->reaper));
}

/*
 * Returns how far BQL is to be told of completions. While the link is busy it
 * hears of them in lumps, so that a backlog is refilled in bursts. It hears one
 * lump late, or it would keep three 64 KiB packets posted where two are enough.
 */
static u32 ibduo_queue_reportable(struct ibduo_queue *queue)
{
	struct ibduo_tx_totals last = queue->lump, done;

	/* Pairs with ibduo_ring_credit(). */
	done.bytes = smp_load_acquire(&queue->datagram_totals->bytes) +
		     queue->connection_totals.bytes;
	done.slots = READ_ONCE(queue->datagram_totals->slots) +
		     queue->connection_totals.slots;

	if (done.bytes == READ_ONCE(queue->charged_bytes) ||
	    !ibduo_queue_awaits(queue)) {
		queue->lump = done;
		return done.bytes;
	}
	if (done.bytes - last.bytes < IBDUO_SIGNAL_BYTES &&
	    done.slots - last.slots < IBDUO_LUMP_SLOTS)
		return queue->reported_bytes;
	queue->lump = done;
	return last.bytes;
}

/* BQL allows one consumer, so all rings report through this NAPI. */
static void ibduo_queue_report(struct ibduo_queue *queue)
{
	u32 bytes = ibduo_queue_reportable(queue) - queue->reported_bytes;

	WRITE_ONCE(queue->reported_bytes, queue->reported_bytes + bytes);
	/* The packet count only says whether there was any. */
	__netif_txq_completed_wake(queue->txq, bytes > 0, bytes,
				   ibduo_queue_datagram_room(queue),
				   ibduo_queue_wake_room(queue),
				   READ_ONCE(queue->holder));
}

static int ibduo_queue_poll(struct napi_struct *napi, int budget)
{
	struct ibduo_queue *queue = container_of(napi, typeof(*queue),
						 reaper.poller.napi);
	struct ibduo_poller *poller = &queue->reaper.poller;
	int done = ibduo_poller_run(poller, budget, ibduo_sender_complete);

	if (unlikely(READ_ONCE(queue->release_parked)) &&
	    xchg(&queue->release_parked, 0))
		ibduo_senders_release_parked(queue);
	ibduo_queue_report(queue);
	return ibduo_reaper_finish(&queue->reaper, done, budget, &queue->eager);
}

void ibduo_queue_init(struct ibduo_queue *queue, struct ibduo_env *env,
		      unsigned int index)
{
	queue->env = env;
	queue->index = index;
	queue->txq = netdev_get_tx_queue(env->dev, index);
	INIT_LIST_HEAD(&queue->ready);
	INIT_LIST_HEAD(&queue->blocked);
	INIT_LIST_HEAD(&queue->active);
	INIT_LIST_HEAD(&queue->senders);
	INIT_WORK(&queue->resume, ibduo_queue_resume_work);
	hrtimer_init(&queue->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
	queue->timer.function = ibduo_queue_tick;
	u64_stats_init(&queue->traffic.sync);
	ibduo_poller_init(&queue->reaper.poller, env, ibduo_queue_poll, true);
}

/* The lanes are empty, and nothing transmits or completes any more. */
void ibduo_queue_quiesce(struct ibduo_queue *queue)
{
	cancel_work_sync(&queue->resume);
	hrtimer_cancel(&queue->timer);
	queue->ticking = false;
}
