/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_ENV_H
#define _IBDUO_ENV_H

#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>

#include "stats.h"

#define IBDUO_MAX_QUEUES 16U

struct ibduo_task;

struct ibduo_moderation {
	u16 usecs;
	u16 frames;
	bool adaptive;
};

/* Who we are on the fabric. It changes only while the link is off it. */
struct ibduo_identity {
	union ib_gid gid;
	/* The broadcast group, as packets name it. */
	union ib_gid broadcast;
	u16 pkey;
	u16 pkey_index;
	/* The rest is for RoCE, and zero elsewhere. @source is a reference. */
	u16 vlan;
	u16 mtu;
	const struct ib_gid_attr *source;
};

/* What every part of one interface's data path reads, and the owner writes. */
struct ibduo_env {
	struct net_device *dev;
	struct ib_device *ibdev;
	struct ib_pd *pd;
	u32 port_num;
	const struct ibduo_identity *identity;
	struct ibduo_events __percpu *events;
	/* Woken when the datagram QP or any CQ breaks. */
	struct ibduo_task *link_task;

	/* Settings. They change under traffic, so use READ_ONCE(). */
	u32 tx_copybreak;
	u32 rx_copybreak;
	u32 tx_ring;
	u32 rx_ring;
	struct ibduo_moderation tx_moderation;
	struct ibduo_moderation rx_moderation;
	bool coalesce_streams;
	unsigned long stall_timeout;
	u32 qkey;
	u8 express_features;
};

u32 ibduo_env_sent(const struct ibduo_env *env);

#endif /* _IBDUO_ENV_H */
