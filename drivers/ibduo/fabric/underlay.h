/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_UNDERLAY_H
#define _IBDUO_UNDERLAY_H

#include <rdma/ib_verbs.h>

/* What IPv6, UDP and RoCE put round a datagram. */
#define IBDUO_ROCE_OVERHEAD 80

/* The Ethernet device below a RoCE link. */
struct ibduo_underlay {
	struct net_device *dev;
	struct list_head subscriptions;
	struct notifier_block neighbour_watch;
};

void ibduo_underlay_init(struct ibduo_underlay *underlay);
void ibduo_underlay_exit(struct ibduo_underlay *underlay);
bool ibduo_underlay_is_on(struct net_device *dev, struct ib_device *ibdev,
			  u32 port_num);
const struct ib_gid_attr *ibduo_underlay_source(struct ibduo_underlay *underlay);
int ibduo_underlay_subscribe(struct ibduo_underlay *underlay,
			     const union ib_gid *gid);
void ibduo_underlay_unsubscribe(struct ibduo_underlay *underlay,
				const union ib_gid *gid);
void ibduo_underlay_sync(struct ibduo_underlay *underlay);

#endif /* _IBDUO_UNDERLAY_H */
