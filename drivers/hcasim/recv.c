// SPDX-License-Identifier: GPL-2.0
/* Receive queues, private and shared. */

#include <linux/slab.h>

#include "adapter.h"
#include "breakage.h"
#include "cq.h"
#include "qp.h"
#include "recv.h"

int hcasim_rq_init(struct hcasim_rq *rq, u32 max_wr, u32 max_sge)
{
	u32 size = roundup_pow_of_two(max_wr ?: 1);
	u32 i;

	rq->ring = kvmalloc_array(size, sizeof(*rq->ring), GFP_KERNEL);
	rq->vecs = kvmalloc_array(size * max_sge, sizeof(*rq->vecs), GFP_KERNEL);
	if (!rq->ring || !rq->vecs) {
		hcasim_rq_free(rq);
		return -ENOMEM;
	}

	for (i = 0; i < size; i++)
		rq->ring[i].buffer.vec = &rq->vecs[i * max_sge];
	rq->mask = size - 1;
	rq->max_wr = max_wr;
	rq->max_sge = max_sge;
	hcasim_rq_reset(rq);
	return 0;
}

void hcasim_rq_free(struct hcasim_rq *rq)
{
	kvfree(rq->vecs);
	kvfree(rq->ring);
}

void hcasim_rq_reset(struct hcasim_rq *rq)
{
	rq->tail = rq->head;
	atomic_set(&rq->free_slots, rq->max_wr);
}

static int rq_post(struct hcasim_rq *rq, const struct ib_pd *pd,
		   const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr)
{
	struct hcasim_adapter *adapter = to_adapter(pd->device);
	u32 room = atomic_read(&rq->free_slots);
	u32 posted = 0;
	int err = 0;

	for (; wr; wr = wr->next, posted++) {
		struct hcasim_recv_wqe *wqe;

		if (unlikely(posted == room || (u32)wr->num_sge > rq->max_sge)) {
			err = posted == room ? -ENOMEM : -EINVAL;
			*bad_wr = wr;
			hcasim_count(adapter, posts_refused);
			break;
		}
		wqe = &rq->ring[rq->head++ & rq->mask];
		wqe->wr_id = wr->wr_id;
		hcasim_buffer_resolve(&wqe->buffer, pd, wr->sg_list, wr->num_sge);
	}

	atomic_sub(posted, &rq->free_slots);
	hcasim_count(adapter, recv_posts);
	hcasim_count_add(adapter, recv_requests, posted);
	return err;
}

static void recv_complete(struct hcasim_cqe *cqe)
{
	cqe->opcode = IB_WC_RECV;
	hcasim_count(cqe->qp->adapter, recv_completions);
	hcasim_cq_push(to_cq(cqe->qp->ibqp.recv_cq), cqe);
}

/* Flushes the QP's own queue. An SRQ's requests stay for the other QPs. */
void hcasim_recv_flush(struct hcasim_qp *qp)
{
	struct hcasim_cqe cqe = { .qp = qp, .status = IB_WC_WR_FLUSH_ERR };
	struct hcasim_rq *rq = &qp->own_rq;

	lockdep_assert_held(&qp->recv_lock);

	while (rq->tail != rq->head) {
		cqe.wr_id = rq->ring[rq->tail++ & rq->mask].wr_id;
		recv_complete(&cqe);
	}
}

static bool rq_fill(struct hcasim_rq *rq, struct hcasim_cqe *cqe,
		    const struct ib_grh *grh, const struct hcasim_buffer *payload)
{
	u32 offset = cqe->qp->ibqp.qp_type == IB_QPT_RC ? 0 : sizeof(*grh);
	const struct hcasim_recv_wqe *wqe;

	if (rq->tail == rq->head)
		return false;

	wqe = &rq->ring[rq->tail++ & rq->mask];
	cqe->wr_id = wqe->wr_id;
	cqe->status = wqe->buffer.status;
	if (unlikely(cqe->status != IB_WC_SUCCESS))
		return true;
	if (unlikely(offset + payload->length > wqe->buffer.length)) {
		cqe->status = IB_WC_LOC_LEN_ERR;
		return true;
	}

	if (grh)
		hcasim_buffer_write(&wqe->buffer, grh, sizeof(*grh));
	hcasim_buffer_copy(&wqe->buffer, offset, payload, 0, payload->length);
	cqe->byte_len = offset + payload->length;
	return true;
}

static bool srq_fill(struct hcasim_srq *srq, struct hcasim_cqe *cqe,
		     const struct ib_grh *grh, const struct hcasim_buffer *payload)
{
	bool filled;

	spin_lock(&srq->lock);
	filled = rq_fill(&srq->rq, cqe, grh, payload);
	if (unlikely(srq->rq.head - srq->rq.tail < srq->limit)) {
		WRITE_ONCE(srq->limit, 0);
		hcasim_events_raise(&srq->events, IB_EVENT_SRQ_LIMIT_REACHED);
	}
	spin_unlock(&srq->lock);
	return filled;
}

/*
 * Puts a message into the next buffer of @cqe->qp and completes it, leaving
 * the outcome in @cqe->status. Returns false if there is no buffer.
 */
bool hcasim_recv_message(struct hcasim_cqe *cqe, const struct ib_grh *grh,
			 const struct hcasim_buffer *payload)
{
	struct hcasim_qp *qp = cqe->qp;
	struct ib_srq *ibsrq = qp->ibqp.srq;
	bool filled;

	lockdep_assert_held(&qp->recv_lock);

	if (ibsrq)
		filled = srq_fill(to_srq(ibsrq), cqe, grh, payload);
	else
		filled = rq_fill(&qp->own_rq, cqe, grh, payload);
	if (!filled)
		return false;

	recv_complete(cqe);
	if (unlikely(cqe->status != IB_WC_SUCCESS)) {
		hcasim_qp_break(qp);
		return true;
	}
	qp->stats.received++;
	hcasim_count_add(qp->adapter, bytes_received, payload->length);
	return true;
}

int hcasim_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr)
{
	struct hcasim_qp *qp = to_qp(ibqp);
	unsigned long flags;
	int err;

	if (!hcasim_qp_is_management(qp) && hcasim_post_fails(qp->adapter)) {
		*bad_wr = wr;
		return -EIO;
	}

	spin_lock_irqsave(&qp->recv_lock, flags);
	if (unlikely(ibqp->srq || qp->state == IB_QPS_RESET)) {
		hcasim_count(qp->adapter, posts_refused);
		*bad_wr = wr;
		err = -EINVAL;
	} else {
		err = rq_post(&qp->own_rq, ibqp->pd, wr, bad_wr);
		if (unlikely(qp->state == IB_QPS_ERR))
			hcasim_recv_flush(qp);
	}
	spin_unlock_irqrestore(&qp->recv_lock, flags);
	return err;
}

static int hcasim_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
				const struct ib_recv_wr **bad_wr)
{
	struct hcasim_srq *srq = to_srq(ibsrq);
	unsigned long flags;
	int err;

	if (hcasim_post_fails(to_adapter(ibsrq->device))) {
		*bad_wr = wr;
		return -EIO;
	}

	spin_lock_irqsave(&srq->lock, flags);
	err = rq_post(&srq->rq, ibsrq->pd, wr, bad_wr);
	spin_unlock_irqrestore(&srq->lock, flags);
	return err;
}

static int hcasim_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			     struct ib_udata *udata)
{
	struct ib_event event = { .device = ibsrq->device, .element.srq = ibsrq };
	struct hcasim_adapter *adapter = to_adapter(ibsrq->device);
	struct hcasim_srq *srq = to_srq(ibsrq);
	int err;

	if (init->srq_type != IB_SRQT_BASIC)
		return -EOPNOTSUPP;
	if (!init->attr.max_wr || init->attr.max_wr > adapter->profile.max_wr ||
	    init->attr.max_sge > adapter->profile.max_sge)
		return -EINVAL;

	spin_lock_init(&srq->lock);
	hcasim_events_init(&srq->events, event, ibsrq->event_handler, ibsrq->srq_context);
	err = hcasim_rq_init(&srq->rq, init->attr.max_wr, init->attr.max_sge);
	if (err)
		return err;

	err = hcasim_ledger_add(&adapter->ledger, HCASIM_SRQ);
	if (err)
		hcasim_rq_free(&srq->rq);
	return err;
}

/* The limit is checked when a message arrives, not when it is armed. */
static int hcasim_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			     enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct hcasim_srq *srq = to_srq(ibsrq);

	might_sleep();

	if (mask != IB_SRQ_LIMIT || attr->srq_limit > srq->rq.max_wr)
		return -EINVAL;
	if (hcasim_verb_fails(to_adapter(ibsrq->device)))
		return -EIO;

	spin_lock_irq(&srq->lock);
	WRITE_ONCE(srq->limit, attr->srq_limit);
	spin_unlock_irq(&srq->lock);
	return 0;
}

static int hcasim_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct hcasim_srq *srq = to_srq(ibsrq);

	might_sleep();

	attr->max_wr = srq->rq.max_wr;
	attr->max_sge = srq->rq.max_sge;
	attr->srq_limit = READ_ONCE(srq->limit);
	return 0;
}

static int hcasim_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct hcasim_srq *srq = to_srq(ibsrq);

	hcasim_events_sync(&srq->events);
	hcasim_rq_free(&srq->rq);
	hcasim_ledger_remove(&to_adapter(ibsrq->device)->ledger, HCASIM_SRQ);
	return 0;
}

const struct ib_device_ops hcasim_srq_ops = {
	.create_srq = hcasim_create_srq,
	.modify_srq = hcasim_modify_srq,
	.query_srq = hcasim_query_srq,
	.destroy_srq = hcasim_destroy_srq,
	.post_srq_recv = hcasim_post_srq_recv,
	INIT_RDMA_OBJ_SIZE(ib_srq, hcasim_srq, ibsrq),
};
