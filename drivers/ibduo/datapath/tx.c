// SPDX-License-Identifier: GPL-2.0
/* Chooses a queue for each flow, and a transport for each packet. */

#include <linux/sizes.h>

#include "datapath.h"
#include "frame.h"
#include "tx.h"

/* An express connection is worth 64 KiB, or 32 packets, within a second. */
#define IBDUO_DEMAND_THRESHOLD	SZ_64K
#define IBDUO_DEMAND_PER_PACKET	SZ_2K

/* A flow's entry is the time that it was last seen, with these low bits. */
#define IBDUO_FLOW_QUEUE	(IBDUO_MAX_QUEUES - 1)
#define IBDUO_FLOW_VALID	IBDUO_MAX_QUEUES
#define IBDUO_FLOW_TIME		(~(IBDUO_FLOW_VALID | IBDUO_FLOW_QUEUE))

/*
 * New flows take the queues in turn, since a bare hash puts four flows on
 * fewer than three of four queues one time in three. A flow keeps its queue
 * until it has been silent for some seconds, whichever CPU sends it.
 */
u16 ibduo_tx_select_queue(struct ibduo_datapath *dp, struct sk_buff *skb)
{
	unsigned int queues = READ_ONCE(dp->env.dev->real_num_tx_queues);
	u32 hash = skb_get_hash(skb);
	u32 *slot, flow, age, queue;

	if (!skb->l4_hash)
		return reciprocal_scale(hash, queues);

	slot = &dp->flows[hash % ARRAY_SIZE(dp->flows)];
	flow = READ_ONCE(*slot);
	age = (u32)jiffies - (flow & IBDUO_FLOW_TIME);
	queue = flow & IBDUO_FLOW_QUEUE;
	if (unlikely(!flow || age > 4 * HZ || queue >= queues))
		queue = (unsigned int)atomic_inc_return(&dp->next_queue) % queues;
	else if (likely(age < HZ))
		return queue;

	WRITE_ONCE(*slot, (jiffies & IBDUO_FLOW_TIME) | IBDUO_FLOW_VALID | queue);
	return queue;
}

/* Address resolution has to work while a connection does not. */
static bool ibduo_tx_is_resolution(const struct sk_buff *skb)
{
	return ibduo_is_resolution(skb->data + IBDUO_HARD_LEN,
				   skb_headlen(skb) - IBDUO_HARD_LEN,
				   ibduo_hard_header(skb)->encap.protocol);
}

/* ICMP needs no order, so it need not wait behind a connection's bulk data. */
static bool ibduo_tx_may_pass(const struct ibduo_queue *queue,
			      const struct ibduo_peer *peer,
			      const struct sk_buff *skb)
{
	return ibduo_is_icmp(skb->data + IBDUO_HARD_LEN,
			     skb_headlen(skb) - IBDUO_HARD_LEN,
			     ibduo_hard_header(skb)->encap.protocol) &&
	       queue->charged_bytes - READ_ONCE(queue->reported_bytes) >=
	       IBDUO_SIGNAL_BYTES && READ_ONCE(peer->ah) &&
	       skb->len - IBDUO_HARD_LEN <= READ_ONCE(peer->mtu);
}

/* Soft-RoCE routes its packets like any others, so ours could come back. */
static bool ibduo_tx_is_own_frame(const struct ibduo_identity *own,
				  const struct sk_buff *skb)
{
	__be16 protocol = ibduo_hard_header(skb)->encap.protocol;
	const void *packet = skb->data + IBDUO_HARD_LEN;
	const struct ipv6hdr *ip6 = packet;
	const struct iphdr *ip = packet;
	struct ibduo_headers headers;
	const struct udphdr *udp;
	struct in6_addr source;

	headers = ibduo_parse(packet, skb_headlen(skb) - IBDUO_HARD_LEN,
			      protocol);
	udp = packet + headers.transport;
	if (headers.protocol != IPPROTO_UDP ||
	    udp->dest != htons(ROCE_V2_UDP_DPORT))
		return false;

	if (protocol == htons(ETH_P_IP))
		ipv6_addr_set_v4mapped(ip->saddr, &source);
	else
		source = ip6->saddr;
	return !memcmp(&source, &own->gid, sizeof(source));
}

static bool ibduo_tx_fits_mtu(const struct sk_buff *skb, u32 mtu)
{
	if (skb_is_gso(skb))
		return skb_gso_validate_network_len(skb, mtu);
	return skb->len - IBDUO_HARD_LEN <= mtu;
}

/* Asks the owner for a connection, once there is traffic enough for one. */
static void ibduo_tx_demand(struct ibduo_peer *peer, unsigned int index,
			    const struct sk_buff *skb, bool at_once)
{
	struct ibduo_peer_queue *state = &peer->queues[index];

	if (test_bit(index, &peer->wants_connection))
		return;
	if ((u32)jiffies - state->demand_since > HZ) {
		state->demand_since = jiffies;
		state->demand = 0;
	}
	state->demand += max_t(u32, skb->len, IBDUO_DEMAND_PER_PACKET);
	if (at_once || state->demand >= IBDUO_DEMAND_THRESHOLD) {
		set_bit(index, &peer->wants_connection);
		ibduo_task_wake(&peer->task);
	}
}

static void ibduo_tx_submit(struct ibduo_lane *lane, struct ibduo_peer *peer,
			    struct sk_buff *skb, u32 mtu)
{
	if (likely(ibduo_tx_fits_mtu(skb, mtu)))
		ibduo_frame_submit(lane, peer, skb);
	else
		ibduo_pmtu_report(&peer->dp->pmtu, skb, mtu);
}

static struct ibduo_peer *ibduo_tx_peer(struct ibduo_datapath *dp,
					struct ibduo_queue *queue,
					const struct ibduo_addr *dest)
{
	struct ibduo_peer *peer = queue->last_peer;

	if (peer && ibduo_addr_qpn(dest) == ibduo_addr_qpn(&peer->addr) &&
	    !memcmp(dest->gid, peer->addr.gid, sizeof(dest->gid)))
		return peer;

	peer = ibduo_peer_get(dp, dest);
	if (!IS_ERR(peer))
		queue->last_peer = peer;
	return peer;
}

/* Takes over @skb, and chooses its transport. */
static void ibduo_tx_route(struct ibduo_datapath *dp, struct ibduo_queue *queue,
			   struct sk_buff *skb)
{
	const struct ibduo_addr *dest = &ibduo_hard_header(skb)->dest;
	enum ibduo_dial_policy policy = READ_ONCE(dp->dial_policy);
	struct ibduo_lane *connection;
	struct ibduo_peer *peer;
	bool may_connect;

	if (unlikely(!READ_ONCE(dp->sending))) {
		ibduo_drop(dp->env.events, skb, IBDUO_TX_DROP_NO_LINK);
		return;
	}
	if (dp->env.identity->source &&
	    unlikely(ibduo_tx_is_own_frame(dp->env.identity, skb))) {
		net_warn_ratelimited("%s: a peer's underlay address is routed through this interface\n",
				     dp->env.dev->name);
		ibduo_drop(dp->env.events, skb, IBDUO_TX_DROP_LOOP);
		return;
	}

	peer = ibduo_tx_peer(dp, queue, dest);
	if (IS_ERR(peer)) {
		ibduo_drop(dp->env.events, skb, PTR_ERR(peer) == -ENOSPC ?
			   IBDUO_TX_DROP_PEER_LIMIT : IBDUO_TX_DROP_NO_MEMORY);
		return;
	}
	may_connect = dest->flags & IBDUO_ADDR_ACCEPTS_RC;
	if (unlikely(!READ_ONCE(peer->used))) {
		WRITE_ONCE(peer->used, true);
		WRITE_ONCE(peer->accepts_rc, may_connect);
	}

	connection = peer->queues[queue->index].connection;
	if (ibduo_gid_is_multicast(dest->gid)) {
		may_connect = false;
	} else if (unlikely(ibduo_tx_is_resolution(skb))) {
		may_connect = false;
		ibduo_silence_check(peer, skb, true);
	} else if (!connection) {
		ibduo_silence_check(peer, skb, false);
	} else if (unlikely(ibduo_tx_may_pass(queue, peer, skb))) {
		may_connect = false;
	}

	if (may_connect && connection) {
		ibduo_tx_submit(connection, peer, skb, connection->mtu);
		return;
	}

	/* Pairs with ibduo_peer_set_path(). */
	if (unlikely(!smp_load_acquire(&peer->ah))) {
		if (READ_ONCE(peer->unreachable)) {
			ibduo_drop(dp->env.events, skb, IBDUO_TX_DROP_NO_PATH);
			return;
		}
		ibduo_peer_wait(peer, skb);
		ibduo_task_wake(&peer->task);
		return;
	}

	if (may_connect && policy != IBDUO_DIAL_NEVER &&
	    !READ_ONCE(peer->no_connection)) {
		bool too_big = !ibduo_tx_fits_mtu(skb, READ_ONCE(peer->mtu));

		ibduo_tx_demand(peer, queue->index, skb,
				too_big || policy == IBDUO_DIAL_AT_ONCE);
		if (too_big) {
			ibduo_peer_wait(peer, skb);
			return;
		}
	}
	ibduo_tx_submit(&queue->datagram_lane, peer, skb, READ_ONCE(peer->mtu));
}

void ibduo_tx(struct ibduo_datapath *dp, struct sk_buff *skb)
{
	struct ibduo_queue *queue = &dp->queues[skb_get_queue_mapping(skb)];

	if (unlikely(skb->len <= IBDUO_HARD_LEN ||
		     !pskb_may_pull(skb, IBDUO_HARD_LEN)))
		ibduo_drop(dp->env.events, skb, IBDUO_TX_DROP_MALFORMED);
	else if (unlikely(ibduo_jumbo_strip(skb)))
		ibduo_drop(dp->env.events, skb, IBDUO_TX_DROP_NO_MEMORY);
	else
		ibduo_tx_route(dp, queue, skb);

	if (!netdev_xmit_more())
		ibduo_queue_flush(queue);
}

/* Routes packets that were never posted. Bottom halves are off. */
void ibduo_tx_again(struct ibduo_datapath *dp, struct sk_buff_head *list)
{
	struct sk_buff *skb;

	while ((skb = skb_peek(list))) {
		u16 index = skb_get_queue_mapping(skb);
		struct ibduo_queue *queue = &dp->queues[index];

		__netif_tx_lock(queue->txq, smp_processor_id());
		do {
			__skb_unlink(skb, list);
			ibduo_tx_route(dp, queue, skb);
			skb = skb_peek(list);
		} while (skb && skb_get_queue_mapping(skb) == index);
		ibduo_queue_flush(queue);
		__netif_tx_unlock(queue->txq);
	}
}
