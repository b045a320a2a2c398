// SPDX-License-Identifier: GPL-2.0
/*
 * Stands between each adapter and the subnet administrator, to make that look
 * silent, lossy, slow or overloaded. The settings are those of the adapter that
 * asks, so a test can still look at the SA through another.
 */

#include <linux/slab.h>
#include <linux/timerqueue.h>
#include <rdma/ib_sa.h>

#include "adapter.h"
#include "phantom.h"
#include "qp.h"
#include "sa.h"
#include "switch.h"
#include "ud.h"

/* As OpenSM does, an overloaded SA drops what would wait longer than this. */
#define LONGEST_QUEUE_MS 10000

struct held_reply {
	struct timerqueue_node node;
	struct hcasim_datagram datagram;
	struct ib_sa_mad mad;
	u8 switch_port;
};

static void deliver_due_replies(struct work_struct *work);

static DEFINE_SPINLOCK(held_lock);
static DECLARE_DELAYED_WORK(held_work, deliver_due_replies);
static struct timerqueue_head held;
/* When a rate-limited SA has served all that each adapter has asked so far. */
static ktime_t busy_until[HCASIM_MAX_ADAPTERS];

static void schedule_first_reply(void)
{
	struct timerqueue_node *first = timerqueue_getnext(&held);
	s64 wait_us;

	lockdep_assert_held(&held_lock);

	if (!first)
		return;
	wait_us = ktime_us_delta(first->expires, ktime_get());
	mod_delayed_work(system_wq, &held_work, usecs_to_jiffies(max_t(s64, wait_us, 0)));
}

static struct held_reply *take_reply(ktime_t due_by)
{
	struct timerqueue_node *first;

	spin_lock_irq(&held_lock);
	first = timerqueue_getnext(&held);
	if (first && first->expires <= due_by) {
		timerqueue_del(&held, first);
	} else {
		schedule_first_reply();
		first = NULL;
	}
	spin_unlock_irq(&held_lock);
	return first ? container_of(first, struct held_reply, node) : NULL;
}

static void deliver_reply(struct held_reply *reply)
{
	struct hcasim_port *port = hcasim_switch_port(reply->switch_port);
	struct hcasim_buffer payload;
	struct hcasim_qp *qp;
	struct kvec vec;

	if (!port || !hcasim_port_passes(port, IB_PORT_ARMED))
		return;
	hcasim_buffer_wrap(&payload, &vec, &reply->mad, sizeof(reply->mad));
	reply->datagram.payload = &payload;
	qp = hcasim_qp_find(port, IB_QPT_GSI);
	if (qp)
		hcasim_ud_receive(qp, port, &reply->datagram);
}

static void deliver_due_replies(struct work_struct *work)
{
	struct held_reply *reply;

	while ((reply = take_reply(ktime_get()))) {
		rcu_read_lock();
		local_irq_disable();
		deliver_reply(reply);
		local_irq_enable();
		rcu_read_unlock();
		kfree(reply);
	}
}

/* Moves @due to the reply's turn. Returns false if the SA's queue is full. */
static bool take_turn(struct hcasim_adapter *adapter, ktime_t *due)
{
	u32 rate = hcasim_knob_value(&adapter->knobs[HCASIM_SA_RATE]);
	ktime_t *busy = &busy_until[adapter->id];

	lockdep_assert_held(&held_lock);

	if (!rate)
		return true;
	hcasim_count(adapter, fault_sa_rate);
	if (ktime_ms_delta(*busy, *due) > LONGEST_QUEUE_MS)
		return false;
	*busy = ktime_add_ns(max(*busy, *due), NSEC_PER_SEC / rate);
	*due = *busy;
	return true;
}

static void hold_reply(struct hcasim_port *to, const struct ib_sa_mad *mad, u16 slid, u16 pkey)
{
	struct hcasim_adapter *adapter = to->adapter;
	u32 longest_ms = hcasim_knob_value(&adapter->knobs[HCASIM_SA_DELAY_MS]);
	u32 loss = hcasim_knob_value(&adapter->knobs[HCASIM_SA_LOSS_PPM]);
	ktime_t due = ktime_get();
	struct held_reply *reply;

	if (loss && hcasim_knobs_random(adapter->knobs, HCASIM_PPM) < loss) {
		hcasim_count(adapter, fault_sa_loss);
		return;
	}
	reply = kmalloc(sizeof(*reply), GFP_ATOMIC | __GFP_NOWARN);
	if (!reply) {
		hcasim_count(adapter, drop_no_buffer);
		return;
	}
	*reply = (struct held_reply){
		.datagram = {
			.qkey = IB_QP1_QKEY,
			.pkey = pkey,
			.cqe = { .src_qp = IB_QPT_GSI, .slid = slid },
		},
		.mad = *mad,
		.switch_port = to->switch_port,
	};
	timerqueue_init(&reply->node);

	spin_lock(&held_lock);
	if (take_turn(adapter, &due)) {
		if (longest_ms) {
			hcasim_count(adapter, fault_sa_delay);
			due = ktime_add_ms(due, hcasim_knobs_random(adapter->knobs, longest_ms));
		}
		reply->node.expires = due;
		if (timerqueue_add(&held, &reply->node))
			schedule_first_reply();
	} else {
		kfree(reply);
	}
	spin_unlock(&held_lock);
}

static bool replies_are_disturbed(const struct hcasim_adapter *adapter)
{
	return hcasim_knob_value(&adapter->knobs[HCASIM_SA_DELAY_MS]) ||
	       hcasim_knob_value(&adapter->knobs[HCASIM_SA_LOSS_PPM]) ||
	       hcasim_knob_value(&adapter->knobs[HCASIM_SA_RATE]);
}

/* For a datagram to a GSI. Returns true if it must not be delivered now. */
bool hcasim_sa_intercepts(struct hcasim_port *from, struct hcasim_port *to,
			  const struct hcasim_datagram *datagram)
{
	struct ib_sa_mad mad;

	lockdep_assert_irqs_disabled();

	if (datagram->payload->length != sizeof(mad) || datagram->qkey != IB_QP1_QKEY)
		return false;
	hcasim_buffer_read(&mad, datagram->payload, 0, sizeof(mad));
	if (mad.mad_hdr.mgmt_class != IB_MGMT_CLASS_SUBN_ADM)
		return false;

	if (mad.mad_hdr.method & IB_MGMT_METHOD_RESP) {
		if (!replies_are_disturbed(to->adapter))
			return false;
		hold_reply(to, &mad, datagram->cqe.slid, datagram->pkey);
		return true;
	}

	hcasim_count(from->adapter, sa_requests);
	if (mad.mad_hdr.attr_id == cpu_to_be16(IB_SA_ATTR_PATH_REC))
		hcasim_count(from->adapter, sa_path_requests);
	if (hcasim_knob_on(&from->adapter->knobs[HCASIM_SA_SILENT])) {
		hcasim_count(from->adapter, fault_sa_silent);
		return true;
	}
	if (!hcasim_phantom_answer_path(from, &mad))
		return false;
	hold_reply(from, &mad, datagram->dlid, datagram->pkey);
	return true;
}

/* The adapters are gone, so nothing more is held. */
void hcasim_sa_exit(void)
{
	struct held_reply *reply;

	cancel_delayed_work_sync(&held_work);
	while ((reply = take_reply(KTIME_MAX)))
		kfree(reply);
}
