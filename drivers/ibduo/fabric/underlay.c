// SPDX-License-Identifier: GPL-2.0
/* What a RoCE link takes from its Ethernet device: address, groups and MACs. */

#include <linux/etherdevice.h>
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/netevent.h>
#include <rdma/ib_cache.h>

#include "group.h"

/* The end of duplicate address detection causes no event. */
#define IBDUO_TENTATIVE_POLL (HZ / 8)

/* An IP group that carries some of ours. Over IPv4, several may share one. */
struct ibduo_subscription {
	struct list_head node;
	union {
		union ib_gid gid;
		struct in6_addr addr;
	};
	unsigned int users;
	/* The Ethernet device is a member. That changes only under RTNL. */
	bool joined;
};

/* Hosts hear each other within one IP family, so all choose by this order. */
enum ibduo_source_rank {
	IBDUO_SOURCE_UNFIT,
	IBDUO_SOURCE_LINK_LOCAL,
	IBDUO_SOURCE_IPV6,
	IBDUO_SOURCE_IPV4,
};

static struct ibduo_link *ibduo_underlay_link(struct ibduo_underlay *underlay)
{
	return container_of(underlay, struct ibduo_link, underlay);
}

/* Returns the next RoCE v2 GID of @dev from *@index on, with a reference. */
static const struct ib_gid_attr *ibduo_underlay_next_gid(struct net_device *dev,
							 struct ib_device *ibdev,
							 u32 port_num, int *index)
{
	while (*index < ibdev->port_data[port_num].immutable.gid_tbl_len) {
		const struct ib_gid_attr *entry;
		bool found;

		entry = rdma_get_gid_attr(ibdev, port_num, (*index)++);
		if (IS_ERR(entry))
			continue;

		rcu_read_lock();
		found = entry->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP &&
			rdma_read_gid_attr_ndev_rcu(entry) == dev;
		rcu_read_unlock();
		if (found)
			return entry;
		rdma_put_gid_attr(entry);
	}
	return NULL;
}

/* A port's own device always has a GID. A VLAN has none without an address. */
bool ibduo_underlay_is_on(struct net_device *dev, struct ib_device *ibdev,
			  u32 port_num)
{
	const struct ib_gid_attr *entry;
	int index = 0;

	entry = ibduo_underlay_next_gid(rdma_vlan_dev_real_dev(dev) ?: dev,
					ibdev, port_num, &index);
	if (entry)
		rdma_put_gid_attr(entry);
	return entry;
}

static enum ibduo_source_rank ibduo_underlay_rank(struct ibduo_link *link,
						  const union ib_gid *gid)
{
	const struct in6_addr *addr = (const struct in6_addr *)gid;
	struct net_device *dev = link->underlay.dev;

	if (ipv6_addr_v4mapped(addr))
		return IBDUO_SOURCE_IPV4;

	/* The table has a GID made of the MAC, even if no address matches it. */
	if (!IS_REACHABLE(CONFIG_IPV6) ||
	    !ipv6_chk_addr_and_flags(dev_net(dev), addr, dev, false, true,
				     IFA_F_DADFAILED))
		return IBDUO_SOURCE_UNFIT;
	if (!ipv6_chk_addr(dev_net(dev), addr, dev, true)) {
		ibduo_task_wake_at(&link->task, jiffies + IBDUO_TENTATIVE_POLL);
		return IBDUO_SOURCE_UNFIT;
	}
	return ipv6_addr_type(addr) & IPV6_ADDR_LINKLOCAL ?
	       IBDUO_SOURCE_LINK_LOCAL : IBDUO_SOURCE_IPV6;
}

/* Returns the GID to send from, with a reference. Among equals, ours stays. */
const struct ib_gid_attr *ibduo_underlay_source(struct ibduo_underlay *underlay)
{
	struct ibduo_link *link = ibduo_underlay_link(underlay);
	enum ibduo_source_rank rank, best_rank = IBDUO_SOURCE_UNFIT;
	const struct ib_gid_attr *entry, *best = NULL;
	int index = 0;

	while ((entry = ibduo_underlay_next_gid(underlay->dev, link->port->ibdev,
						link->port->num, &index))) {
		rank = ibduo_underlay_rank(link, &entry->gid);
		if (rank > best_rank || (best && rank == best_rank &&
					 entry == link->identity.source)) {
			best_rank = rank;
			swap(best, entry);
		}
		if (entry)
			rdma_put_gid_attr(entry);
	}
	return best;
}

static struct ibduo_subscription *
ibduo_underlay_find(struct ibduo_underlay *underlay, const union ib_gid *gid)
{
	struct ibduo_subscription *subscription;

	list_for_each_entry(subscription, &underlay->subscriptions, node)
		if (!memcmp(&subscription->gid, gid, sizeof(*gid)))
			return subscription;
	return NULL;
}

/* Packets arrive once ibduo_underlay_sync() has run too. */
int ibduo_underlay_subscribe(struct ibduo_underlay *underlay,
			     const union ib_gid *gid)
{
	struct ibduo_link *link = ibduo_underlay_link(underlay);
	struct ibduo_subscription *subscription;
	int err = 0;

	subscription = ibduo_underlay_find(underlay, gid);
	if (!subscription) {
		subscription = kzalloc(sizeof(*subscription), GFP_KERNEL);
		if (!subscription)
			return -ENOMEM;
		subscription->gid = *gid;
		list_add(&subscription->node, &underlay->subscriptions);
	}

	if (!subscription->users)
		err = ibduo_group_attach(link, &subscription->gid, 0);
	subscription->users += !err;
	schedule_work(link->port->publish);
	return err;
}

void ibduo_underlay_unsubscribe(struct ibduo_underlay *underlay,
				const union ib_gid *gid)
{
	struct ibduo_link *link = ibduo_underlay_link(underlay);
	struct ibduo_subscription *subscription;

	subscription = ibduo_underlay_find(underlay, gid);
	if (--subscription->users)
		return;

	ibduo_group_detach(link, &subscription->gid, 0);
	schedule_work(link->port->publish);
}

/* Returns false if the device cannot be changed, having lost that IP family. */
static bool ibduo_underlay_set_member(struct net_device *dev,
				      const struct in6_addr *group, bool member)
{
	struct in_device *in_dev = __in_dev_get_rtnl(dev);

	if (!ipv6_addr_v4mapped(group))
		return IS_REACHABLE(CONFIG_IPV6) &&
		       !(member ? ipv6_dev_mc_inc(dev, group) :
				  ipv6_dev_mc_dec(dev, group));

	if (in_dev && member)
		ip_mc_inc_group(in_dev, group->s6_addr32[3]);
	else if (in_dev)
		ip_mc_dec_group(in_dev, group->s6_addr32[3]);
	return in_dev;
}

/* Attaching a QP tells neither the switches nor the device's own filter. */
void ibduo_underlay_sync(struct ibduo_underlay *underlay)
{
	struct ibduo_subscription *subscription, *next;

	ASSERT_RTNL();
	ibduo_assert_owner(&ibduo_underlay_link(underlay)->port->owner);

	list_for_each_entry_safe(subscription, next, &underlay->subscriptions,
				 node) {
		bool wanted = subscription->users;

		if (wanted != subscription->joined &&
		    ibduo_underlay_set_member(underlay->dev,
					      &subscription->addr, wanted))
			subscription->joined = wanted;
		if (!wanted) {
			list_del(&subscription->node);
			kfree(subscription);
		}
	}
}

/* An address handle holds a MAC, so it has to follow the neighbour table. */
static int ibduo_underlay_neighbour_event(struct notifier_block *block,
					  unsigned long event, void *data)
{
	struct ibduo_link *link = container_of(block, typeof(*link),
					       underlay.neighbour_watch);
	struct neighbour *neighbour = data;
	struct ibduo_route *route;
	struct in6_addr addr;
	u8 mac[ETH_ALEN];

	if (event != NETEVENT_NEIGH_UPDATE ||
	    neighbour->dev != link->underlay.dev ||
	    !(READ_ONCE(neighbour->nud_state) & NUD_VALID))
		return NOTIFY_DONE;

	if (neighbour->tbl->family == AF_INET)
		ipv6_addr_set_v4mapped(*(__be32 *)neighbour->primary_key, &addr);
	else
		memcpy(&addr, neighbour->primary_key, sizeof(addr));
	neigh_ha_snapshot(mac, neighbour, neighbour->dev);

	/* Notifiers run under RCU. */
	route = ibduo_route_find(link, (union ib_gid *)&addr);
	if (!route || ibduo_route_is_group(route))
		return NOTIFY_DONE;

	/* A torn MAC costs one needless refresh. */
	if (data_race(route->ah &&
		      memcmp(route->record.path.roce.dmac, mac, sizeof(mac)))) {
		WRITE_ONCE(link->paths_changed, 1);
		ibduo_task_wake(&link->task);
	}
	return NOTIFY_DONE;
}

void ibduo_underlay_init(struct ibduo_underlay *underlay)
{
	INIT_LIST_HEAD(&underlay->subscriptions);
	underlay->neighbour_watch.notifier_call = ibduo_underlay_neighbour_event;
	register_netevent_notifier(&underlay->neighbour_watch);
}

/* The link is in no group. */
void ibduo_underlay_exit(struct ibduo_underlay *underlay)
{
	unregister_netevent_notifier(&underlay->neighbour_watch);
	ibduo_underlay_sync(underlay);
}
