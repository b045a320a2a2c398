// SPDX-License-Identifier: GPL-2.0
/*
 * Sending from a timer, for the rate limit and the deferred mode.
 *
 * The QP that has sent the fewest bytes goes next, so QPs share the link
 * evenly whatever the size of their messages.
 */

#include "adapter.h"
#include "compat.h"
#include "qp.h"

/* The headers and checksums of a packet. */
#define WIRE_OVERHEAD		34
/* Bounds on one run of the timer, which must leave the CPU some time. */
#define MAX_BURST		64
#define MIN_PAUSE_NS		(20 * NSEC_PER_USEC)
/* How much of a late timer's lost time may be made up. */
#define MAX_CATCH_UP_NS		(10 * NSEC_PER_MSEC)
#define MAX_DEFERRAL_NS		(200 * NSEC_PER_USEC)
#define MAX_DEFERRAL_BYTES	SZ_64K

static u32 deferral(struct hcasim_adapter *adapter, u32 ceiling)
{
	if (!hcasim_knob_on(&adapter->knobs[HCASIM_DEFERRED]))
		return 0;
	return hcasim_knobs_random(adapter->knobs, ceiling);
}

static void pacer_start_timer(struct hcasim_adapter *adapter, ktime_t now)
{
	struct hcasim_pacer *pacer = &adapter->pacer;
	ktime_t delay = max_t(ktime_t, pacer->link_free - now, MIN_PAUSE_NS);

	lockdep_assert_held(&pacer->lock);

	hrtimer_start(&pacer->timer, delay + deferral(adapter, MAX_DEFERRAL_NS),
		      HRTIMER_MODE_REL);
}

/* Puts the QP in line if it has something to send. */
void hcasim_pacer_add(struct hcasim_qp *qp)
{
	struct hcasim_pacer *pacer = &qp->adapter->pacer;
	struct hcasim_turn *turn = &qp->turn, *ahead;

	lockdep_assert_held(&qp->send_lock);

	if (!hcasim_sq_ready(&qp->sq))
		return;

	spin_lock(&pacer->lock);
	if (list_empty(&turn->node)) {
		turn->start = max(turn->start, pacer->clock) +
			      deferral(qp->adapter, MAX_DEFERRAL_BYTES);
		list_for_each_entry_reverse(ahead, &pacer->turns, node)
			if (ahead->start <= turn->start)
				break;
		list_add(&turn->node, &ahead->node);
	}
	if (!pacer->running) {
		ktime_t now = ktime_get();

		pacer->running = true;
		pacer->link_free = max(pacer->link_free, now);
		pacer_start_timer(qp->adapter, now);
	}
	spin_unlock(&pacer->lock);
}

/* The timer may still hold the QP until an RCU grace period has passed. */
void hcasim_pacer_remove(struct hcasim_qp *qp)
{
	struct hcasim_pacer *pacer = &qp->adapter->pacer;

	lockdep_assert_held(&qp->send_lock);

	spin_lock(&pacer->lock);
	list_del_init(&qp->turn.node);
	spin_unlock(&pacer->lock);
}

static void pacer_serve(struct hcasim_qp *qp)
{
	struct hcasim_adapter *adapter = qp->adapter;
	u32 mbps = hcasim_knob_value(&adapter->knobs[HCASIM_RATE_MBPS]);
	struct hcasim_pacer *pacer = &adapter->pacer;
	u64 bytes;

	spin_lock(&qp->send_lock);
	if (hcasim_sq_ready(&qp->sq)) {
		bytes = hcasim_send_next(qp) + WIRE_OVERHEAD;
		hcasim_count(adapter, paced_sends);

		spin_lock(&pacer->lock);
		/* A doorbell may have put it back in line, at its old place. */
		list_del_init(&qp->turn.node);
		qp->turn.start += bytes;
		if (mbps)
			pacer->link_free += div_u64(bytes * BITS_PER_BYTE * NSEC_PER_USEC, mbps);
		spin_unlock(&pacer->lock);

		hcasim_pacer_add(qp);
	}
	spin_unlock(&qp->send_lock);
}

static enum hrtimer_restart pacer_run(struct hrtimer *timer)
{
	struct hcasim_adapter *adapter = container_of(timer, typeof(*adapter), pacer.timer);
	u32 burst = MAX_BURST - deferral(adapter, MAX_BURST);
	struct hcasim_pacer *pacer = &adapter->pacer;
	ktime_t now = ktime_get();
	unsigned long flags;

	rcu_read_lock();
	spin_lock_irqsave(&pacer->lock, flags);
	pacer->link_free = max_t(ktime_t, pacer->link_free, now - MAX_CATCH_UP_NS);
	while (burst-- && pacer->link_free <= now && !list_empty(&pacer->turns)) {
		struct hcasim_qp *qp = list_first_entry(&pacer->turns, typeof(*qp), turn.node);

		list_del_init(&qp->turn.node);
		pacer->clock = qp->turn.start;
		spin_unlock(&pacer->lock);
		pacer_serve(qp);
		spin_lock(&pacer->lock);
	}

	pacer->running = !list_empty(&pacer->turns);
	if (pacer->running)
		pacer_start_timer(adapter, ktime_get());
	spin_unlock_irqrestore(&pacer->lock, flags);
	rcu_read_unlock();
	return HRTIMER_NORESTART;
}

void hcasim_pacer_init(struct hcasim_pacer *pacer)
{
	spin_lock_init(&pacer->lock);
	INIT_LIST_HEAD(&pacer->turns);
	hcasim_timer_init(&pacer->timer, pacer_run);
}
