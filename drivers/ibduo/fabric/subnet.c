// SPDX-License-Identifier: GPL-2.0
/* The InfiniBand fabric, where a subnet manager says who we are. */

#include <rdma/ib_cache.h>

#include "group.h"
#include "subnet.h"

static enum ibduo_link_state
ibduo_subnet_identify(struct ibduo_link *link, struct ibduo_identity *identity)
{
	struct ibduo_port *port = link->port;
	const struct ib_gid_attr *entry;

	identity->gid = port->gid;
	if (link->wanted_guid)
		identity->gid.global.interface_id = link->wanted_guid;
	identity->pkey = link->wanted_pkey ?: port->default_pkey;
	ibduo_group_broadcast_gid(&identity->broadcast, identity->pkey);

	if (port->attr.state <= IB_PORT_DOWN) {
		/* No event tells of a cable that no manager answers on. */
		if (link->enabled)
			schedule_delayed_work(&port->query, HZ);
		return IBDUO_LINK_PORT_DOWN;
	}
	if (port->attr.state < IB_PORT_ACTIVE)
		return IBDUO_LINK_NO_MANAGER;
	if (identity->pkey == IBDUO_PKEY_FULL_MEMBER ||
	    ib_find_cached_pkey(port->ibdev, port->num, identity->pkey,
				&identity->pkey_index))
		return IBDUO_LINK_NO_PKEY;

	entry = rdma_find_gid_by_port(port->ibdev, &identity->gid,
				      IB_GID_TYPE_IB, port->num, NULL);
	if (IS_ERR(entry))
		return IBDUO_LINK_NO_GID;
	rdma_put_gid_attr(entry);
	return IBDUO_LINK_STARTING;
}

static const char *ibduo_subnet_explain_join(const struct ibduo_link *link)
{
	const struct ibduo_route *group = link->broadcast;
	int mtu = READ_ONCE(group->found_mtu), err = ibduo_route_error(group);
	struct ibduo_port *port = link->port;

	if (err == -ETIMEDOUT || err == -EAGAIN)
		return "the subnet administrator does not answer";
	if (err != -EINVAL && err != -EMSGSIZE)
		return NULL;

	if (err == -EMSGSIZE ||
	    mtu > rdma_mtu_enum_to_int(port->ibdev, port->num,
				       port->attr.active_mtu))
		return "the broadcast group's MTU is above the port's";
	if (mtu == -ENOENT)
		return "the broadcast group does not exist";
	/* A rate counts the line code, which adds up to a tenth. */
	if (mtu && READ_ONCE(group->found_mbps) * 9 / 10 > ibduo_port_mbps(port))
		return "the broadcast group's rate is above the port's";
	return "the subnet administrator refuses to let us join the broadcast group";
}

static const char *ibduo_subnet_explain(const struct ibduo_link *link)
{
	switch (link->state) {
	case IBDUO_LINK_PORT_DOWN:
		return "the port has no physical link";
	case IBDUO_LINK_NO_MANAGER:
		return "no subnet manager has activated the port";
	case IBDUO_LINK_NO_PKEY:
		return "the P_Key is not in the port's table";
	case IBDUO_LINK_NO_GID:
		return "the GUID in the address is not one of the port's";
	case IBDUO_LINK_JOINING:
		return ibduo_subnet_explain_join(link);
	default:
		return NULL;
	}
}

const struct ibduo_fabric ibduo_subnet = {
	.path = &ibduo_query_ops,
	.group = &ibduo_join_ops,
	.identify = ibduo_subnet_identify,
	.explain = ibduo_subnet_explain,
};
