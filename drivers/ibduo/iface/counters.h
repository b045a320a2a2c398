/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_COUNTERS_H
#define _IBDUO_COUNTERS_H

#include <linux/ethtool.h>
#include <net/netdev_queues.h>

extern const struct netdev_stat_ops ibduo_stat_ops;

void ibduo_get_stats64(struct net_device *dev, struct rtnl_link_stats64 *stats);

int ibduo_counters_count(struct net_device *dev);
void ibduo_counters_names(struct net_device *dev, u8 *names);
void ibduo_counters_read(struct net_device *dev, struct ethtool_stats *unused,
			 u64 *values);

#endif /* _IBDUO_COUNTERS_H */
