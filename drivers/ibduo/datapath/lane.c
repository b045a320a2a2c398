// SPDX-License-Identifier: GPL-2.0
/* Moves packets from a backlog into a ring, and parks a lane that lags. */

#include <linux/sizes.h>

#include "frame.h"
#include "lane.h"
#include "queue.h"
#include "window.h"

/* A lane stops its queue at a quarter of these, and drops beyond them. */
#define IBDUO_BACKLOG_PACKETS	2048
#define IBDUO_BACKLOG_BYTES	SZ_4M
/* Parked lanes also drop once one queue's backlogs add up to this. */
#define IBDUO_QUEUE_BACKLOG_BYTES SZ_32M

/* A packet this old parks its connection, until none has been for a while. */
#define IBDUO_LATE_TICKS	(IBDUO_HOLD_US / IBDUO_TICK_US)
#define IBDUO_UNPARK_DELAY	(HZ / 10)
/* With so little credit left, the next grant is worth an interrupt. */
#define IBDUO_LOW_CREDIT	2

void ibduo_lane_init(struct ibduo_lane *lane, struct ibduo_queue *queue,
		     struct ibduo_ring *ring, enum ibduo_transport transport)
{
	lane->queue = queue;
	lane->ring = ring;
	lane->transport = transport;
	lane->credit_limit = IBDUO_RING_START + IBDUO_EXPRESS_BASE_WINDOW;
	__skb_queue_head_init(&lane->backlog);
	INIT_LIST_HEAD(&lane->pending);
	INIT_LIST_HEAD(&lane->active);
}

bool ibduo_lane_is_congested(const struct ibduo_lane *lane)
{
	return !lane->parked &&
	       (skb_queue_len(&lane->backlog) > IBDUO_BACKLOG_PACKETS / 4 ||
		lane->backlog_bytes > IBDUO_BACKLOG_BYTES / 4);
}

static bool ibduo_lane_is_full(const struct ibduo_lane *lane)
{
	return skb_queue_len(&lane->backlog) >= IBDUO_BACKLOG_PACKETS ||
	       lane->backlog_bytes >= IBDUO_BACKLOG_BYTES ||
	       (lane->parked &&
		lane->queue->backlog_bytes >= IBDUO_QUEUE_BACKLOG_BYTES);
}

bool ibduo_lane_is_idle(const struct ibduo_lane *lane)
{
	if (!skb_queue_empty(&lane->backlog))
		return false;
	if (lane->transport == IBDUO_DATAGRAM)
		return !ibduo_queue_datagrams_in_flight(lane->queue);
	return !ibduo_ring_in_flight(lane->ring);
}

/* Messages that the receiver has room for. */
int ibduo_lane_credit(const struct ibduo_lane *lane)
{
	if (lane->transport != IBDUO_EXPRESS)
		return INT_MAX;
	return ibduo_credit(READ_ONCE(lane->credit_limit), lane->ring->next);
}

/* @skb has been planned for this lane. ibduo_queue_flush() sends it. */
void ibduo_lane_enqueue(struct ibduo_lane *lane, struct sk_buff *skb)
{
	struct ibduo_queue *queue = lane->queue;

	ibduo_queue_assert_locked(queue);
	if (unlikely(skb_queue_len(&lane->backlog) &&
		     ibduo_lane_is_full(lane))) {
		ibduo_drop(queue->env->events, skb, IBDUO_TX_DROP_BACKLOG_FULL);
		return;
	}
	if (unlikely(lane->parked)) {
		if (time_after(jiffies, lane->last_late + IBDUO_UNPARK_DELAY))
			WRITE_ONCE(lane->parked, false);
		else
			ibduo_release_socket(skb);
	}

	ibduo_plan(skb)->tick = queue->tick;
	ibduo_plan(skb)->truesize = skb->truesize;
	lane->backlog_bytes += skb->truesize;
	queue->backlog_bytes += skb->truesize;
	__skb_queue_tail(&lane->backlog, skb);

	if (list_empty(&lane->pending))
		list_add_tail(&lane->pending, &queue->ready);
	else if (ibduo_lane_is_congested(lane))
		WRITE_ONCE(queue->holder, lane);

	if (list_empty(&lane->active)) {
		lane->last_progress = jiffies;
		list_add_tail(&lane->active, &queue->active);
	}
}

void ibduo_lane_unlink(struct ibduo_lane *lane, struct sk_buff *skb)
{
	__skb_unlink(skb, &lane->backlog);
	lane->backlog_bytes -= ibduo_plan(skb)->truesize;
	lane->queue->backlog_bytes -= ibduo_plan(skb)->truesize;
}

static bool ibduo_lane_fits(const struct ibduo_lane *lane, struct sk_buff *skb)
{
	const struct ibduo_ring *ring = lane->ring;

	if (unlikely(READ_ONCE(ring->endpoint->fault)))
		return false;
	if (unlikely(lane->parked) &&
	    ring->next - READ_ONCE(ring->tail) >= IBDUO_PARKED_SLOTS)
		return false;
	/* One credit starts a packet, so that no window is too small for it. */
	return ibduo_lane_credit(lane) > 0 &&
	       ibduo_ring_fits(ring, ibduo_plan(skb)->requests,
			       skb_shinfo(skb)->nr_frags + 1);
}

/* If not, the consumer resumes the queue once it has made room. */
static bool ibduo_lane_may_stage(struct ibduo_lane *lane, struct sk_buff *skb)
{
	if (likely(ibduo_lane_fits(lane, skb)))
		return true;

	ibduo_count(lane->queue->env->events, ibduo_lane_credit(lane) > 0 ?
		    IBDUO_TX_RING_FULL : IBDUO_TX_WINDOW_FULL);
	set_bit(lane->queue->index, &lane->ring->waiters);
	/* Pairs with ibduo_ring_take_waiters(). */
	smp_mb__after_atomic();
	return ibduo_lane_fits(lane, skb);
}

static void ibduo_lane_produce(struct ibduo_lane *lane)
{
	struct ibduo_queue *queue = lane->queue;
	struct ibduo_ring *ring = lane->ring;
	struct sk_buff *skb;
	u32 first;

	ring->batch->txq = queue->txq;
	ring->batch->charged = &queue->charged_bytes;
	ring->batch->tick = queue->tick;
	ring->batch->account = lane->producer_lock ? queue->index : 0;
	first = ring->next;

	while ((skb = skb_peek(&lane->backlog)) &&
	       ibduo_lane_may_stage(lane, skb)) {
		ibduo_lane_unlink(lane, skb);
		ibduo_frame_stage(lane, skb);
	}

	WRITE_ONCE(lane->slots, lane->slots + ring->next - first);
	ibduo_ring_post(ring, skb ||
			ibduo_lane_credit(lane) <= IBDUO_LOW_CREDIT);
}

/* Posts as much of the backlog as there is room for. */
void ibduo_lane_push(struct ibduo_lane *lane)
{
	ibduo_queue_assert_locked(lane->queue);
	if (lane->producer_lock) {
		spin_lock(lane->producer_lock);
		ibduo_lane_produce(lane);
		spin_unlock(lane->producer_lock);
	} else {
		ibduo_lane_produce(lane);
	}
}

static bool ibduo_lane_is_late(const struct ibduo_lane *lane, u32 tail)
{
	struct sk_buff *waiting = skb_peek(&lane->backlog);
	u32 now = lane->queue->tick;

	if (waiting && now - ibduo_plan(waiting)->tick >= IBDUO_LATE_TICKS)
		return true;
	return tail != lane->ring->head &&
	       now - ibduo_ring_slot(lane->ring, tail)->tick >= IBDUO_LATE_TICKS;
}

/* From here on the lane holds up neither its queue nor any shared socket. */
static void ibduo_lane_park(struct ibduo_lane *lane)
{
	struct sk_buff *skb;

	WRITE_ONCE(lane->parked, true);
	ibduo_count(lane->queue->env->events, IBDUO_TX_PARKED);
	skb_queue_walk(&lane->backlog, skb)
		ibduo_release_socket(skb);
	/* What is already posted is the consumer's to release. */
	smp_store_release(&lane->queue->release_parked, 1);
}

/* Age is counted in ticks, so a CPU that was away blames no peer for it. */
void ibduo_lane_tick(struct ibduo_lane *lane)
{
	unsigned long timeout = READ_ONCE(lane->queue->env->stall_timeout);
	u32 tail = READ_ONCE(lane->ring->tail);

	if (ibduo_lane_is_idle(lane)) {
		list_del_init(&lane->active);
		return;
	}

	if (tail != lane->last_tail) {
		lane->last_tail = tail;
		lane->last_progress = jiffies;
	} else if (time_after(jiffies, lane->last_progress + timeout)) {
		lane->last_progress = jiffies;
		ibduo_endpoint_fail(lane->ring->endpoint, IBDUO_FAULT_STALL);
	}

	if (lane->transport != IBDUO_DATAGRAM &&
	    ibduo_lane_is_late(lane, tail)) {
		lane->last_late = jiffies;
		if (!lane->parked)
			ibduo_lane_park(lane);
	}
}

/* Takes the lane off its queue, and moves what it never posted to @list. */
void ibduo_lane_evacuate(struct ibduo_lane *lane, struct sk_buff_head *list)
{
	struct ibduo_queue *queue = lane->queue;

	ibduo_queue_assert_locked(queue);
	skb_queue_splice_tail_init(&lane->backlog, list);
	queue->backlog_bytes -= lane->backlog_bytes;
	lane->backlog_bytes = 0;
	list_del_init(&lane->pending);
	list_del_init(&lane->active);
	if (lane->transport != IBDUO_DATAGRAM && !lane->parked &&
	    !ibduo_lane_is_idle(lane))
		ibduo_lane_park(lane);
}
