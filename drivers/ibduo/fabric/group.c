// SPDX-License-Identifier: GPL-2.0
/* Routes to multicast groups, and keeping them in step with the stack's list. */

#include "group.h"

int ibduo_group_attach(struct ibduo_link *link, union ib_gid *gid, u16 lid)
{
	int err = ib_attach_mcast(link->dp.datagram.endpoint.qp, gid, lid);

	if (!err)
		return 0;

	ibduo_count(link->dp.env.events, IBDUO_GROUP_FAILURES);
	if (!link->attach_refused && net_ratelimit())
		netdev_warn(link->dp.env.dev, "adapter cannot receive group %pI6c: %pe\n",
			    gid, ERR_PTR(err));
	link->attach_refused = true;
	/* Whatever the provider called it, the manager did not refuse. */
	return -ENOSPC;
}

void ibduo_group_detach(struct ibduo_link *link, union ib_gid *gid, u16 lid)
{
	ib_detach_mcast(link->dp.datagram.endpoint.qp, gid, lid);
	link->attach_refused = false;
}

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

	return link->umcast && link->fabric == &ibduo_subnet &&
	       !ibduo_route_find(link, gid) &&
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
