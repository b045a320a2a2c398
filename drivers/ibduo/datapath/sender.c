// SPDX-License-Identifier: GPL-2.0
/* The sending end of a connection: its ring, and the grants that it gets. */

#include <linux/bitfield.h>
#include <linux/log2.h>

#include "queue.h"
#include "sender.h"
#include "tx.h"
#include "window.h"

#define IBDUO_CONNECTION_SLOTS	128U
/* Three eighths are for sends, and the rest serves 1024 connections. */
#define IBDUO_SENDER_CQES	8192U

static int ibduo_sender_await_grant(struct ibduo_sender *sender)
{
	struct ib_recv_wr request = { .wr_id = IBDUO_WR_GRANT };

	return ib_post_recv(sender->endpoint.qp, &request, NULL);
}

static bool ibduo_sender_take_grant(struct ibduo_sender *sender,
				    const struct ib_wc *wc)
{
	u32 head = READ_ONCE(sender->ring.head);
	u32 grant = be32_to_cpu(wc->ex.imm_data);
	int credit = ibduo_grant_credit(grant, head - IBDUO_RING_START);

	if (wc->opcode != IB_WC_RECV || !(wc->wc_flags & IB_WC_WITH_IMM) ||
	    abs(credit) > IBDUO_EXPRESS_MAX_WINDOW)
		return false;

	WRITE_ONCE(sender->lane.credit_limit, head + credit);
	WRITE_ONCE(sender->lane.features,
		   FIELD_GET(IBDUO_GRANT_FEATURES, grant));
	return true;
}

static void ibduo_sender_granted(struct ibduo_sender *sender,
				 const struct ib_wc *wc)
{
	struct ibduo_endpoint *endpoint = &sender->endpoint;

	if (wc->status != IB_WC_SUCCESS) {
		/* For a flush, the failed send or the QP's event has the cause. */
		if (wc->status != IB_WC_WR_FLUSH_ERR)
			ibduo_endpoint_fail_wc(endpoint, wc);
	} else if (!ibduo_sender_take_grant(sender, wc)) {
		ibduo_endpoint_fail(endpoint, IBDUO_FAULT_PROTOCOL);
	} else if (!endpoint->flushing) {
		if (likely(!ibduo_sender_await_grant(sender)))
			return;
		ibduo_endpoint_fail(endpoint, IBDUO_FAULT_LOCAL);
	}
	ibduo_endpoint_control_done(endpoint);
}

void ibduo_sender_complete(struct ibduo_poller *poller, const struct ib_wc *wc)
{
	struct ibduo_sender *sender = container_of(wc->qp->qp_context,
						   typeof(*sender), endpoint);

	if (unlikely(wc->wr_id == IBDUO_WR_MARKER)) {
		ibduo_endpoint_control_done(&sender->endpoint);
		return;
	}

	if (wc->wr_id == IBDUO_WR_GRANT) {
		ibduo_sender_granted(sender, wc);
	} else {
		ibduo_ring_complete(&sender->ring, wc);
		if (likely(wc->status == IB_WC_SUCCESS))
			ibduo_endpoint_touch(&sender->endpoint);
	}
	if (ibduo_ring_take_waiters(&sender->ring,
				    READ_ONCE(sender->lane.parked) ?
				    IBDUO_PARKED_REFILL : U32_MAX))
		ibduo_queue_resume(sender->lane.queue);
}

void ibduo_senders_release_parked(struct ibduo_queue *queue)
{
	struct ibduo_sender *sender;

	list_for_each_entry(sender, &queue->senders, node)
		if (READ_ONCE(sender->lane.parked))
			ibduo_ring_release(&sender->ring);
}

static int ibduo_senders_prepare(struct ibduo_queue *queue)
{
	struct ibduo_reaper *reaper = &queue->reaper;
	int err;

	if (reaper->poller.cq)
		return 0;
	queue->batch = kvzalloc(sizeof(*queue->batch), GFP_KERNEL);
	if (!queue->batch)
		return -ENOMEM;
	err = ibduo_poller_create_cq(&reaper->poller, IBDUO_SENDER_CQES,
				     queue->index);
	if (err) {
		kvfree(queue->batch);
		return err;
	}
	/* A flush completes every request, so no more than this may be posted. */
	reaper->capacity = reaper->poller.spare * 3 / 8;
	reaper->poller.spare -= reaper->capacity;
	return 0;
}

/* Frees what a queue needs for connections, if it has none. */
void ibduo_senders_trim(struct ibduo_queue *queue)
{
	if (!queue->reaper.poller.cq || !list_empty(&queue->senders))
		return;
	ibduo_poller_destroy_cq(&queue->reaper.poller);
	kvfree(queue->batch);
}

static int ibduo_sender_create_qp(struct ibduo_sender *sender,
				  struct ibduo_task *task)
{
	struct ibduo_ring *ring = &sender->ring;
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		/* One more for the marker. */
		.cap.max_send_wr = ring->size + 1,
		.cap.max_send_sge = ring->max_sge,
		.cap.max_recv_wr = IBDUO_GRANT_DEPTH,
		.cap.max_recv_sge = 1,
	};

	return ibduo_endpoint_create(&sender->endpoint, &ring->reaper->poller,
				     task, &attr);
}

/* @task hears of faults. The ring comes later, since many requests fail. */
struct ibduo_sender *ibduo_sender_create(struct ibduo_queue *queue,
					 enum ibduo_transport transport,
					 struct ibduo_task *task)
{
	const struct ib_device_attr *caps = &queue->env->ibdev->attrs;
	struct ibduo_poller *poller = &queue->reaper.poller;
	struct ibduo_sender *sender;
	struct ibduo_ring *ring;
	int err;

	err = ibduo_senders_prepare(queue) ?: ibduo_endpoint_check_room(poller);
	if (err)
		return ERR_PTR(err);
	sender = kzalloc(sizeof(*sender), GFP_KERNEL);
	if (!sender)
		return ERR_PTR(-ENOMEM);

	ring = &sender->ring;
	ring->env = queue->env;
	ring->endpoint = &sender->endpoint;
	ring->reaper = &queue->reaper;
	ring->batch = queue->batch;
	ring->totals = &queue->connection_totals;
	ring->size = rounddown_pow_of_two(min3(IBDUO_CONNECTION_SLOTS,
					       (u32)caps->max_qp_wr - 1,
					       queue->reaper.capacity));
	ring->max_sge = min_t(u32, IBDUO_MAX_SEND_SGE, caps->max_send_sge);
	ibduo_lane_init(&sender->lane, queue, ring, transport);

	err = ibduo_sender_create_qp(sender, task);
	if (err) {
		kfree(sender);
		return ERR_PTR(err);
	}

	poller->spare -= IBDUO_CONTROL_CQES;
	ibduo_poller_pause(poller);
	list_add_tail(&sender->node, &queue->senders);
	ibduo_poller_resume(poller);
	return sender;
}

/* The QP is ready to send. After this the lane may be published. */
int ibduo_sender_start(struct ibduo_sender *sender,
		       const struct ibduo_terms *terms)
{
	struct ibduo_endpoint *endpoint = &sender->endpoint;
	struct ibduo_lane *lane = &sender->lane;
	int err;

	lane->message_size = terms->message_size;
	lane->max_packet = terms->max_packet;
	lane->features = terms->features;
	lane->mtu = min(terms->max_packet, IBDUO_CONNECTED_MTU);

	err = ibduo_ring_alloc(&sender->ring);
	if (err || lane->transport != IBDUO_EXPRESS)
		return err;

	ibduo_poller_pause(endpoint->poller);
	while (!err && endpoint->control < IBDUO_GRANT_DEPTH) {
		err = ibduo_sender_await_grant(sender);
		endpoint->control += !err;
	}
	ibduo_poller_resume(endpoint->poller);
	return err;
}

bool ibduo_sender_is_idle(struct ibduo_sender *sender)
{
	struct netdev_queue *txq = sender->lane.queue->txq;
	bool idle;

	__netif_tx_lock_bh(txq);
	idle = ibduo_lane_is_idle(&sender->lane);
	__netif_tx_unlock_bh(txq);
	return idle;
}

/* The lane is no longer published. What it never posted takes another way. */
void ibduo_sender_stop(struct ibduo_sender *sender, struct ibduo_datapath *dp)
{
	struct ibduo_queue *queue = sender->lane.queue;
	struct sk_buff_head unsent;

	__skb_queue_head_init(&unsent);
	local_bh_disable();
	__netif_tx_lock(queue->txq, smp_processor_id());
	ibduo_lane_evacuate(&sender->lane, &unsent);
	/* Lets go of the queue, if this lane was holding it. */
	ibduo_queue_flush(queue);
	__netif_tx_unlock(queue->txq);
	ibduo_tx_again(dp, &unsent);
	local_bh_enable();
}

static void ibduo_sender_release(struct ibduo_endpoint *endpoint)
{
	struct ibduo_sender *sender = container_of(endpoint, typeof(*sender),
						   endpoint);

	ibduo_ring_abandon(&sender->ring);
	list_del(&sender->node);
	endpoint->poller->spare += IBDUO_CONTROL_CQES;
}

void ibduo_sender_destroy(struct ibduo_sender *sender, bool drained)
{
	ibduo_endpoint_destroy(&sender->endpoint, drained,
			       ibduo_sender_release);
	ibduo_ring_free(&sender->ring);
	kfree(sender);
}
