// SPDX-License-Identifier: GPL-2.0
/* Routes to multicast groups, and keeping them in step with the stack's list. */

#include "group.h"

#define IBDUO_JOIN_FULL			BIT(0)
#define IBDUO_JOIN_SEND_ONLY_OLD	BIT(2)
#define IBDUO_JOIN_SEND_ONLY		BIT(3)

#define IBDUO_JOIN_MASK (IB_SA_MCMEMBER_REC_MGID | \
			 IB_SA_MCMEMBER_REC_PORT_GID | \
			 IB_SA_MCMEMBER_REC_PKEY | \
			 IB_SA_MCMEMBER_REC_JOIN_STATE)
/* With these, the administrator creates a group that does not exist yet. */
#define IBDUO_CREATE_MASK (IB_SA_MCMEMBER_REC_QKEY | \
			   IB_SA_MCMEMBER_REC_MTU_SELECTOR | \
			   IB_SA_MCMEMBER_REC_MTU | \
			   IB_SA_MCMEMBER_REC_TRAFFIC_CLASS | \
			   IB_SA_MCMEMBER_REC_RATE_SELECTOR | \
			   IB_SA_MCMEMBER_REC_RATE | \
			   IB_SA_MCMEMBER_REC_SL | \
			   IB_SA_MCMEMBER_REC_FLOW_LABEL | \
			   IB_SA_MCMEMBER_REC_HOP_LIMIT)

static int ibduo_group_answered(int status, struct ib_sa_multicast *membership)
{
	ibduo_route_answer(membership->context, status, &membership->rec,
			   sizeof(membership->rec));
	return 0;
}

static u8 ibduo_group_join_state(const struct ibduo_route *route)
{
	if (route->member)
		return IBDUO_JOIN_FULL;
	/* An old manager refuses the first kind. */
	return route->refusals % 2 ? IBDUO_JOIN_SEND_ONLY_OLD :
				     IBDUO_JOIN_SEND_ONLY;
}

static int ibduo_group_ask(struct ibduo_route *route)
{
	ib_sa_comp_mask mask = IBDUO_JOIN_MASK;
	struct ibduo_link *link = route->link;
	struct ib_sa_mcmember_rec wanted = {};
	struct ibduo_port *port = link->port;

	if (route != link->broadcast) {
		wanted = link->broadcast->record.group;
		wanted.mtu_selector = IB_SA_EQ;
		wanted.rate_selector = IB_SA_EQ;
		wanted.mlid = 0;
		mask |= IBDUO_CREATE_MASK;
	}
	wanted.mgid = route->gid;
	wanted.port_gid = link->identity.gid;
	wanted.pkey = cpu_to_be16(link->identity.pkey);
	wanted.join_state = ibduo_group_join_state(route);

	ibduo_count(link->dp.env.events, IBDUO_SA_JOINS);
	route->membership = ib_sa_join_multicast(&port->sa.client, port->ibdev,
						 port->num, &wanted, mask,
						 GFP_KERNEL,
						 ibduo_group_answered, route);
	return PTR_ERR_OR_ZERO(route->membership);
}

static void ibduo_group_withdraw(struct ibduo_route *route)
{
	ib_sa_free_multicast(route->membership);
}

static struct ib_qp *ibduo_group_qp(const struct ibduo_route *route)
{
	return route->link->dp.datagram.endpoint.qp;
}

static void ibduo_group_detach(struct ibduo_route *route)
{
	if (route->attached)
		ib_detach_mcast(ibduo_group_qp(route), &route->gid,
				be16_to_cpu(route->record.group.mlid));
	route->attached = false;
}

static int ibduo_group_attach(struct ibduo_route *route)
{
	struct ibduo_env *env = &route->link->dp.env;
	int err;

	err = ib_attach_mcast(ibduo_group_qp(route), &route->gid,
			      be16_to_cpu(route->record.group.mlid));
	route->attached = !err;
	if (!err)
		return 0;

	ibduo_count(env->events, IBDUO_GROUP_FAILURES);
	if (!route->failures && net_ratelimit())
		netdev_warn(env->dev, "adapter cannot receive group %pI6c: %pe\n",
			    &route->gid, ERR_PTR(err));
	/* Whatever the provider called it, the manager did not refuse. */
	return -ENOSPC;
}

static bool ibduo_group_same(const struct ib_sa_mcmember_rec *a,
			     const struct ib_sa_mcmember_rec *b)
{
	return a->mlid == b->mlid && a->sl == b->sl && a->mtu == b->mtu &&
	       a->rate == b->rate && a->traffic_class == b->traffic_class &&
	       a->flow_label == b->flow_label && a->hop_limit == b->hop_limit;
}

static int ibduo_group_apply(struct ibduo_route *route,
			     const union ibduo_route_record *answer)
{
	struct ib_sa_mcmember_rec group = answer->group;
	struct ibduo_port *port = route->link->port;
	int mtu = rdma_mtu_enum_to_int(port->ibdev, port->num, group.mtu);
	struct rdma_ah_attr attr;
	int err;

	if (mtu < 0 || mtu > ibduo_port_max_mtu(port))
		return -EMSGSIZE;

	if (!route->ah || !ibduo_group_same(&route->record.group, &group)) {
		/* The core shares one record among all of a port's GIDs. */
		group.port_gid = route->link->identity.gid;
		err = ib_init_ah_from_mcmember(port->ibdev, port->num, &group,
					       NULL, IB_GID_TYPE_IB, &attr) ?:
		      ibduo_route_publish(route, &attr, mtu);
		if (err)
			return err;
		ibduo_group_detach(route);
	}
	route->record.group = group;
	return route->member && !route->attached ? ibduo_group_attach(route) : 0;
}

const struct ibduo_route_ops ibduo_group_ops = {
	.kind = "group",
	.ask = ibduo_group_ask,
	.withdraw = ibduo_group_withdraw,
	.apply = ibduo_group_apply,
	.revoke = ibduo_group_detach,
};

/* RFC 4391, section 4: link-local scope, and the signature of IPv4. */
void ibduo_group_broadcast_gid(union ib_gid *gid, u16 pkey)
{
	gid->global.subnet_prefix = cpu_to_be64(0xff12401b00000000ULL);
	gid->global.interface_id = cpu_to_be64(0xffffffff);
	ibduo_mgid_set_pkey(gid->raw, pkey);
}

static struct ibduo_route *ibduo_group_join(struct ibduo_link *link,
					    const union ib_gid *gid)
{
	struct ibduo_route *route = ibduo_route_get(link, gid);

	if (!IS_ERR(route) && !route->member) {
		route->member = true;
		ibduo_route_ask(route);
	}
	return route;
}

int ibduo_group_join_broadcast(struct ibduo_link *link)
{
	struct ibduo_route *route;
	union ib_gid gid;

	ibduo_group_broadcast_gid(&gid, link->identity.pkey);
	route = ibduo_group_join(link, &gid);
	if (IS_ERR(route))
		return PTR_ERR(route);
	link->broadcast = route;
	return 0;
}

/* Copies up to @room groups from the stack's list, and returns their number. */
static unsigned int ibduo_groups_listed(struct ibduo_link *link,
					union ib_gid *gids, unsigned int room)
{
	struct net_device *dev = link->dp.env.dev;
	struct netdev_hw_addr *entry;
	unsigned int count = 0;

	netif_addr_lock_bh(dev);
	netdev_for_each_mc_addr(entry, dev) {
		const struct ibduo_addr *addr = (void *)entry->addr;

		/* A bond that was Ethernet a moment ago leaves other kinds. */
		if (ibduo_addr_qpn(addr) != IBDUO_MULTICAST_QPN ||
		    !ibduo_gid_is_multicast(addr->gid) || count == room)
			continue;
		memcpy(&gids[count], addr->gid, sizeof(*gids));
		ibduo_mgid_set_pkey(gids[count++].raw, link->identity.pkey);
	}
	netif_addr_unlock_bh(dev);
	return count;
}

/* With umcast, a group that somebody else on this port has joined is theirs. */
static bool ibduo_group_is_taken(struct ibduo_link *link, union ib_gid *gid)
{
	struct ib_sa_mcmember_rec record;

	return link->umcast && !ibduo_route_find(link, gid) &&
	       !ib_sa_get_mcmember_rec(link->port->ibdev, link->port->num, gid,
				       &record);
}

static void ibduo_groups_leave_others(struct ibduo_link *link,
				      const union ib_gid *gids,
				      unsigned int count)
{
	struct ibduo_route *route, *next;

	list_for_each_entry(route, &link->routes.groups, node)
		route->listed = route == link->broadcast;
	while (count--) {
		route = ibduo_route_find(link, &gids[count]);
		if (route)
			route->listed = true;
	}
	list_for_each_entry_safe(route, next, &link->routes.groups, node)
		if (route->member && !route->listed)
			ibduo_route_destroy(route);
}

/* Joins the groups that the stack has added, and leaves those it dropped. */
int ibduo_groups_sync(struct ibduo_link *link)
{
	/* If the list grows meanwhile, we are called again. */
	unsigned int i, count = data_race(netdev_mc_count(link->dp.env.dev));
	struct ibduo_route *route;
	union ib_gid *gids;
	int err = 0;

	gids = kvmalloc_array(count, sizeof(*gids), GFP_KERNEL);
	if (!gids)
		return -ENOMEM;
	count = ibduo_groups_listed(link, gids, count);

	ibduo_groups_leave_others(link, gids, count);
	for (i = 0; i < count; i++) {
		if (ibduo_group_is_taken(link, &gids[i]))
			continue;
		route = ibduo_group_join(link, &gids[i]);
		if (IS_ERR(route))
			err = PTR_ERR(route);
	}
	kvfree(gids);
	return err;
}
