// SPDX-License-Identifier: GPL-2.0
/* Tells rdma_cm which interface an incoming connection is meant for. */

#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "fabric/link.h"
#include "lookup.h"

struct ibduo_lookup {
	const struct sockaddr *addr;
	struct net_device *found;
};

static bool ibduo_lookup_has_addr(struct net_device *dev,
				  const struct sockaddr *addr)
{
	const struct sockaddr_in6 *in6 = (const void *)addr;
	const struct sockaddr_in *in = (const void *)addr;
	struct in_device *in_dev = __in_dev_get_rcu(dev);

	if (addr->sa_family == AF_INET)
		return in_dev && inet_confirm_addr(dev_net(dev), in_dev, 0,
						   in->sin_addr.s_addr,
						   RT_SCOPE_HOST);
	return IS_ENABLED(CONFIG_IPV6) && addr->sa_family == AF_INET6 &&
	       ipv6_chk_addr(dev_net(dev), &in6->sin6_addr, dev, 1);
}

static int ibduo_lookup_visit(struct net_device *dev,
			      struct netdev_nested_priv *priv)
{
	struct ibduo_lookup *lookup = priv->data;

	if (!ibduo_lookup_has_addr(dev, lookup->addr))
		return 0;
	lookup->found = dev;
	return 1;
}

/* @dev, or a device above it, if one has @addr. */
static struct net_device *ibduo_lookup_by_addr(struct net_device *dev,
					       const struct sockaddr *addr)
{
	struct ibduo_lookup lookup = { .addr = addr };
	struct netdev_nested_priv priv = { .data = &lookup };

	if (!ibduo_lookup_visit(dev, &priv))
		netdev_walk_all_upper_dev_rcu(dev, ibduo_lookup_visit, &priv);
	return lookup.found;
}

/* A bond stands for its members. A VRF does not: it has no GID. */
static struct net_device *ibduo_lookup_master(struct net_device *dev)
{
	struct net_device *master = netdev_master_upper_dev_get_rcu(dev);

	return master && !netif_is_l3_master(master) ? master : dev;
}

static bool ibduo_lookup_matches(const struct net_device *dev, u16 pkey,
				 const union ib_gid *gid)
{
	const struct ibduo_addr *broadcast = (const void *)dev->broadcast;
	const struct ibduo_addr *own = (const void *)dev->dev_addr;

	return ibduo_same_partition(ibduo_mgid_pkey(broadcast->gid), pkey) &&
	       (!gid || !memcmp(gid, own->gid, sizeof(*gid)));
}

/* Children share a GID and may share a P_Key. Then the IP address decides. */
struct net_device *ibduo_lookup_netdev(struct ibduo_port *port, u16 pkey,
				       const union ib_gid *gid,
				       const struct sockaddr *addr)
{
	struct net_device *first = NULL, *by_addr = NULL, *found;
	unsigned int matches = 0;
	struct ibduo_link *link;

	rcu_read_lock();
	list_for_each_entry_rcu(link, &port->links, node) {
		struct net_device *dev = link->dp.env.dev;

		if (!ibduo_lookup_matches(dev, pkey, gid))
			continue;
		if (!matches++)
			first = ibduo_lookup_master(dev);
		if (addr && !by_addr)
			by_addr = ibduo_lookup_by_addr(dev, addr);
	}
	found = matches > 1 && addr ? by_addr : first;
	dev_hold(found);
	rcu_read_unlock();
	return found;
}
