// SPDX-License-Identifier: GPL-2.0
/* The table of destinations, and the packets that wait for one. */

#include <linux/sizes.h>

#include "datapath.h"
#include "frame.h"
#include "tx.h"

/* For one peer, and for all the peers of an interface. */
#define IBDUO_WAITING_PACKETS	128
#define IBDUO_WAITING_BYTES	SZ_32M

static const struct rhashtable_params ibduo_peer_params = {
	.head_offset = offsetof(struct ibduo_peer, hash),
	.key_offset = offsetof(struct ibduo_peer, addr),
	.key_len = sizeof(struct ibduo_addr),
	.automatic_shrinking = true,
};

/* @run is the task of each peer. */
int ibduo_peers_init(struct ibduo_peers *peers,
		     void (*run)(struct ibduo_task *task))
{
	peers->run = run;
	spin_lock_init(&peers->lock);
	INIT_LIST_HEAD(&peers->list);
	return rhashtable_init(&peers->table, &ibduo_peer_params);
}

void ibduo_peers_exit(struct ibduo_peers *peers)
{
	rhashtable_destroy(&peers->table);
}

static void ibduo_peer_key(struct ibduo_addr *key, struct ibduo_datapath *dp,
			   const struct ibduo_addr *addr)
{
	*key = *addr;
	key->flags = 0;
	/* Senders may not know the partition, or remember an earlier one. */
	if (ibduo_gid_is_multicast(key->gid)) {
		ibduo_addr_set_qpn(key, IBDUO_MULTICAST_QPN);
		ibduo_mgid_set_pkey(key->gid, dp->env.identity->pkey);
	}
}

/* The result lasts while the caller is in an RCU section, or is the owner. */
struct ibduo_peer *ibduo_peer_find(struct ibduo_datapath *dp,
				   const struct ibduo_addr *addr)
{
	struct ibduo_addr key __aligned(4);

	ibduo_peer_key(&key, dp, addr);
	return rhashtable_lookup_fast(&dp->peers.table, &key,
				      ibduo_peer_params);
}

static struct ibduo_peer *ibduo_peer_create(struct ibduo_datapath *dp,
					    const struct ibduo_addr *addr)
{
	struct ibduo_peers *peers = &dp->peers;
	struct ibduo_peer *peer, *rival;

	if (atomic_read(&peers->table.nelems) >= IBDUO_MAX_PEERS)
		return ERR_PTR(-ENOSPC);
	peer = kzalloc(struct_size(peer, queues, dp->max_queues),
		       GFP_ATOMIC | __GFP_NOWARN);
	if (!peer)
		return ERR_PTR(-ENOMEM);

	ibduo_peer_key(&peer->addr, dp, addr);
	peer->dp = dp;
	peer->watch.since = jiffies;
	skb_queue_head_init(&peer->waiting);
	ibduo_task_init(&peer->task, dp->env.link_task->owner, peers->run);

	spin_lock(&peers->lock);
	rival = rhashtable_lookup_get_insert_fast(&peers->table, &peer->hash,
						  ibduo_peer_params);
	if (!rival)
		list_add_tail(&peer->node, &peers->list);
	spin_unlock(&peers->lock);
	if (rival) {
		kfree(peer);
		return rival;
	}
	ibduo_task_wake(&peer->task);
	return peer;
}

/* The result lasts while the caller holds a transmit lock. */
struct ibduo_peer *ibduo_peer_get(struct ibduo_datapath *dp,
				  const struct ibduo_addr *addr)
{
	return ibduo_peer_find(dp, addr) ?: ibduo_peer_create(dp, addr);
}

struct ibduo_peer *ibduo_peer_first(struct ibduo_datapath *dp)
{
	struct ibduo_peer *peer;

	spin_lock_bh(&dp->peers.lock);
	peer = list_first_entry_or_null(&dp->peers.list, typeof(*peer), node);
	spin_unlock_bh(&dp->peers.lock);
	return peer;
}

void ibduo_peer_suspect(struct ibduo_peer *peer)
{
	WRITE_ONCE(peer->suspect, true);
	ibduo_task_wake(&peer->task);
}

/* A peer that restarts, or gets a new LID, causes no event anywhere else. */
void ibduo_peer_heard(struct ibduo_datapath *dp, const u8 *gid, u32 qpn,
		      u32 lid)
{
	struct ibduo_peer *peer;
	struct ibduo_addr addr;

	memcpy(addr.gid, gid, sizeof(addr.gid));
	ibduo_addr_set_qpn(&addr, qpn);

	/* The lock keeps the owner from cancelling the task under us. */
	spin_lock(&dp->peers.lock);
	peer = ibduo_peer_find(dp, &addr);
	if (peer && READ_ONCE(peer->ah) && READ_ONCE(peer->lid) != lid)
		ibduo_peer_suspect(peer);
	if (peer && (READ_ONCE(peer->missed) || READ_ONCE(peer->unreachable))) {
		WRITE_ONCE(peer->returned, true);
		ibduo_task_wake(&peer->task);
	}
	spin_unlock(&dp->peers.lock);
}

/* Takes over @skb. */
void ibduo_peer_wait(struct ibduo_peer *peer, struct sk_buff *skb)
{
	atomic_t *bytes = &peer->dp->peers.waiting_bytes;

	if (skb_queue_len_lockless(&peer->waiting) >= IBDUO_WAITING_PACKETS ||
	    atomic_read(bytes) >= IBDUO_WAITING_BYTES) {
		ibduo_drop(peer->dp->env.events, skb, IBDUO_TX_DROP_WAIT_FULL);
		return;
	}
	ibduo_release_socket(skb);
	ibduo_plan(skb)->truesize = skb->truesize;
	atomic_add(skb->truesize, bytes);
	skb_queue_tail(&peer->waiting, skb);
}

static struct sk_buff *ibduo_peer_dequeue(struct ibduo_peer *peer)
{
	struct sk_buff *skb = skb_dequeue(&peer->waiting);

	if (skb)
		atomic_sub(ibduo_plan(skb)->truesize,
			   &peer->dp->peers.waiting_bytes);
	return skb;
}

void ibduo_peer_drop_waiting(struct ibduo_peer *peer, enum ibduo_event why)
{
	struct sk_buff *skb;

	while ((skb = ibduo_peer_dequeue(peer)))
		ibduo_drop(peer->dp->env.events, skb, why);
}

/* Shuts out transmit, so that no new packet passes those that waited. */
static void ibduo_peer_begin_change(struct ibduo_peer *peer)
{
	ibduo_assert_owner(peer->task.owner);
	netif_tx_lock_bh(peer->dp->env.dev);
}

static void ibduo_peer_end_change(struct ibduo_peer *peer)
{
	struct sk_buff_head waited;
	struct sk_buff *skb;

	__skb_queue_head_init(&waited);
	while ((skb = ibduo_peer_dequeue(peer)))
		__skb_queue_tail(&waited, skb);
	ibduo_tx_again(peer->dp, &waited);
	netif_tx_unlock_bh(peer->dp->env.dev);
}

/* When this returns, no new send names the previous address handle. */
void ibduo_peer_set_path(struct ibduo_peer *peer, struct ibduo_ah *ah, u32 mtu)
{
	spinlock_t *producer_lock = &peer->dp->datagram.producer_lock;

	ibduo_peer_begin_change(peer);
	WRITE_ONCE(peer->mtu, mtu);
	spin_lock(producer_lock);
	/* Pairs with ibduo_tx_route(), which reads the MTU next. */
	smp_store_release(&peer->ah, ah);
	spin_unlock(producer_lock);
	ibduo_peer_end_change(peer);
}

void ibduo_peer_set_connection(struct ibduo_peer *peer, unsigned int queue,
			       struct ibduo_lane *lane)
{
	struct netdev_queue *txq = peer->dp->queues[queue].txq;

	ibduo_peer_begin_change(peer);
	__netif_tx_lock(txq, smp_processor_id());
	peer->queues[queue] = (struct ibduo_peer_queue) { .connection = lane };
	__netif_tx_unlock(txq);
	ibduo_peer_end_change(peer);
}

/* While @none, a packet too large for a datagram reports the smaller MTU. */
void ibduo_peer_set_no_connection(struct ibduo_peer *peer, bool none)
{
	if (peer->no_connection == none)
		return;
	ibduo_peer_begin_change(peer);
	WRITE_ONCE(peer->no_connection, none);
	ibduo_peer_end_change(peer);
}

/* The peer has no connection left. */
void ibduo_peer_remove(struct ibduo_peer *peer)
{
	struct ibduo_datapath *dp = peer->dp;
	struct sk_buff *skb, *next;
	unsigned int i;

	spin_lock_bh(&dp->peers.lock);
	rhashtable_remove_fast(&dp->peers.table, &peer->hash,
			       ibduo_peer_params);
	list_del(&peer->node);
	spin_unlock_bh(&dp->peers.lock);

	/* Passing through each lock also waits for those who found the peer. */
	for (i = 0; i < dp->max_queues; i++) {
		struct ibduo_lane *lane = &dp->queues[i].datagram_lane;

		__netif_tx_lock_bh(lane->queue->txq);
		lane->queue->last_peer = NULL;
		skb_queue_walk_safe(&lane->backlog, skb, next) {
			if (ibduo_plan(skb)->peer != peer)
				continue;
			ibduo_lane_unlink(lane, skb);
			ibduo_drop(dp->env.events, skb, IBDUO_TX_DROP_NO_PATH);
		}
		__netif_tx_unlock_bh(lane->queue->txq);
	}

	ibduo_task_cancel(&peer->task);
	ibduo_peer_drop_waiting(peer, IBDUO_TX_DROP_NO_PATH);
	kfree_rcu(peer, rcu);
}
