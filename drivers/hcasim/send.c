// SPDX-License-Identifier: GPL-2.0
/*
 * Send queues.
 *
 * Unless the pacer is in use, the doorbell carries the requests to their
 * receivers before it returns. Consumers hear of it only by interrupt.
 */

#include <linux/slab.h>

#include "adapter.h"
#include "ah.h"
#include "breakage.h"
#include "compat.h"
#include "cq.h"
#include "qp.h"
#include "ud.h"

/* Close to the wrap, so that every queue soon crosses it. */
#define FIRST_INDEX ((u32)-64)

static void send_complete(struct hcasim_qp *qp, const struct hcasim_send_wqe *wqe,
			  enum ib_wc_status status)
{
	struct hcasim_cqe cqe = {
		.wr_id = wqe->wr_id,
		.qp = qp,
		.sends_done = qp->sq.next,
		.status = status,
		.opcode = wqe->opcode == IB_WR_LSO ? IB_WC_LSO : IB_WC_SEND,
	};

	hcasim_count(qp->adapter, send_completions);
	hcasim_cq_push(to_cq(qp->ibqp.send_cq), &cqe);
}

/*
 * Makes one try at the oldest request. Returns the bytes that it put on the
 * link, which for a try that must be repeated is taken to be one packet.
 */
u32 hcasim_send_next(struct hcasim_qp *qp)
{
	struct hcasim_sq *sq = &qp->sq;
	const struct hcasim_send_wqe *wqe = hcasim_sq_oldest(sq);
	enum ib_wc_status status = wqe->buffer.status;
	u32 length = wqe->buffer.length;

	lockdep_assert_held(&qp->send_lock);

	if (unlikely(qp->state != IB_QPS_RTS)) {
		sq->next++;
		send_complete(qp, wqe, IB_WC_WR_FLUSH_ERR);
		return 0;
	}

	if (unlikely(qp->hold.next_ms)) {
		hcasim_hold_begin(qp);
		return 0;
	}
	if (unlikely(sq->fail_next)) {
		sq->fail_next = false;
		status = IB_WC_LOC_QP_OP_ERR;
	}

	if (likely(status == IB_WC_SUCCESS)) {
		if (qp->ibqp.qp_type == IB_QPT_RC)
			status = hcasim_rc_send(qp, wqe);
		else
			status = hcasim_ud_send(qp, wqe);
		if (unlikely(sq->waiting))
			return min_t(u32, length, HCASIM_MAX_MTU);
	}

	sq->next++;
	if (unlikely(status != IB_WC_SUCCESS)) {
		send_complete(qp, wqe, status);
		hcasim_qp_send_failed(qp, status);
		return 0;
	}

	qp->stats.sent++;
	hcasim_count_add(qp->adapter, bytes_sent, length);
	if (sq->signal_all || (wqe->flags & IB_SEND_SIGNALED))
		send_complete(qp, wqe, IB_WC_SUCCESS);
	return length;
}

void hcasim_send_kick(struct hcasim_qp *qp)
{
	lockdep_assert_held(&qp->send_lock);

	if (hcasim_pacer_in_use(qp->adapter->knobs)) {
		hcasim_pacer_add(qp);
		return;
	}

	rcu_read_lock();
	while (hcasim_sq_ready(&qp->sq))
		hcasim_send_next(qp);
	rcu_read_unlock();
}

/* Holds the queue at its oldest request. KTIME_MAX holds it for ever. */
void hcasim_sq_wait(struct hcasim_sq *sq, ktime_t delay)
{
	sq->waiting = true;
	if (delay != KTIME_MAX)
		hrtimer_start(&sq->timer, delay, HRTIMER_MODE_REL);
}

void hcasim_sq_stop_waiting(struct hcasim_sq *sq)
{
	sq->waiting = false;
	hrtimer_try_to_cancel(&sq->timer);
}

static enum hrtimer_restart sq_wait_over(struct hrtimer *timer)
{
	struct hcasim_qp *qp = container_of(timer, struct hcasim_qp, sq.timer);
	unsigned long flags;

	spin_lock_irqsave(&qp->send_lock, flags);
	qp->sq.waiting = false;
	hcasim_send_kick(qp);
	spin_unlock_irqrestore(&qp->send_lock, flags);
	return HRTIMER_NORESTART;
}

static bool send_is_valid(const struct hcasim_qp *qp, const struct ib_send_wr *wr)
{
	/* No inline space is ever granted. */
	if (wr->send_flags & IB_SEND_INLINE)
		return false;
	/* As on mlx5, only a QP that was made for LSO can sum. */
	if ((wr->send_flags & IB_SEND_IP_CSUM) && !qp->sq.lso)
		return false;
	if (qp->ibqp.qp_type != IB_QPT_RC && !ud_wr(wr)->ah)
		return false;
	if (wr->opcode == IB_WR_LSO)
		return qp->sq.lso && (u32)ud_wr(wr)->hlen <= HCASIM_MAX_LSO_HEADER &&
		       ud_wr(wr)->mss > 0 && ud_wr(wr)->mss <= U16_MAX;
	return wr->opcode == IB_WR_SEND || wr->opcode == IB_WR_SEND_WITH_IMM;
}

static void copy_datagram_fields(struct hcasim_send_wqe *wqe, const struct ib_ud_wr *wr)
{
	wqe->ah = to_ah(wr->ah);
	wqe->remote_qpn = wr->remote_qpn;
	wqe->remote_qkey = wr->remote_qkey;
	wqe->pkey_index = wr->pkey_index;
	if (wqe->opcode == IB_WR_LSO) {
		wqe->lso->mss = wr->mss;
		wqe->lso->header_length = wr->hlen;
		memcpy(wqe->lso->header, wr->header, wr->hlen);
	}
}

static bool post_is_refused(struct hcasim_qp *qp)
{
	struct hcasim_knob *knobs = qp->adapter->knobs;
	u32 ppm = hcasim_knob_value(&knobs[HCASIM_REFUSE_SENDS_PPM]);

	if (likely(!ppm) || hcasim_qp_is_management(qp) ||
	    hcasim_knobs_random(knobs, HCASIM_PPM) >= ppm)
		return false;
	hcasim_count(qp->adapter, fault_send_refused);
	return true;
}

/* The RDMA core would wait for ever for a MAD that a dead adapter had taken. */
static bool post_fails(struct hcasim_qp *qp)
{
	if (likely(!hcasim_qp_is_management(qp)))
		return hcasim_post_fails(qp->adapter);
	if (qp->ibqp.qp_type == IB_QPT_SMI)
		return hcasim_adapter_is_dead(qp->adapter);
	return hcasim_verb_fails(qp->adapter);
}

static int post_one(struct hcasim_qp *qp, const struct ib_send_wr *wr)
{
	struct hcasim_sq *sq = &qp->sq;
	struct hcasim_send_wqe *wqe = &sq->ring[sq->head & sq->mask];

	if (unlikely(sq->head - READ_ONCE(sq->polled) >= sq->max_wr) || post_is_refused(qp))
		return -ENOMEM;
	if (unlikely((u32)wr->num_sge > sq->max_sge))
		return -EINVAL;

	wqe->wr_id = wr->wr_id;
	wqe->opcode = wr->opcode;
	if (likely(qp->state == IB_QPS_RTS)) {
		if (unlikely(!send_is_valid(qp, wr)))
			return -EINVAL;
		wqe->flags = wr->send_flags;
		wqe->imm_data = wr->ex.imm_data;
		hcasim_buffer_resolve(&wqe->buffer, qp->ibqp.pd, wr->sg_list, wr->num_sge);
		if (qp->ibqp.qp_type != IB_QPT_RC)
			copy_datagram_fields(wqe, ud_wr(wr));
	} else if (qp->state != IB_QPS_ERR && qp->state != IB_QPS_SQE) {
		return -EINVAL;
	}
	sq->head++;
	return 0;
}

int hcasim_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr)
{
	struct hcasim_qp *qp = to_qp(ibqp);
	unsigned long flags;
	u32 posted = 0;
	int err = 0;

	if (post_fails(qp)) {
		*bad_wr = wr;
		return -EIO;
	}
	hcasim_cq_pass(to_cq(ibqp->send_cq), HCASIM_RACE_IN_POST);

	spin_lock_irqsave(&qp->send_lock, flags);
	for (; wr; wr = wr->next, posted++) {
		err = post_one(qp, wr);
		if (unlikely(err)) {
			*bad_wr = wr;
			hcasim_count(qp->adapter, posts_refused);
			hcasim_count_add(qp->adapter, chains_cut, posted > 0);
			break;
		}
	}
	if (likely(posted)) {
		hcasim_count(qp->adapter, doorbells);
		hcasim_count_add(qp->adapter, send_requests, posted);
		hcasim_send_kick(qp);
	}
	spin_unlock_irqrestore(&qp->send_lock, flags);
	return err;
}

void hcasim_sq_reset(struct hcasim_sq *sq)
{
	hcasim_sq_stop_waiting(sq);
	sq->head = FIRST_INDEX;
	sq->next = FIRST_INDEX;
	sq->polled = FIRST_INDEX;
}

int hcasim_sq_init(struct hcasim_sq *sq, const struct ib_qp_init_attr *init)
{
	bool lso = init->create_flags & IB_QP_CREATE_IPOIB_UD_LSO;
	u32 size = roundup_pow_of_two(init->cap.max_send_wr ?: 1);
	u32 i;

	sq->mask = size - 1;
	sq->max_wr = init->cap.max_send_wr;
	sq->max_sge = init->cap.max_send_sge;
	sq->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;

	sq->ring = kvcalloc(size, sizeof(*sq->ring), GFP_KERNEL);
	sq->vecs = kvmalloc_array(size * sq->max_sge, sizeof(*sq->vecs), GFP_KERNEL);
	if (lso)
		sq->lso = kvmalloc_array(size, sizeof(*sq->lso), GFP_KERNEL);
	if (!sq->ring || !sq->vecs || (lso && !sq->lso)) {
		hcasim_sq_free(sq);
		return -ENOMEM;
	}

	for (i = 0; i < size; i++) {
		sq->ring[i].buffer.vec = &sq->vecs[i * sq->max_sge];
		sq->ring[i].lso = lso ? &sq->lso[i] : NULL;
	}
	hcasim_timer_init(&sq->timer, sq_wait_over);
	hcasim_sq_reset(sq);
	return 0;
}

void hcasim_sq_free(struct hcasim_sq *sq)
{
	kvfree(sq->lso);
	kvfree(sq->vecs);
	kvfree(sq->ring);
}
