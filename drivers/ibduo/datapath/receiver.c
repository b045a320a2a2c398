// SPDX-License-Identifier: GPL-2.0
/* The receiving end of a connection, and the pools that serve it. */

#include "express.h"
#include "receiver.h"

/* Buffers in an SRQ, and in the queue of one QP where there are no SRQs. */
#define IBDUO_SHARED_BUFFERS	256U
#define IBDUO_PRIVATE_BUFFERS	64U
/* Both SRQs and 1024 connections. */
#define IBDUO_RECEIVER_CQES	(2 * IBDUO_SHARED_BUFFERS + \
				 1024 * IBDUO_CONTROL_CQES)

static void ibduo_receiver_message(struct ibduo_receiver *receiver,
				   const struct ib_wc *wc)
{
	struct ibduo_rx *rx = &receiver->receivers->rx;
	struct ibduo_buffer *buffer = ibduo_wc_buffer(wc);
	struct ibduo_packet packet;

	ibduo_endpoint_touch(&receiver->endpoint);
	/* Seldom, since a peer's connections on other queues share it. */
	if ((u32)jiffies - READ_ONCE(*receiver->heard) > HZ / 16)
		WRITE_ONCE(*receiver->heard, jiffies);
	/* An RDMA write with immediate data takes a buffer and leaves it stale. */
	if (unlikely(wc->opcode != IB_WC_RECV)) {
		ibduo_drop(rx->poller.env->events, NULL,
			   IBDUO_RX_DROP_MALFORMED);
		ibduo_endpoint_fail(&receiver->endpoint, IBDUO_FAULT_PROTOCOL);
	} else if (receiver->transport == IBDUO_EXPRESS) {
		ibduo_express_receive(receiver, buffer, wc->byte_len);
	} else if (ibduo_rx_frame(rx, &packet, buffer, wc->byte_len)) {
		ibduo_rx_deliver(rx, &packet, IBDUO_CONNECTED);
	}
}

/* A broken QP would only flush what we repost. */
static void ibduo_receiver_stop_posting(struct ibduo_receiver *receiver)
{
	if (!receiver->pool->srq)
		ibduo_pool_follow_load(receiver->pool, 0);
}

static void ibduo_receiver_complete(struct ibduo_poller *poller,
				    const struct ib_wc *wc)
{
	struct ibduo_receiver *receiver = container_of(wc->qp->qp_context,
						       typeof(*receiver),
						       endpoint);
	bool failed = wc->status != IB_WC_SUCCESS;

	if (unlikely(failed)) {
		ibduo_receiver_stop_posting(receiver);
		ibduo_endpoint_fail_wc(&receiver->endpoint, wc);
	}

	if (wc->wr_id == IBDUO_WR_GRANT || wc->wr_id == IBDUO_WR_MARKER) {
		ibduo_endpoint_control_done(&receiver->endpoint);
	} else {
		if (likely(!failed))
			ibduo_receiver_message(receiver, wc);
		else if (wc->status != IB_WC_WR_FLUSH_ERR)
			ibduo_drop(poller->env->events, NULL,
				   IBDUO_RX_DROP_RECV_ERROR);
		ibduo_pool_recycle(ibduo_wc_buffer(wc));
	}

	if (receiver->transport == IBDUO_EXPRESS)
		ibduo_express_settle(receiver);
}

static int ibduo_receivers_poll(struct napi_struct *napi, int budget)
{
	struct ibduo_receivers *receivers = container_of(napi,
							 typeof(*receivers),
							 rx.poller.napi);
	int done = ibduo_poller_run(&receivers->rx.poller, budget,
				    ibduo_receiver_complete);

	if (unlikely(time_after(jiffies, receivers->next_lapse)) && budget)
		ibduo_express_lapse(receivers);
	return ibduo_rx_finish(&receivers->rx, done, budget);
}

void ibduo_receivers_init(struct ibduo_receivers *receivers,
			  struct ibduo_env *env, unsigned int queue)
{
	INIT_LIST_HEAD(&receivers->holders);
	INIT_LIST_HEAD(&receivers->unfinished);
	receivers->next_lapse = jiffies;
	ibduo_rx_init(&receivers->rx, env, queue, ibduo_receivers_poll);
}

static int ibduo_receivers_prepare(struct ibduo_receivers *receivers)
{
	struct ibduo_rx *rx = &receivers->rx;
	int err;

	if (rx->poller.cq)
		return 0;
	err = ibduo_poller_create_cq(&rx->poller, IBDUO_RECEIVER_CQES,
				     rx->queue);
	if (err)
		return err;

	ibduo_poller_pause(&rx->poller);
	err = ibduo_pages_create(&rx->pages, rx->poller.env, &rx->poller.napi,
				 true);
	ibduo_poller_resume(&rx->poller);
	if (err)
		ibduo_poller_destroy_cq(&rx->poller);
	return err;
}

/* Sized so that single pages alone fill a buffer within @max_sge. */
static struct ibduo_pool *ibduo_receivers_new_pool(struct ibduo_rx *rx,
						   u32 size, u32 max_sge)
{
	u32 buffer_size = min_t(u32, IBDUO_MAX_BUFFER_SIZE,
				min_t(u32, max_sge, MAX_SKB_FRAGS) * PAGE_SIZE);
	struct ibduo_pool *pool;

	if (rx->poller.spare < size + IBDUO_CONTROL_CQES)
		return ERR_PTR(-ENOSPC);
	pool = kmalloc(sizeof(*pool), GFP_KERNEL);
	if (!pool || ibduo_pool_alloc(pool, rx, size, buffer_size, false)) {
		kfree(pool);
		return ERR_PTR(-ENOMEM);
	}
	/* A quarter backs the base windows, which are not reserved. */
	pool->reserve.size = size - size / 4;
	rx->poller.spare -= size;
	return pool;
}

/* The pool's QPs are gone. */
static void ibduo_receivers_free_pool(struct ibduo_pool *pool)
{
	struct ibduo_poller *poller = &pool->rx->poller;

	ibduo_poller_pause(poller);
	list_del_init(&pool->starved);
	ibduo_poller_resume(poller);

	if (pool->srq)
		ib_destroy_srq(pool->srq);
	poller->spare += pool->size;
	ibduo_pool_free(pool);
	kfree(pool);
}

static struct ibduo_pool *ibduo_receivers_new_srq(struct ibduo_rx *rx)
{
	const struct ib_device_attr *caps = &rx->poller.env->ibdev->attrs;
	struct ib_srq_init_attr attr = { .srq_type = IB_SRQT_BASIC };
	struct ibduo_pool *pool;
	struct ib_srq *srq;

	/* Providers keep one entry back, and round the queue up to 2^n. */
	pool = ibduo_receivers_new_pool(rx, min3(IBDUO_SHARED_BUFFERS - 1,
						 (u32)caps->max_srq_wr - 1,
						 (u32)caps->max_cqe / 4),
					caps->max_srq_sge);
	if (IS_ERR(pool))
		return pool;

	attr.attr.max_wr = pool->size;
	attr.attr.max_sge = pool->buffer_size / PAGE_SIZE;
	srq = ib_create_srq(rx->poller.env->pd, &attr);
	if (IS_ERR(srq)) {
		ibduo_receivers_free_pool(pool);
		return ERR_CAST(srq);
	}
	pool->srq = srq;
	return pool;
}

/* rxe never gives back an SRQ buffer that a broken connection half filled. */
static bool ibduo_receivers_can_share(const struct ib_device *ibdev)
{
	return ibdev->attrs.max_srq && ibdev->ops.driver_id != RDMA_DRIVER_RXE;
}

static struct ibduo_pool *ibduo_receivers_pool(struct ibduo_receivers *receivers,
					       enum ibduo_transport transport)
{
	struct ibduo_pool *pool, **shared = transport == IBDUO_EXPRESS ?
		&receivers->express_srq : &receivers->connected_srq;
	struct ibduo_rx *rx = &receivers->rx;
	const struct ib_device_attr *caps = &rx->poller.env->ibdev->attrs;

	if (!ibduo_receivers_can_share(rx->poller.env->ibdev))
		return ibduo_receivers_new_pool(rx, min3(IBDUO_PRIVATE_BUFFERS,
							 (u32)caps->max_qp_wr,
							 (u32)caps->max_cqe / 32),
						caps->max_recv_sge);
	if (*shared)
		return *shared;
	pool = ibduo_receivers_new_srq(rx);
	if (!IS_ERR(pool))
		*shared = pool;
	return pool;
}

static void ibduo_receivers_trim_srq(struct ibduo_pool **shared)
{
	if (*shared && !(*shared)->users) {
		ibduo_receivers_free_pool(*shared);
		*shared = NULL;
	}
}

/* Frees whatever no connection uses. */
void ibduo_receivers_trim(struct ibduo_receivers *receivers)
{
	struct ibduo_rx *rx = &receivers->rx;

	ibduo_receivers_trim_srq(&receivers->connected_srq);
	ibduo_receivers_trim_srq(&receivers->express_srq);
	if (!rx->poller.cq || receivers->count)
		return;

	ibduo_poller_destroy_cq(&rx->poller);
	ibduo_poller_pause(&rx->poller);
	ibduo_pages_destroy(&rx->pages);
	ibduo_poller_resume(&rx->poller);
}

static int ibduo_receiver_create_qp(struct ibduo_receiver *receiver,
				    struct ibduo_task *task)
{
	struct ibduo_pool *pool = receiver->pool;
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.srq = pool->srq,
		.cap.max_send_wr = IBDUO_CONTROL_CQES,
		.cap.max_send_sge = 1,
	};

	if (!pool->srq) {
		attr.cap.max_recv_wr = pool->size;
		attr.cap.max_recv_sge = pool->buffer_size / PAGE_SIZE;
	}
	return ibduo_endpoint_create(&receiver->endpoint, &pool->rx->poller,
				     task, &attr);
}

/* @task hears of faults. */
struct ibduo_receiver *ibduo_receiver_create(struct ibduo_receivers *receivers,
					     enum ibduo_transport transport,
					     struct ibduo_task *task)
{
	struct ibduo_poller *poller = &receivers->rx.poller;
	struct ibduo_receiver *receiver;
	struct ibduo_pool *pool;
	int err;

	err = ibduo_receivers_prepare(receivers) ?:
	      ibduo_endpoint_check_room(poller);
	if (err)
		return ERR_PTR(err);
	receiver = kzalloc(sizeof(*receiver), GFP_KERNEL);
	if (!receiver)
		return ERR_PTR(-ENOMEM);

	pool = ibduo_receivers_pool(receivers, transport);
	err = PTR_ERR_OR_ZERO(pool);
	if (err)
		goto free_receiver;
	receiver->receivers = receivers;
	receiver->transport = transport;
	receiver->pool = pool;
	ibduo_express_init(receiver);
	err = ibduo_receiver_create_qp(receiver, task);
	if (err)
		goto free_pool;

	if (!pool->srq)
		pool->qp = receiver->endpoint.qp;
	poller->spare -= IBDUO_CONTROL_CQES;
	receivers->count++;
	WRITE_ONCE(pool->users, pool->users + 1);
	return receiver;

free_pool:
	if (!pool->srq)
		ibduo_receivers_free_pool(pool);
free_receiver:
	kfree(receiver);
	return ERR_PTR(err);
}

/* Posts buffers. The QP has left the reset state, and the peer has no reply. */
void ibduo_receiver_start(struct ibduo_receiver *receiver, u32 *heard)
{
	struct ibduo_pool *pool = receiver->pool;

	ibduo_poller_pause(&pool->rx->poller);
	receiver->heard = heard;
	if (receiver->transport == IBDUO_EXPRESS)
		ibduo_express_set_target(pool);
	else if (!pool->idle_target)
		ibduo_pool_follow_load(pool, IBDUO_SHARED_BUFFERS / 4);
	ibduo_pool_refill(pool);
	ibduo_poller_resume(&pool->rx->poller);
}

/* Tells an express sender our current features. */
void ibduo_receiver_announce(struct ibduo_receiver *receiver)
{
	ibduo_poller_pause(receiver->endpoint.poller);
	receiver->grant_owed = true;
	ibduo_express_settle(receiver);
	ibduo_poller_resume(receiver->endpoint.poller);
}

void ibduo_receiver_stop(struct ibduo_receiver *receiver)
{
	ibduo_poller_pause(receiver->endpoint.poller);
	ibduo_endpoint_fail(&receiver->endpoint, IBDUO_FAULT_LOCAL);
	ibduo_receiver_stop_posting(receiver);
	ibduo_poller_resume(receiver->endpoint.poller);
}

/* The marker answers for an SRQ, but not for a QP's own receive queue. */
bool ibduo_receiver_holds_buffers(const struct ibduo_receiver *receiver)
{
	return !receiver->pool->srq && READ_ONCE(receiver->pool->posted);
}

static void ibduo_receiver_release(struct ibduo_endpoint *endpoint)
{
	struct ibduo_receiver *receiver = container_of(endpoint,
						       typeof(*receiver),
						       endpoint);

	receiver->pool->users--;
	receiver->receivers->count--;
	endpoint->poller->spare += IBDUO_CONTROL_CQES;
	if (receiver->transport == IBDUO_EXPRESS)
		ibduo_express_exit(receiver);
	if (!receiver->pool->srq)
		ibduo_receivers_free_pool(receiver->pool);
}

void ibduo_receiver_destroy(struct ibduo_receiver *receiver, bool drained)
{
	ibduo_endpoint_destroy(&receiver->endpoint, drained,
			       ibduo_receiver_release);
	kfree(receiver);
}
