// SPDX-License-Identifier: GPL-2.0
/*
 * A send that completes late.
 *
 * The adapter reads its buffer at the last moment that verbs allow: when the
 * time is up, or inside the call that resets or destroys the QP.
 */

#include <linux/jhash.h>
#include <linux/seq_file.h>

#include "adapter.h"
#include "ah.h"
#include "compat.h"
#include "cq.h"
#include "qp.h"

#define SYNTAX "QPN MILLISECONDS"

/* KASAN sees these reads. Without it, freed memory shows once it is reused. */
static u32 send_digest(const struct hcasim_qp *qp)
{
	const struct hcasim_send_wqe *wqe = hcasim_sq_oldest(&qp->sq);
	u32 digest = qp->ibqp.qp_type == IB_QPT_UD ? wqe->ah->attr.ib.dlid : 0;
	u32 offset, bytes;
	u8 piece[128];

	for (offset = 0; offset < wqe->buffer.length; offset += bytes) {
		bytes = min_t(u32, sizeof(piece), wqe->buffer.length - offset);
		hcasim_buffer_read(piece, &wqe->buffer, offset, bytes);
		digest = jhash(piece, bytes, digest);
	}
	return digest;
}

void hcasim_hold_begin(struct hcasim_qp *qp)
{
	struct hcasim_hold *hold = &qp->hold;

	lockdep_assert_held(&qp->send_lock);

	hcasim_count(qp->adapter, fault_held_send);
	qp->sq.held = true;
	hold->owed = false;
	hold->wr_id = hcasim_sq_oldest(&qp->sq)->wr_id;
	hold->digest = send_digest(qp);
	hrtimer_start(&hold->timer, ms_to_ktime(hold->next_ms), HRTIMER_MODE_REL);
	hold->next_ms = 0;
}

static void hold_end(struct hcasim_qp *qp)
{
	lockdep_assert_held(&qp->send_lock);

	qp->sq.held = false;
	hcasim_count(qp->adapter, held_sends_read);
	if (send_digest(qp) != qp->hold.digest)
		hcasim_count(qp->adapter, held_sends_changed);
}

void hcasim_hold_reset(struct hcasim_qp *qp)
{
	if (!qp->sq.held)
		return;
	hold_end(qp);
	qp->hold.owed = true;
}

static enum hrtimer_restart hold_expired(struct hrtimer *timer)
{
	struct hcasim_qp *qp = container_of(timer, struct hcasim_qp, hold.timer);
	struct hcasim_cqe cqe = { .qp = qp, .opcode = IB_WC_SEND, .stale = true };
	unsigned long flags;

	spin_lock_irqsave(&qp->send_lock, flags);
	if (qp->hold.owed) {
		qp->hold.owed = false;
		cqe.wr_id = qp->hold.wr_id;
		hcasim_count(qp->adapter, stale_completions);
		hcasim_cq_push(to_cq(qp->ibqp.send_cq), &cqe);
	} else if (qp->sq.held) {
		hold_end(qp);
		hcasim_send_kick(qp);
	}
	spin_unlock_irqrestore(&qp->send_lock, flags);
	return HRTIMER_NORESTART;
}

void hcasim_hold_init(struct hcasim_hold *hold)
{
	hcasim_timer_init(&hold->timer, hold_expired);
}

/* The QP has been reset for the last time, and no completion may outlive it. */
void hcasim_hold_cancel(struct hcasim_qp *qp)
{
	hrtimer_cancel(&qp->hold.timer);
	spin_lock_irq(&qp->send_lock);
	hcasim_cq_purge(to_cq(qp->ibqp.send_cq), qp);
	spin_unlock_irq(&qp->send_lock);
}

int hcasim_hold_store(void *data, char *text)
{
	struct hcasim_adapter *adapter = data;
	struct hcasim_qp *qp;
	u32 qpn, ms;

	if (kstrtou32(strsep(&text, " \t"), 0, &qpn) || !text ||
	    kstrtou32(skip_spaces(text), 10, &ms)) {
		pr_err("hold_send takes " SYNTAX "\n");
		return -EINVAL;
	}

	rcu_read_lock();
	qp = xa_load(&adapter->qps, qpn);
	if (qp) {
		spin_lock_irq(&qp->send_lock);
		qp->hold.next_ms = ms;
		spin_unlock_irq(&qp->send_lock);
	}
	rcu_read_unlock();

	if (!qp)
		pr_err("there is no QP %#x\n", qpn);
	return qp ? 0 : -ENOENT;
}

int hcasim_hold_show(struct seq_file *seq, void *unused)
{
	seq_puts(seq, SYNTAX "\n");
	return 0;
}
