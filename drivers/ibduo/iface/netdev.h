/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_NETDEV_H
#define _IBDUO_NETDEV_H

#include "adapter.h"
#include "announce.h"
#include "fabric/link.h"

/* A net_device's private data. RTNL guards all but the link. */
struct ibduo_iface {
	struct ibduo_link link;
	struct ibduo_adapter_port *aport;
	/* NULL for a parent. On RoCE, the Ethernet device. */
	struct net_device *parent;
	netdevice_tracker parent_tracker;
	/* In datagram mode, the MTU is the lower of this and the group's. */
	unsigned int wanted_mtu;
	struct ibduo_announcer announcer;
	/* The advice on the MTU has been logged. */
	bool mtu_advised;
	/* Made through sysfs, where its P_Key is its name. */
	bool sysfs_child;
};

extern const struct net_device_ops ibduo_netdev_ops;
extern const struct ethtool_ops ibduo_ethtool_ops;
extern const struct attribute_group ibduo_sysfs_group;

unsigned int ibduo_iface_max_queues(void);
void ibduo_iface_setup(struct net_device *dev);
struct net_device *ibduo_iface_alloc(const char *name);
void ibduo_iface_publish(struct ibduo_iface *iface);
int ibduo_iface_set_mode(struct ibduo_iface *iface, bool connected);
void ibduo_iface_set_umcast(struct ibduo_iface *iface, bool umcast);
u16 ibduo_iface_pkey(const struct ibduo_iface *iface);

static inline struct ibduo_iface *ibduo_link_iface(struct ibduo_link *link)
{
	return container_of(link, struct ibduo_iface, link);
}

static inline struct net_device *ibduo_iface_dev(const struct ibduo_iface *iface)
{
	return iface->link.dp.env.dev;
}

static inline struct ibduo_datapath *ibduo_dev_datapath(struct net_device *dev)
{
	struct ibduo_iface *iface = netdev_priv(dev);

	return &iface->link.dp;
}

static inline bool ibduo_iface_is_child(const struct ibduo_iface *iface)
{
	return iface->parent;
}

static inline void ibduo_iface_lock(struct ibduo_iface *iface)
{
	ibduo_owner_lock(&iface->aport->port.owner);
}

static inline void ibduo_iface_unlock(struct ibduo_iface *iface)
{
	ibduo_owner_unlock(&iface->aport->port.owner);
}

#endif /* _IBDUO_NETDEV_H */
