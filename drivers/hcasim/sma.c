// SPDX-License-Identifier: GPL-2.0
/*
 * The subnet management attributes that adapters and the switch have in
 * common. Each handler turns a request's data into the reply's, in place,
 * and returns a MAD status.
 */

#include "sma.h"

#define WIDTH_1X_AND_4X		3
#define SPEED_UP_TO_QDR		7
#define ONE_DATA_VL		1
#define LINK_DOWN_POLLING	2
#define RESPONSE_TIME_CODE	16

DEFINE_SPINLOCK(hcasim_sma_lock);

void hcasim_sma_set_state(struct hcasim_sma_port *port, enum ib_port_state state)
{
	u8 physical = state == IB_PORT_DOWN ? IB_PORT_PHYS_STATE_POLLING :
					      IB_PORT_PHYS_STATE_LINK_UP;

	port->info.portphysstate_linkdown = FIELD_PREP(HCASIM_PI_HIGH, physical) |
					    LINK_DOWN_POLLING;
	WRITE_ONCE(port->info.linkspeed_portstate,
		   FIELD_PREP(HCASIM_PI_HIGH, SPEED_UP_TO_QDR) | state);
}

void hcasim_sma_port_init(struct hcasim_sma_port *port, __be64 guid, enum ib_mtu mtu)
{
	port->guid = guid;
	port->pkeys[0] = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	port->info = (struct ib_port_info){
		.gid_prefix = cpu_to_be64(0xfe80ULL << 48),
		.cap_mask = cpu_to_be32(IB_PORT_SYS_IMAGE_GUID_SUP),
		.link_width_enabled = WIDTH_1X_AND_4X,
		.link_width_supported = WIDTH_1X_AND_4X,
		.link_width_active = IB_WIDTH_4X,
		.linkspeedactive_enabled = FIELD_PREP(HCASIM_PI_HIGH, IB_SPEED_QDR) |
					   SPEED_UP_TO_QDR,
		.neighbormtu_mastersmsl = FIELD_PREP(HCASIM_PI_HIGH, mtu),
		.vlcap_inittype = FIELD_PREP(HCASIM_PI_HIGH, ONE_DATA_VL),
		.inittypereply_mtucap = mtu,
		.operationalvl_pei_peo_fpi_fpo = FIELD_PREP(HCASIM_PI_HIGH, ONE_DATA_VL),
		.guid_cap = 1,
		.resv_resptimevalue = RESPONSE_TIME_CODE,
	};
	hcasim_sma_set_state(port, IB_PORT_DOWN);
}

/* Anything else, such as a trap or a reply, is for a subnet manager. */
bool hcasim_sma_is_request(const struct ib_smp *smp)
{
	return (smp->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
		smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE) &&
	       (smp->method == IB_MGMT_METHOD_GET || smp->method == IB_MGMT_METHOD_SET);
}

static u16 reply_with(struct ib_smp *smp, const void *data, size_t size)
{
	memcpy_and_pad(smp->data, sizeof(smp->data), data, size, 0);
	return IB_MGMT_MAD_STATUS_SUCCESS;
}

static u16 read_only(struct ib_smp *smp, const void *data, size_t size)
{
	if (smp->method == IB_MGMT_METHOD_SET)
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	return reply_with(smp, data, size);
}

/* Reads or writes one block of a table that is kept as it is on the wire. */
u16 hcasim_sma_table(struct ib_smp *smp, void *table, size_t size, u32 block)
{
	if (block >= size / sizeof(smp->data))
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;

	table += block * sizeof(smp->data);
	if (smp->method == IB_MGMT_METHOD_SET)
		memcpy(table, smp->data, sizeof(smp->data));
	return reply_with(smp, table, sizeof(smp->data));
}

static u16 node_info(struct ib_smp *smp, const struct hcasim_sma_node *node,
		     const struct hcasim_sma_port *port)
{
	struct ib_node_info info = {
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.node_type = node->type,
		.num_ports = node->ports,
		.sys_guid = node->guid,
		.node_guid = node->guid,
		.port_guid = port->guid,
		.partition_cap = cpu_to_be16(HCASIM_PKEYS),
		.local_port_num = node->ingress,
	};

	memcpy(info.vendor_id, &node->guid, sizeof(info.vendor_id));
	return read_only(smp, &info, sizeof(info));
}

static bool change_state(struct hcasim_sma_port *port, enum ib_port_state wanted)
{
	enum ib_port_state state = hcasim_sma_state(port);

	if (wanted == IB_PORT_NOP || wanted == state)
		return true;
	if (state == IB_PORT_DOWN || wanted > IB_PORT_ACTIVE)
		return false;

	/* A link that is told to go down trains again at once. */
	if (wanted == IB_PORT_DOWN)
		wanted = IB_PORT_INIT;
	else if (wanted != state + 1)
		return false;
	hcasim_sma_set_state(port, wanted);
	return true;
}

static bool set_port_info(struct hcasim_sma_port *port, const struct ib_port_info *wanted)
{
	u8 mtu = FIELD_GET(HCASIM_PI_HIGH, wanted->neighbormtu_mastersmsl);
	struct ib_port_info *info = &port->info;

	info->gid_prefix = wanted->gid_prefix;
	WRITE_ONCE(info->lid, wanted->lid);
	info->sm_lid = wanted->sm_lid;
	info->mkey_lease_period = wanted->mkey_lease_period;
	info->vlstallcnt_hoqlife = wanted->vlstallcnt_hoqlife;
	info->localphyerrors_overrunerrors = wanted->localphyerrors_overrunerrors;
	info->clientrereg_resv_subnetto = wanted->clientrereg_resv_subnetto & HCASIM_PI_TIMEOUT;
	if (mtu >= IB_MTU_256 && mtu <= info->inittypereply_mtucap)
		WRITE_ONCE(info->neighbormtu_mastersmsl, wanted->neighbormtu_mastersmsl);
	return change_state(port, FIELD_GET(HCASIM_PI_LOW, wanted->linkspeed_portstate));
}

static u16 port_info(struct ib_smp *smp, const struct hcasim_sma_node *node,
		     struct hcasim_sma_port *port)
{
	struct ib_port_info *data = (struct ib_port_info *)smp->data;
	bool valid = smp->method == IB_MGMT_METHOD_GET || set_port_info(port, data);

	reply_with(smp, &port->info, sizeof(port->info));
	data->local_port_num = node->ingress;
	return valid ? IB_MGMT_MAD_STATUS_SUCCESS : IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
}

/* @port is the one that the attribute is about. */
u16 hcasim_sma_attribute(struct ib_smp *smp, const struct hcasim_sma_node *node,
			 struct hcasim_sma_port *port)
{
	lockdep_assert_held(&hcasim_sma_lock);

	switch (smp->attr_id) {
	case IB_SMP_ATTR_NODE_DESC:
		return read_only(smp, node->description,
				 strnlen(node->description, sizeof(smp->data)));
	case IB_SMP_ATTR_NODE_INFO:
		return node_info(smp, node, port);
	case IB_SMP_ATTR_GUID_INFO:
		return read_only(smp, &port->guid, sizeof(port->guid));
	case IB_SMP_ATTR_PORT_INFO:
		return port_info(smp, node, port);
	case IB_SMP_ATTR_PKEY_TABLE:
		return hcasim_sma_table(smp, port->pkeys, sizeof(port->pkeys),
					lower_16_bits(be32_to_cpu(smp->attr_mod)));
	default:
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	}
}

void hcasim_sma_reply(struct ib_smp *smp, u16 status)
{
	smp->method = IB_MGMT_METHOD_GET_RESP;
	smp->status = cpu_to_be16(status);
	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		smp->status |= IB_SMP_DIRECTION;
}
