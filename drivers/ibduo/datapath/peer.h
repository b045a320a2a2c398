/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_PEER_H
#define _IBDUO_PEER_H

#include <ibduo/wire.h>
#include <linux/rhashtable.h>
#include <linux/skbuff.h>

#include "owner.h"
#include "stats.h"
#include "silence.h"

#define IBDUO_MAX_PEERS 65536

struct ibduo_ah;
struct ibduo_datapath;
struct ibduo_dialer;
struct ibduo_lane;
struct ibduo_route;

/* What one queue knows of a peer. Under that queue's transmit lock. */
struct ibduo_peer_queue {
	struct ibduo_lane *connection;
	u32 demand;
	u32 demand_since;
};

/*
 * A link address that packets go to: a remote interface or a group. Transmit
 * creates it, and the owner resolves, connects and removes it.
 */
struct ibduo_peer {
	struct rhash_head hash;
	/* Without flags, which may differ from one packet to the next. */
	struct ibduo_addr addr __aligned(4);

	/* Published by the owner. @ah changes under the datagram ring's lock. */
	struct ibduo_ah *ah;
	u32 mtu;
	u32 lid;
	bool unreachable;
	bool no_connection;
	/* It took connections once and fails to now, so any word is good news. */
	bool missed;

	/* Reported to the owner. */
	bool used;
	bool accepts_rc;
	/* There is evidence that the path is out of date. */
	bool suspect;
	/* It has been heard from, while missed or unreachable. */
	bool returned;
	struct ibduo_watch watch;
	unsigned long wants_connection;
	/* Packets that have no path yet, or that only a connection can carry. */
	struct sk_buff_head waiting;

	/* The owner's. */
	struct ibduo_datapath *dp;
	struct ibduo_task task;
	struct list_head node;
	struct ibduo_route *route;
	struct list_head route_node;
	struct ibduo_dialer *dialer;
	struct rcu_head rcu;

	struct ibduo_peer_queue queues[];
};

struct ibduo_peers {
	struct rhashtable table;
	void (*run)(struct ibduo_task *task);
	spinlock_t lock;		/* @list, which transmit adds to */
	struct list_head list;
	atomic_t waiting_bytes;
};

int ibduo_peers_init(struct ibduo_peers *peers,
		     void (*run)(struct ibduo_task *task));
void ibduo_peers_exit(struct ibduo_peers *peers);

struct ibduo_peer *ibduo_peer_find(struct ibduo_datapath *dp,
				   const struct ibduo_addr *addr);
struct ibduo_peer *ibduo_peer_get(struct ibduo_datapath *dp,
				  const struct ibduo_addr *addr);
struct ibduo_peer *ibduo_peer_first(struct ibduo_datapath *dp);
void ibduo_peer_remove(struct ibduo_peer *peer);

void ibduo_peer_suspect(struct ibduo_peer *peer);
void ibduo_peer_heard(struct ibduo_datapath *dp, const u8 *gid, u32 qpn,
		      u32 lid);

void ibduo_peer_wait(struct ibduo_peer *peer, struct sk_buff *skb);
void ibduo_peer_drop_waiting(struct ibduo_peer *peer, enum ibduo_event why);
void ibduo_peer_set_path(struct ibduo_peer *peer, struct ibduo_ah *ah, u32 mtu);
void ibduo_peer_set_connection(struct ibduo_peer *peer, unsigned int queue,
			       struct ibduo_lane *lane);
void ibduo_peer_set_no_connection(struct ibduo_peer *peer, bool none);

#endif /* _IBDUO_PEER_H */
