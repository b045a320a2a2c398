// SPDX-License-Identifier: GPL-2.0
/* An adapter's ports: their link, their management agent and their events. */

#include <linux/seq_file.h>

#include "adapter.h"
#include "switch.h"

void hcasim_port_init(struct hcasim_adapter *adapter, u8 number)
{
	struct hcasim_port *port = hcasim_port(adapter, number);

	port->adapter = adapter;
	port->number = number;
	port->switch_port = adapter->id * HCASIM_MAX_PORTS + number;
	hcasim_sma_port_init(&port->sma, hcasim_guid(adapter->id, number),
			     adapter->profile.mtu);
	port->sma.info.cap_mask |= cpu_to_be32(IB_PORT_CLIENT_REG_SUP);
}

static void port_event(struct hcasim_port *port, enum ib_event_type type)
{
	struct ib_event event = {
		.device = &port->adapter->ibdev,
		.element.port_num = port->number,
		.event = type,
	};

	hcasim_count(port->adapter, port_events);
	ib_dispatch_event(&event);
}

/* The core's caches, and so all consumers, learn of changes only from these. */
static void report_changes(struct hcasim_port *port, const struct hcasim_sma_port *old)
{
	bool active = hcasim_sma_state(&port->sma) == IB_PORT_ACTIVE;
	const struct hcasim_sma_port *new = &port->sma;

	lockdep_assert_held(&hcasim_sma_lock);

	if (new->info.gid_prefix != old->info.gid_prefix)
		port_event(port, IB_EVENT_GID_CHANGE);
	if (new->info.lid != old->info.lid)
		port_event(port, IB_EVENT_LID_CHANGE);
	if (new->info.sm_lid != old->info.sm_lid)
		port_event(port, IB_EVENT_SM_CHANGE);
	if (memcmp(new->pkeys, old->pkeys, sizeof(new->pkeys)))
		port_event(port, IB_EVENT_PKEY_CHANGE);
	if (active != (hcasim_sma_state(old) == IB_PORT_ACTIVE))
		port_event(port, active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
}

static void port_set_link(struct hcasim_port *port, bool up, bool report)
{
	struct hcasim_sma_port old;
	bool changed;

	spin_lock_irq(&hcasim_sma_lock);
	old = port->sma;
	changed = up == (hcasim_sma_state(&old) == IB_PORT_DOWN);
	if (changed) {
		hcasim_sma_set_state(&port->sma, up ? IB_PORT_INIT : IB_PORT_DOWN);
		hcasim_switch_connect(port->switch_port, up ? port : NULL);
		if (report)
			report_changes(port, &old);
	}
	spin_unlock_irq(&hcasim_sma_lock);

	if (changed)
		hcasim_switch_send_trap();
}

/*
 * For an adapter that comes or goes, so no event is raised: the core would
 * handle it after the device was freed. Senders may hold an unplugged port
 * until an RCU grace period has passed.
 */
void hcasim_port_plug(struct hcasim_port *port, bool in)
{
	port_set_link(port, in, false);
}

int hcasim_port_down_store(void *data, char *text)
{
	struct hcasim_port *port = data;
	bool down;

	if (hcasim_parse_on_off(text, &down)) {
		pr_err("port%u_down takes on or off\n", port->number);
		return -EINVAL;
	}
	if (down)
		hcasim_count(port->adapter, fault_port_down);
	port_set_link(port, !down, true);
	return 0;
}

int hcasim_port_down_show(struct seq_file *seq, void *unused)
{
	const struct hcasim_port *port = seq->private;

	seq_puts(seq, hcasim_sma_state(&port->sma) == IB_PORT_DOWN ? "on\n" : "off\n");
	return 0;
}

/* Only the event: unlike a new manager, the SA still knows the port's groups. */
int hcasim_reregister_store(void *data, char *text)
{
	struct hcasim_adapter *adapter = data;
	u32 number;

	if (kstrtou32(text, 10, &number) || !rdma_is_port_valid(&adapter->ibdev, number)) {
		pr_err("reregister takes the number of a port\n");
		return -EINVAL;
	}
	hcasim_count(adapter, fault_reregister);
	port_event(hcasim_port(adapter, number), IB_EVENT_CLIENT_REREGISTER);
	return 0;
}

int hcasim_reregister_show(struct seq_file *seq, void *unused)
{
	seq_puts(seq, "PORT\n");
	return 0;
}

static u16 answer_smp(struct hcasim_adapter *adapter, u32 ingress, struct ib_smp *smp)
{
	const struct ib_port_info *info = (struct ib_port_info *)smp->data;
	struct hcasim_sma_node node = {
		.description = adapter->ibdev.node_desc,
		.guid = adapter->ibdev.node_guid,
		.type = RDMA_NODE_IB_CA,
		.ports = adapter->profile.ports,
		.ingress = ingress,
	};
	struct hcasim_sma_port old;
	struct hcasim_port *port;
	bool reregister = false;
	u32 number = ingress;
	unsigned long flags;
	u16 status;

	if (smp->attr_id == IB_SMP_ATTR_PORT_INFO) {
		number = lower_16_bits(be32_to_cpu(smp->attr_mod)) ?: ingress;
		if (number > node.ports)
			return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
		reregister = smp->method == IB_MGMT_METHOD_SET &&
			     (info->clientrereg_resv_subnetto & HCASIM_PI_REREGISTER);
	}
	port = hcasim_port(adapter, number);

	spin_lock_irqsave(&hcasim_sma_lock, flags);
	old = port->sma;
	status = hcasim_sma_attribute(smp, &node, &port->sma);
	report_changes(port, &old);
	if (reregister)
		port_event(port, IB_EVENT_CLIENT_REREGISTER);
	spin_unlock_irqrestore(&hcasim_sma_lock, flags);
	return status;
}

static int hcasim_process_mad(struct ib_device *ibdev, int flags, u32 number,
			      const struct ib_wc *wc, const struct ib_grh *grh,
			      const struct ib_mad *in, struct ib_mad *out,
			      size_t *out_size, u16 *out_pkey_index)
{
	const struct ib_smp *request = (const struct ib_smp *)in;
	struct ib_smp *reply = (struct ib_smp *)out;

	/* Success without a reply passes the MAD on to the port's agents. */
	if (!hcasim_sma_is_request(request) || request->attr_id == IB_SMP_ATTR_SM_INFO)
		return IB_MAD_RESULT_SUCCESS;

	*reply = *request;
	hcasim_sma_reply(reply, answer_smp(to_adapter(ibdev), number, reply));
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static int hcasim_query_port(struct ib_device *ibdev, u32 number, struct ib_port_attr *attr)
{
	const struct hcasim_sma_port *sma = &hcasim_port(to_adapter(ibdev), number)->sma;
	const struct ib_port_info *info = &sma->info;

	might_sleep();

	spin_lock_irq(&hcasim_sma_lock);
	*attr = (struct ib_port_attr){
		.subnet_prefix = be64_to_cpu(info->gid_prefix),
		.state = hcasim_sma_state(sma),
		.phys_state = FIELD_GET(HCASIM_PI_HIGH, info->portphysstate_linkdown),
		.max_mtu = info->inittypereply_mtucap,
		.active_mtu = hcasim_sma_mtu(sma),
		.gid_tbl_len = info->guid_cap,
		.pkey_tbl_len = HCASIM_PKEYS,
		.port_cap_flags = be32_to_cpu(info->cap_mask),
		.max_msg_sz = HCASIM_MAX_MESSAGE,
		.lid = be16_to_cpu(info->lid),
		.sm_lid = be16_to_cpu(info->sm_lid),
		.sm_sl = FIELD_GET(HCASIM_PI_LOW, info->neighbormtu_mastersmsl),
		.subnet_timeout = info->clientrereg_resv_subnetto,
		.max_vl_num = FIELD_GET(HCASIM_PI_HIGH, info->vlcap_inittype),
		.active_width = info->link_width_active,
		.active_speed = FIELD_GET(HCASIM_PI_HIGH, info->linkspeedactive_enabled),
	};
	spin_unlock_irq(&hcasim_sma_lock);
	return 0;
}

static int hcasim_modify_port(struct ib_device *ibdev, u32 number, int mask,
			      struct ib_port_modify *change)
{
	struct ib_port_info *info = &hcasim_port(to_adapter(ibdev), number)->sma.info;

	if (mask)
		return -EOPNOTSUPP;

	spin_lock_irq(&hcasim_sma_lock);
	info->cap_mask |= cpu_to_be32(change->set_port_cap_mask);
	info->cap_mask &= ~cpu_to_be32(change->clr_port_cap_mask);
	spin_unlock_irq(&hcasim_sma_lock);
	return 0;
}

static int hcasim_query_gid(struct ib_device *ibdev, u32 number, int index, union ib_gid *gid)
{
	const struct hcasim_sma_port *sma = &hcasim_port(to_adapter(ibdev), number)->sma;

	if (index)
		return -EINVAL;
	gid->global.subnet_prefix = READ_ONCE(sma->info.gid_prefix);
	gid->global.interface_id = sma->guid;
	return 0;
}

static int hcasim_query_pkey(struct ib_device *ibdev, u32 number, u16 index, u16 *pkey)
{
	if (index >= HCASIM_PKEYS)
		return -EINVAL;
	*pkey = hcasim_port_pkey(hcasim_port(to_adapter(ibdev), number), index);
	return 0;
}

static int hcasim_get_port_immutable(struct ib_device *ibdev, u32 number,
				     struct ib_port_immutable *immutable)
{
	immutable->pkey_tbl_len = HCASIM_PKEYS;
	immutable->gid_tbl_len = 1;
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

const struct ib_device_ops hcasim_port_ops = {
	.process_mad = hcasim_process_mad,
	.query_port = hcasim_query_port,
	.modify_port = hcasim_modify_port,
	.query_gid = hcasim_query_gid,
	.query_pkey = hcasim_query_pkey,
	.get_port_immutable = hcasim_get_port_immutable,
};
