// SPDX-License-Identifier: GPL-2.0
/* Which of an adapter's QPs receive which multicast groups. */

#include <linux/rculist.h>
#include <linux/slab.h>

#include "adapter.h"
#include "mcast.h"
#include "qp.h"
#include "ud.h"

struct attachment {
	struct list_head node;
	struct hcasim_qp *qp;
	union ib_gid mgid;
	u16 mlid;
	struct rcu_head rcu;
};

static bool attached_to(const struct attachment *attachment, const union ib_gid *mgid)
{
	return attachment->mgid.global.interface_id == mgid->global.interface_id &&
	       attachment->mgid.global.subnet_prefix == mgid->global.subnet_prefix;
}

void hcasim_mcast_receive(struct hcasim_port *port, const struct hcasim_datagram *datagram)
{
	struct attachment *attachment;

	list_for_each_entry_rcu(attachment, &port->adapter->attachments, node) {
		struct hcasim_qp *qp = attachment->qp;

		if (!attached_to(attachment, &datagram->grh->dgid) || READ_ONCE(qp->port) != port)
			continue;
		if (qp == datagram->sender &&
		    (qp->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK))
			continue;
		hcasim_ud_receive(qp, port, datagram);
	}
}

static struct attachment *find_attachment(struct hcasim_qp *qp, const union ib_gid *mgid)
{
	struct attachment *attachment;

	lockdep_assert_held(&qp->adapter->attach_mutex);

	list_for_each_entry(attachment, &qp->adapter->attachments, node)
		if (attachment->qp == qp && attached_to(attachment, mgid))
			return attachment;
	return NULL;
}

static bool at_attach_limit(struct hcasim_adapter *adapter)
{
	u32 limit = hcasim_knob_value(&adapter->knobs[HCASIM_ATTACH_LIMIT]);

	if (!limit || atomic_read(&adapter->ledger.live[HCASIM_MCAST]) < limit)
		return false;
	hcasim_count(adapter, fault_attach_limit);
	return true;
}

static int add_attachment(struct hcasim_qp *qp, const union ib_gid *mgid, u16 mlid)
{
	struct attachment *attachment;
	int err;

	if (at_attach_limit(qp->adapter))
		return -ENOMEM;
	attachment = kmalloc(sizeof(*attachment), GFP_KERNEL);
	if (!attachment)
		return -ENOMEM;

	err = hcasim_ledger_add(&qp->adapter->ledger, HCASIM_MCAST);
	if (err) {
		kfree(attachment);
		return err;
	}
	*attachment = (struct attachment){ .qp = qp, .mgid = *mgid, .mlid = mlid };
	list_add_tail_rcu(&attachment->node, &qp->adapter->attachments);
	return 0;
}

/* Attaching twice is allowed, and still delivers one copy. */
static int hcasim_attach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 mlid)
{
	struct hcasim_qp *qp = to_qp(ibqp);
	struct attachment *attachment;
	int err = 0;

	mutex_lock(&qp->adapter->attach_mutex);
	attachment = find_attachment(qp, mgid);
	if (attachment)
		attachment->mlid = mlid;
	else
		err = add_attachment(qp, mgid, mlid);
	mutex_unlock(&qp->adapter->attach_mutex);
	return err;
}

static int hcasim_detach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 mlid)
{
	struct hcasim_qp *qp = to_qp(ibqp);
	struct attachment *attachment;
	int err = -EINVAL;

	mutex_lock(&qp->adapter->attach_mutex);
	attachment = find_attachment(qp, mgid);
	if (attachment && attachment->mlid == mlid) {
		list_del_rcu(&attachment->node);
		kfree_rcu(attachment, rcu);
		hcasim_ledger_remove(&qp->adapter->ledger, HCASIM_MCAST);
		err = 0;
	}
	mutex_unlock(&qp->adapter->attach_mutex);
	return err;
}

const struct ib_device_ops hcasim_mcast_ops = {
	.attach_mcast = hcasim_attach_mcast,
	.detach_mcast = hcasim_detach_mcast,
};
