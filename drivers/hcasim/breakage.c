// SPDX-License-Identifier: GPL-2.0
/* Failures of the adapter itself: of a QP, a CQ, one verb or all of it. */

#include <linux/seq_file.h>

#include "breakage.h"
#include "cq.h"
#include "qp.h"

#define SYNTAX "adapter, or qp|send_queue|send_cq|recv_cq QPN"

enum part { PART_ADAPTER, PART_QP, PART_SEND_QUEUE, PART_SEND_CQ, PART_RECV_CQ };

static const char * const parts[] = {
	[PART_ADAPTER] = "adapter",
	[PART_QP] = "qp",
	[PART_SEND_QUEUE] = "send_queue",
	[PART_SEND_CQ] = "send_cq",
	[PART_RECV_CQ] = "recv_cq",
};

static void break_part(struct hcasim_qp *qp, enum part part)
{
	if (part == PART_SEND_QUEUE) {
		spin_lock_irq(&qp->send_lock);
		qp->sq.fail_next = true;
		spin_unlock_irq(&qp->send_lock);
		return;
	}
	if (part != PART_QP)
		hcasim_cq_break(to_cq(part == PART_SEND_CQ ? qp->ibqp.send_cq : qp->ibqp.recv_cq));
	hcasim_qp_break(qp);
}

static int break_qp_part(struct hcasim_adapter *adapter, enum part part, u32 qpn)
{
	struct hcasim_qp *qp;

	rcu_read_lock();
	qp = xa_load(&adapter->qps, qpn);
	if (qp)
		break_part(qp, part);
	rcu_read_unlock();

	if (!qp)
		pr_err("there is no QP %#x\n", qpn);
	return qp ? 0 : -ENOENT;
}

int hcasim_break_store(void *data, char *text)
{
	int part = match_string(parts, ARRAY_SIZE(parts), strsep(&text, " \t"));
	struct hcasim_adapter *adapter = data;
	struct ib_event fatal = { .device = &adapter->ibdev, .event = IB_EVENT_DEVICE_FATAL };
	int err = 0;
	u32 qpn;

	if (part == PART_ADAPTER && !text) {
		ib_dispatch_event(&fatal);
	} else if (part > PART_ADAPTER && text && !kstrtou32(skip_spaces(text), 0, &qpn)) {
		err = break_qp_part(adapter, part, qpn);
	} else {
		pr_err("break takes " SYNTAX "\n");
		err = -EINVAL;
	}
	if (!err)
		hcasim_count(adapter, fault_break);
	return err;
}

int hcasim_break_show(struct seq_file *seq, void *unused)
{
	seq_puts(seq, SYNTAX "\n");
	return 0;
}

bool hcasim_verb_countdown(struct hcasim_adapter *adapter)
{
	if (atomic64_dec_if_positive(&adapter->knobs[HCASIM_FAIL_VERB].value))
		return false;
	hcasim_count(adapter, fault_verb);
	return true;
}

static int query_port_or_fail(struct ib_device *ibdev, u32 number, struct ib_port_attr *attr)
{
	if (hcasim_verb_fails(to_adapter(ibdev)))
		return -EIO;
	return hcasim_port_ops.query_port(ibdev, number, attr);
}

const struct ib_device_ops hcasim_breakage_ops = {
	.query_port = query_port_or_fail,
};
