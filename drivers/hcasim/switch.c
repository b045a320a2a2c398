// SPDX-License-Identifier: GPL-2.0
/* The one switch. It forwards by the tables that the subnet manager writes. */

#include <linux/moduleparam.h>

#include "adapter.h"
#include "phantom.h"
#include "switch.h"
#include "ud.h"

/* Port 0 is the switch's own. */
#define PORTS			(HCASIM_MAX_ADAPTERS * HCASIM_MAX_PORTS + 1)
#define SWITCH_NODE		0xffff
#define MULTICAST_LIDS		1024
/* A multicast entry is a port mask, split into positions of 16 ports. */
#define PORTS_PER_POSITION	16
#define POSITIONS		DIV_ROUND_UP(PORTS, PORTS_PER_POSITION)
#define MFT_POSITION		GENMASK(31, 28)
#define MFT_BLOCK		GENMASK(8, 0)

#define LIFETIME_MASK		GENMASK(7, 3)
#define PORT_STATE_CHANGED	BIT(2)

#define NOTICE_GENERIC_URGENT	0x81
#define TRAP_LINK_STATE		128

struct switch_info {
	__be16 linear_cap;
	__be16 random_cap;
	__be16 multicast_cap;
	__be16 linear_top;
	u8 default_ports[3];
	u8 lifetime_state;
};

struct link_state_notice {
	u8 generic_type;
	u8 producer_type[3];
	__be16 trap_number;
	__be16 issuer_lid;
	__be16 toggle_count;
	__be16 switch_lid;
};

static struct {
	struct hcasim_port __rcu *peers[PORTS];
	struct hcasim_sma_port ports[PORTS];
	struct switch_info info;
	u8 unicast[HCASIM_UNICAST_LIDS];
	__be16 multicast[POSITIONS][MULTICAST_LIDS];
} sw;

/* A manager reads the size once, so it cannot be a run-time setting. */
static unsigned int multicast_lids = MULTICAST_LIDS;

static int set_multicast_lids(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, MULTICAST_LIDS);
}

module_param_call(multicast_lids, set_multicast_lids, param_get_uint, &multicast_lids, 0444);
MODULE_PARM_DESC(multicast_lids, "Groups that the switch can forward (1 to 1024)");

static u16 switch_lid(void)
{
	return be16_to_cpu(READ_ONCE(sw.ports[0].info.lid));
}

struct hcasim_port *hcasim_switch_port(unsigned int number)
{
	return number < PORTS ? rcu_dereference(sw.peers[number]) : NULL;
}

static struct hcasim_port *peer_with_lid(u16 lid)
{
	struct hcasim_port *port;

	if (lid >= HCASIM_UNICAST_LIDS)
		return NULL;
	port = hcasim_switch_port(READ_ONCE(sw.unicast[lid]));
	return port && hcasim_port_lid(port) == lid ? port : NULL;
}

struct hcasim_port *hcasim_switch_route(struct hcasim_port *from, u16 dlid)
{
	struct hcasim_port *port;

	if (dlid == hcasim_port_lid(from))
		return from;
	port = peer_with_lid(dlid);
	if (unlikely(!port) && !hcasim_phantom_receive(from, dlid))
		hcasim_count(from->adapter, drop_no_route);
	return port;
}

/* Iterates over the ports that get a multicast LID. @cursor starts at 0. */
struct hcasim_port *hcasim_switch_next_member(u16 mlid, unsigned int *cursor)
{
	u16 entry = mlid - be16_to_cpu(IB_MULTICAST_LID_BASE);

	while (entry < multicast_lids && *cursor < PORTS) {
		__be16 mask = READ_ONCE(sw.multicast[*cursor / PORTS_PER_POSITION][entry]);
		u16 remaining = be16_to_cpu(mask) >> (*cursor % PORTS_PER_POSITION);
		struct hcasim_port *port;

		if (!remaining) {
			*cursor = round_up(*cursor + 1, PORTS_PER_POSITION);
			continue;
		}
		*cursor += __ffs(remaining);
		port = hcasim_switch_port((*cursor)++);
		if (port)
			return port;
	}
	return NULL;
}

static u16 switch_info(struct ib_smp *smp)
{
	const struct switch_info *wanted = (struct switch_info *)smp->data;

	if (smp->method == IB_MGMT_METHOD_SET) {
		/* The manager clears the change bit by writing a one to it. */
		u8 changed = sw.info.lifetime_state & ~wanted->lifetime_state &
			     PORT_STATE_CHANGED;

		sw.info.linear_top = wanted->linear_top;
		sw.info.lifetime_state = (wanted->lifetime_state & LIFETIME_MASK) | changed;
	}
	memcpy_and_pad(smp->data, sizeof(smp->data), &sw.info, sizeof(sw.info), 0);
	return IB_MGMT_MAD_STATUS_SUCCESS;
}

static u16 switch_attribute(struct ib_smp *smp, u8 ingress)
{
	struct hcasim_sma_node node = {
		.description = "hcasim switch",
		.guid = sw.ports[0].guid,
		.type = RDMA_NODE_IB_SWITCH,
		.ports = PORTS - 1,
		.ingress = ingress,
	};
	u32 modifier = be32_to_cpu(smp->attr_mod);
	u32 index;

	lockdep_assert_held(&hcasim_sma_lock);

	switch (smp->attr_id) {
	case IB_SMP_ATTR_SWITCH_INFO:
		return switch_info(smp);
	case IB_SMP_ATTR_LINEAR_FORWARD_TABLE:
		return hcasim_sma_table(smp, sw.unicast, sizeof(sw.unicast), modifier);
	case IB_SMP_ATTR_MCAST_FORWARD_TABLE:
		index = FIELD_GET(MFT_POSITION, modifier);
		if (index >= POSITIONS)
			return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
		return hcasim_sma_table(smp, sw.multicast[index], sizeof(sw.multicast[index]),
					FIELD_GET(MFT_BLOCK, modifier));
	case IB_SMP_ATTR_PORT_INFO:
		index = lower_16_bits(modifier);
		if (index >= PORTS)
			return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
		return hcasim_sma_attribute(smp, &node, &sw.ports[index]);
	default:
		return hcasim_sma_attribute(smp, &node, &sw.ports[0]);
	}
}

static void switch_answer(struct hcasim_port *from, struct ib_smp *smp, u16 slid)
{
	if (!hcasim_sma_is_request(smp))
		return;

	spin_lock(&hcasim_sma_lock);
	hcasim_sma_reply(smp, switch_attribute(smp, from->switch_port));
	spin_unlock(&hcasim_sma_lock);
	hcasim_ud_receive_smp(from, smp, slid);
}

/* The switch is always hop 1. The MAD layer moves the pointer at the adapters. */
static void forward_directed(struct hcasim_port *from, struct ib_smp *smp)
{
	u16 slid = be16_to_cpu(IB_LID_PERMISSIVE);
	struct hcasim_port *port;

	if (ib_get_smp_direction(smp)) {
		smp->hop_ptr = 1;
		port = hcasim_switch_port(smp->return_path[1]);
	} else {
		smp->return_path[1] = from->switch_port;
		if (smp->hop_cnt == 1) {
			switch_answer(from, smp, slid);
			return;
		}
		smp->hop_ptr = 2;
		port = hcasim_switch_port(smp->initial_path[2]);
	}

	if (port)
		hcasim_ud_receive_smp(port, smp, slid);
	else
		hcasim_count(from->adapter, drop_no_route);
}

void hcasim_switch_smp(struct hcasim_port *from, struct ib_smp *smp, u16 dlid)
{
	struct hcasim_port *port;

	lockdep_assert_irqs_disabled();

	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE) {
		forward_directed(from, smp);
	} else if (dlid == switch_lid()) {
		switch_answer(from, smp, dlid);
	} else {
		port = hcasim_switch_route(from, dlid);
		if (port)
			hcasim_ud_receive_smp(port, smp, hcasim_port_lid(from));
	}
}

/* Tells the manager that a link has changed, so that it sweeps at once. */
void hcasim_switch_send_trap(void)
{
	static atomic64_t last_tid;
	u16 lid = switch_lid();
	struct link_state_notice notice = {
		.generic_type = NOTICE_GENERIC_URGENT,
		.producer_type = { 0, 0, RDMA_NODE_IB_SWITCH },
		.trap_number = cpu_to_be16(TRAP_LINK_STATE),
		.issuer_lid = cpu_to_be16(lid),
		.switch_lid = cpu_to_be16(lid),
	};
	struct ib_smp smp = {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED,
		.class_version = 1,
		.method = IB_MGMT_METHOD_TRAP,
		.tid = cpu_to_be64(atomic64_inc_return(&last_tid)),
		.attr_id = IB_SMP_ATTR_NOTICE,
	};
	struct hcasim_port *manager;

	memcpy(smp.data, &notice, sizeof(notice));

	rcu_read_lock();
	manager = peer_with_lid(be16_to_cpu(READ_ONCE(sw.ports[0].info.sm_lid)));
	if (manager) {
		local_irq_disable();
		hcasim_ud_receive_smp(manager, &smp, lid);
		local_irq_enable();
	}
	rcu_read_unlock();
}

/* A NULL @port leaves the switch's port empty. */
void hcasim_switch_connect(u8 number, struct hcasim_port *port)
{
	lockdep_assert_held(&hcasim_sma_lock);

	rcu_assign_pointer(sw.peers[number], port);
	hcasim_sma_set_state(&sw.ports[number], port ? IB_PORT_INIT : IB_PORT_DOWN);
	sw.info.lifetime_state |= PORT_STATE_CHANGED;
}

void hcasim_switch_init(void)
{
	int number;

	for (number = 0; number < PORTS; number++)
		hcasim_sma_port_init(&sw.ports[number], hcasim_guid(SWITCH_NODE, 0), IB_MTU_4096);
	hcasim_sma_set_state(&sw.ports[0], IB_PORT_ACTIVE);
	sw.info.linear_cap = cpu_to_be16(HCASIM_UNICAST_LIDS);
	sw.info.multicast_cap = cpu_to_be16(multicast_lids);
	memset(sw.unicast, U8_MAX, sizeof(sw.unicast));
}
