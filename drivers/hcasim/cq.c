// SPDX-License-Identifier: GPL-2.0
/* Completion queues, and when they interrupt. */

#include <linux/slab.h>

#include "adapter.h"
#include "breakage.h"
#include "compat.h"
#include "cq.h"
#include "qp.h"

#define MAX_OVERTAKEN		16
#define HOLD_RECHECK_NS		NSEC_PER_MSEC
/* A withheld completion turns up anyway if its point is not reached by then. */
#define MAX_WITHHOLD_NS		(200 * NSEC_PER_USEC)
/* Verbs leave the opcode of a failed request undefined. */
#define OPCODE_POISON		0x7f

static struct hcasim_cqe *cq_entry(const struct hcasim_cq *cq, u32 index)
{
	return &cq->ring[index & cq->mask];
}

static void cq_interrupt(struct irq_work *work)
{
	struct hcasim_cq *cq = container_of(work, struct hcasim_cq, irq.work);

	hcasim_count(to_adapter(cq->ibcq.device), interrupts);
	if (cq->ibcq.comp_handler)
		cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
}

static void cq_fire(struct hcasim_cq *cq)
{
	lockdep_assert_held(&cq->lock);

	cq->notify = HCASIM_CQ_UNARMED;
	hcasim_irq_raise(&cq->irq);
}

static void cq_fire_later(struct hcasim_cq *cq, enum hcasim_cq_notify why, u64 ns)
{
	lockdep_assert_held(&cq->lock);

	cq->notify = why;
	hrtimer_start(&cq->timer, ns, HRTIMER_MODE_REL);
}

static enum hrtimer_restart cq_timer_expired(struct hrtimer *timer)
{
	struct hcasim_cq *cq = container_of(timer, struct hcasim_cq, timer);
	struct hcasim_knob *knobs = to_adapter(cq->ibcq.device)->knobs;
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	if (cq->notify == HCASIM_CQ_HELD && hcasim_knob_on(&knobs[HCASIM_HOLD_RX_IRQ]))
		cq_fire_later(cq, HCASIM_CQ_HELD, HOLD_RECHECK_NS);
	else if (cq->notify >= HCASIM_CQ_MODERATING && !hrtimer_is_queued(timer))
		cq_fire(cq);
	spin_unlock_irqrestore(&cq->lock, flags);
	return HRTIMER_NORESTART;
}

/* Management is spared, so that a hung host stays in the subnet. */
static bool cq_hold(struct hcasim_cq *cq, const struct hcasim_cqe *cqe)
{
	struct hcasim_adapter *adapter = cqe->qp->adapter;
	u32 delay_us = hcasim_knob_value(&adapter->knobs[HCASIM_RX_IRQ_DELAY_US]);

	if (likely(!delay_us && !hcasim_knob_on(&adapter->knobs[HCASIM_HOLD_RX_IRQ])))
		return false;
	if (cqe->opcode != IB_WC_RECV || hcasim_qp_is_management(cqe->qp))
		return false;

	hcasim_count(adapter, fault_rx_irq);
	cq_fire_later(cq, HCASIM_CQ_HELD, (u64)delay_us * NSEC_PER_USEC);
	return true;
}

static bool cq_lose_interrupt(struct hcasim_cq *cq, struct hcasim_qp *qp)
{
	if (hcasim_qp_is_management(qp) ||
	    !hcasim_knob_take(&qp->adapter->knobs[HCASIM_LOSE_INTERRUPTS]))
		return false;

	hcasim_count(qp->adapter, fault_lost_interrupt);
	cq->notify = HCASIM_CQ_UNARMED;
	return true;
}

static void cq_notify(struct hcasim_cq *cq, const struct hcasim_cqe *cqe)
{
	switch (cq->notify) {
	case HCASIM_CQ_UNARMED:
	case HCASIM_CQ_HELD:
		return;
	case HCASIM_CQ_ARMED_SOLICITED:
		if (!cqe->solicited && cqe->status == IB_WC_SUCCESS)
			return;
		fallthrough;
	case HCASIM_CQ_ARMED:
		if (cq_lose_interrupt(cq, cqe->qp) || cq_hold(cq, cqe))
			return;
		if (cq->moderation_count > 1 && cq->moderation_us) {
			cq->moderated = 1;
			cq_fire_later(cq, HCASIM_CQ_MODERATING,
				      cq->moderation_us * NSEC_PER_USEC);
			return;
		}
		break;
	case HCASIM_CQ_MODERATING:
		if (++cq->moderated < cq->moderation_count)
			return;
		hrtimer_try_to_cancel(&cq->timer);
		break;
	}
	cq_fire(cq);
}

static void cq_reveal(struct hcasim_cq *cq)
{
	lockdep_assert_held(&cq->lock);

	if (likely(!cq->withheld))
		return;
	WRITE_ONCE(cq->withheld, HCASIM_RACE_NONE);
	cq_notify(cq, cq_entry(cq, cq->head - 1));
}

static enum hrtimer_restart cq_reveal_expired(struct hrtimer *timer)
{
	struct hcasim_cq *cq = container_of(timer, struct hcasim_cq, reveal_timer);
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	cq_reveal(cq);
	spin_unlock_irqrestore(&cq->lock, flags);
	return HRTIMER_NORESTART;
}

static bool cq_withhold(struct hcasim_cq *cq, struct hcasim_qp *qp)
{
	u32 point = hcasim_knob_value(&qp->adapter->knobs[HCASIM_RACE_POINT]);

	if (likely(!point) || hcasim_qp_is_management(qp))
		return false;
	WRITE_ONCE(cq->withheld, point);
	hrtimer_start(&cq->reveal_timer, MAX_WITHHOLD_NS, HRTIMER_MODE_REL);
	return true;
}

static __always_inline void cq_reach(struct hcasim_cq *cq, enum hcasim_race_point point)
{
	if (likely(cq->withheld != point))
		return;
	hcasim_count(to_adapter(cq->ibcq.device), fault_race);
	cq_reveal(cq);
}

void hcasim_cq_race(struct hcasim_cq *cq, enum hcasim_race_point point)
{
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	cq_reach(cq, point);
	spin_unlock_irqrestore(&cq->lock, flags);
}

/* The entries that the consumer can see. */
static u32 cq_visible(const struct hcasim_cq *cq)
{
	return cq->head - cq->tail - !!cq->withheld;
}

/* Lets the newest entry overtake some of other QPs, as verbs allow. */
static noinline void cq_shuffle(struct hcasim_cq *cq, struct hcasim_adapter *adapter)
{
	u32 steps = hcasim_knobs_random(adapter->knobs, MAX_OVERTAKEN);
	u32 index;

	for (index = cq->head - 1; steps && index != cq->tail; index--, steps--) {
		struct hcasim_cqe *older = cq_entry(cq, index - 1);
		struct hcasim_cqe *newer = cq_entry(cq, index);

		if (older->qp == newer->qp)
			break;
		swap(*older, *newer);
	}
	if (index != cq->head - 1)
		hcasim_count(adapter, shuffled_completions);
}

static noinline void cq_overrun(struct hcasim_cq *cq, struct hcasim_qp *qp)
{
	if (!cq->overrun) {
		cq->overrun = true;
		hcasim_count(qp->adapter, cq_overruns);
		ibdev_err(cq->ibcq.device, "a CQ of %d entries overran\n", cq->ibcq.cqe);
		hcasim_events_raise(&cq->events, IB_EVENT_CQ_ERR);
	}
	hcasim_qp_break(qp);
}

/* Like an overrun, this is for good. */
void hcasim_cq_break(struct hcasim_cq *cq)
{
	spin_lock_irq(&cq->lock);
	cq->overrun = true;
	hcasim_events_raise(&cq->events, IB_EVENT_CQ_ERR);
	spin_unlock_irq(&cq->lock);
}

/* Management QPs are spared: a dead adapter takes no more work for them anyway. */
static bool cq_lose_completion(struct hcasim_qp *qp)
{
	if (hcasim_qp_is_management(qp))
		return false;
	if (!hcasim_knob_on(&qp->adapter->knobs[HCASIM_LOSE_COMPLETIONS]))
		return hcasim_adapter_is_dead(qp->adapter);
	hcasim_count(qp->adapter, fault_lost_completion);
	return true;
}

void hcasim_cq_push(struct hcasim_cq *cq, const struct hcasim_cqe *cqe)
{
	struct hcasim_adapter *adapter = cqe->qp->adapter;

	lockdep_assert_irqs_disabled();

	if (cq_lose_completion(cqe->qp))
		return;

	spin_lock(&cq->lock);
	cq_reveal(cq);
	if (unlikely(cq->overrun || cq->head - cq->tail == cq->ibcq.cqe)) {
		cq_overrun(cq, cqe->qp);
	} else {
		*cq_entry(cq, cq->head++) = *cqe;
		if (hcasim_knob_on(&adapter->knobs[HCASIM_DEFERRED]))
			cq_shuffle(cq, adapter);
		if (!cq_withhold(cq, cqe->qp))
			cq_notify(cq, cqe);
	}
	spin_unlock(&cq->lock);

	if (unlikely(cqe->status != IB_WC_SUCCESS))
		hcasim_count(adapter, error_completions);
}

/* A request holds its slot until its completion has left the CQ. */
static void cqe_free_slots(const struct hcasim_cqe *cqe)
{
	if (cqe->opcode == IB_WC_RECV)
		atomic_inc(&cqe->qp->rq->free_slots);
	else if (likely(!cqe->stale))
		WRITE_ONCE(cqe->qp->sq.polled, cqe->sends_done);
}

/* Discards the completions of a QP that is being reset or destroyed. */
void hcasim_cq_purge(struct hcasim_cq *cq, const struct hcasim_qp *qp)
{
	u32 index, kept;

	lockdep_assert_irqs_disabled();

	spin_lock(&cq->lock);
	cq_reveal(cq);
	kept = cq->tail;
	for (index = cq->tail; index != cq->head; index++) {
		const struct hcasim_cqe *cqe = cq_entry(cq, index);

		if (cqe->qp == qp)
			cqe_free_slots(cqe);
		else
			*cq_entry(cq, kept++) = *cqe;
	}
	cq->head = kept;
	spin_unlock(&cq->lock);
}

static void cqe_to_wc(const struct hcasim_cqe *cqe, struct ib_wc *wc)
{
	wc->wr_id = cqe->wr_id;
	wc->status = cqe->status;
	wc->opcode = cqe->status == IB_WC_SUCCESS ? cqe->opcode : OPCODE_POISON;
	wc->vendor_err = 0;
	wc->byte_len = cqe->byte_len;
	wc->qp = &cqe->qp->ibqp;
	wc->ex.imm_data = cqe->imm_data;
	wc->src_qp = cqe->src_qp;
	wc->slid = cqe->slid;
	wc->wc_flags = cqe->wc_flags;
	wc->pkey_index = cqe->pkey_index;
	wc->sl = cqe->sl;
	wc->dlid_path_bits = 0;
	wc->port_num = cqe->qp->port->number;
}

static int hcasim_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc)
{
	struct hcasim_cq *cq = to_cq(ibcq);
	unsigned long flags;
	int polled, ready;

	spin_lock_irqsave(&cq->lock, flags);
	ready = min_t(int, budget, cq_visible(cq));
	for (polled = 0; polled < ready; polled++) {
		const struct hcasim_cqe *cqe = cq_entry(cq, cq->tail++);

		cqe_to_wc(cqe, wc++);
		cqe_free_slots(cqe);
	}
	if (polled < budget)
		cq_reach(cq, HCASIM_RACE_AFTER_POLL);
	spin_unlock_irqrestore(&cq->lock, flags);
	return polled;
}

/* Only a later completion interrupts: those already queued never do. */
static int hcasim_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags how)
{
	enum hcasim_cq_notify wanted = HCASIM_CQ_ARMED;
	struct hcasim_cq *cq = to_cq(ibcq);
	unsigned long flags;
	bool missed;

	if ((how & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED)
		wanted = HCASIM_CQ_ARMED_SOLICITED;

	spin_lock_irqsave(&cq->lock, flags);
	cq_reach(cq, HCASIM_RACE_BEFORE_ARM);
	cq->notify = max(cq->notify, wanted);
	missed = cq_visible(cq);
	cq_reach(cq, HCASIM_RACE_AFTER_ARM);
	spin_unlock_irqrestore(&cq->lock, flags);
	return missed && (how & IB_CQ_REPORT_MISSED_EVENTS);
}

static int hcasim_modify_cq(struct ib_cq *ibcq, u16 count, u16 period_us)
{
	struct hcasim_cq *cq = to_cq(ibcq);

	might_sleep();

	if (hcasim_verb_fails(to_adapter(ibcq->device)))
		return -EIO;

	spin_lock_irq(&cq->lock);
	cq->moderation_count = count;
	cq->moderation_us = period_us;
	spin_unlock_irq(&cq->lock);
	return 0;
}

static int hcasim_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			    struct hcasim_create_cq_user *user)
{
	struct hcasim_adapter *adapter = to_adapter(ibcq->device);
	struct ib_event event = { .device = ibcq->device, .element.cq = ibcq };
	struct hcasim_cq *cq = to_cq(ibcq);
	int err;

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > adapter->profile.max_cqe ||
	    attr->comp_vector >= adapter->profile.vectors)
		return -EINVAL;

	/* Hardware rounds up, but promises no more than was asked for. */
	ibcq->cqe = attr->cqe;
	cq->mask = roundup_pow_of_two(attr->cqe) - 1;
	cq->ring = kvmalloc_array(cq->mask + 1, sizeof(*cq->ring), GFP_KERNEL);
	if (!cq->ring)
		return -ENOMEM;

	spin_lock_init(&cq->lock);
	hcasim_timer_init(&cq->timer, cq_timer_expired);
	hcasim_timer_init(&cq->reveal_timer, cq_reveal_expired);
	hcasim_irq_init(&cq->irq, attr->comp_vector, cq_interrupt);
	hcasim_events_init(&cq->events, event, ibcq->event_handler, ibcq->cq_context);

	err = hcasim_ledger_add(&adapter->ledger, HCASIM_CQ);
	if (err)
		kvfree(cq->ring);
	return err;
}

static int hcasim_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct hcasim_cq *cq = to_cq(ibcq);

	spin_lock_irq(&cq->lock);
	cq->notify = HCASIM_CQ_UNARMED;
	spin_unlock_irq(&cq->lock);

	hrtimer_cancel(&cq->reveal_timer);
	hrtimer_cancel(&cq->timer);
	hcasim_irq_sync(&cq->irq);
	hcasim_events_sync(&cq->events);
	kvfree(cq->ring);
	hcasim_ledger_remove(&to_adapter(ibcq->device)->ledger, HCASIM_CQ);
	return 0;
}

const struct ib_device_ops hcasim_cq_ops = {
	.create_cq = hcasim_create_cq,
	.modify_cq = hcasim_modify_cq,
	.destroy_cq = hcasim_destroy_cq,
	.poll_cq = hcasim_poll_cq,
	.req_notify_cq = hcasim_req_notify_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, hcasim_cq, ibcq),
};
