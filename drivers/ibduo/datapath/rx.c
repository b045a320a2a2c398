// SPDX-License-Identifier: GPL-2.0
/* Makes skbs of received messages, the same way on every transport. */

#include <linux/ip.h>
#include <linux/jhash.h>
#include <linux/random.h>

#include "pool.h"
#include "rx.h"

/* Copied from a long packet whose headers we do not know. */
#define IBDUO_UNKNOWN_HEADERS 64U

void ibduo_rx_init(struct ibduo_rx *rx, struct ibduo_env *env,
		   unsigned int queue,
		   int (*poll)(struct napi_struct *napi, int budget))
{
	rx->queue = queue;
	rx->hash_seed = get_random_u32();
	INIT_LIST_HEAD(&rx->starved);
	u64_stats_init(&rx->traffic.sync);
	ibduo_poller_init(&rx->poller, env, poll, false);
}

int ibduo_rx_finish(struct ibduo_rx *rx, int done, int budget)
{
	struct ibduo_pool *pool, *next;

	if (unlikely(!budget))
		return 0;
	list_for_each_entry_safe(pool, next, &rx->starved, starved)
		ibduo_pool_refill(pool);
	if (READ_ONCE(rx->poller.env->rx_moderation.adaptive)) {
		struct ibduo_traffic_totals totals = {};

		ibduo_traffic_fold(&rx->traffic, &totals);
		ibduo_poller_sample(&rx->poller,
				    ibduo_traffic_sum(totals.packets),
				    ibduo_traffic_sum(totals.bytes));
	}
	return ibduo_poller_finish(&rx->poller, done, budget);
}

static struct sk_buff *ibduo_rx_alloc(struct ibduo_rx *rx, u32 len)
{
	struct sk_buff *skb = napi_alloc_skb(&rx->poller.napi, len);

	/* Even without pages: GRO and TCP merge only skbs that agree on this. */
	if (likely(skb))
		skb_mark_for_recycle(skb);
	return skb;
}

/*
 * Starts a packet with the bytes from @offset up to @len of an opened buffer.
 * The caller has filled in the headers. Counts the drop if it fails.
 */
bool ibduo_rx_start(struct ibduo_rx *rx, struct ibduo_packet *packet,
		    struct ibduo_buffer *buffer, u32 offset, u32 len,
		    __be16 protocol)
{
	/* Undoes the offset that suits Ethernet's header, and makes room for ours. */
	const unsigned int headroom = NET_IP_ALIGN + IBDUO_HARD_LEN;
	struct ibduo_env *env = rx->poller.env;
	u32 copy = len - offset;
	struct sk_buff *skb;

	if (copy > READ_ONCE(env->rx_copybreak))
		copy = packet->headers.payload ?:
		       min(copy, IBDUO_UNKNOWN_HEADERS);

	skb = ibduo_rx_alloc(rx, headroom + copy);
	packet->skb = skb;
	packet->last = skb;
	if (unlikely(!skb)) {
		ibduo_drop(env->events, NULL, IBDUO_RX_DROP_NO_MEMORY);
		return false;
	}

	skb_reserve(skb, headroom);
	skb->protocol = protocol;
	__skb_put_data(skb, page_address(buffer->pages[buffer->first]) + offset,
		       copy);
	if (offset + copy < len)
		ibduo_buffer_give(buffer, &rx->pages, skb, offset + copy, len);
	else
		ibduo_count(env->events, IBDUO_RX_COPIED);
	return true;
}

/* Adds a whole message. If that fails, the packet is dropped and counted. */
bool ibduo_rx_append(struct ibduo_rx *rx, struct ibduo_packet *packet,
		     struct ibduo_buffer *buffer, u32 len)
{
	struct sk_buff *skb = packet->skb, *last = packet->last;
	unsigned int truesize = last->truesize;

	if (skb_shinfo(last)->nr_frags + ibduo_buffer_pieces(buffer, len) >
	    MAX_SKB_FRAGS) {
		last = ibduo_rx_alloc(rx, 0);
		if (unlikely(!last)) {
			ibduo_drop(rx->poller.env->events, skb,
				   IBDUO_RX_DROP_NO_MEMORY);
			packet->skb = NULL;
			return false;
		}
		if (packet->last == skb)
			skb_shinfo(skb)->frag_list = last;
		else
			packet->last->next = last;
		packet->last = last;
		truesize = 0;
	}

	ibduo_buffer_give(buffer, &rx->pages, last, 0, len);
	if (last != skb) {
		skb->len += len;
		skb->data_len += len;
		skb->truesize += last->truesize - truesize;
	}
	return true;
}

/* Makes a packet of a datagram or a standard connected-mode message. */
bool ibduo_rx_frame(struct ibduo_rx *rx, struct ibduo_packet *packet,
		    struct ibduo_buffer *buffer, u32 len)
{
	const struct ibduo_encap *encap;

	if (unlikely(len <= IBDUO_ENCAP_LEN || len > buffer->capacity ||
		     len > IBDUO_ENCAP_LEN + IBDUO_CONNECTED_MTU)) {
		ibduo_drop(rx->poller.env->events, NULL,
			   IBDUO_RX_DROP_MALFORMED);
		return false;
	}
	encap = ibduo_buffer_open(buffer, &rx->pages, len);
	packet->headers = ibduo_parse(encap + 1,
				      buffer->opened - IBDUO_ENCAP_LEN,
				      encap->protocol);
	return ibduo_rx_start(rx, packet, buffer, IBDUO_ENCAP_LEN, len,
			      encap->protocol);
}

/* Verbs give no hash, and the headers are already parsed. */
static void ibduo_rx_hash(struct ibduo_rx *rx, struct sk_buff *skb,
			  unsigned int ports_offset)
{
	const struct ipv6hdr *ip6 = (void *)skb->data;
	const struct iphdr *ip = (void *)skb->data;
	u32 source, dest, ports;

	if (skb->protocol == htons(ETH_P_IP)) {
		source = (__force u32)ip->saddr;
		dest = (__force u32)ip->daddr;
	} else {
		source = ipv6_addr_hash(&ip6->saddr);
		dest = ipv6_addr_hash(&ip6->daddr);
	}
	memcpy(&ports, skb->data + ports_offset, sizeof(ports));
	skb_set_hash(skb, jhash_3words(source, dest, ports, rx->hash_seed),
		     PKT_HASH_TYPE_L4);
}

void ibduo_rx_deliver(struct ibduo_rx *rx, struct ibduo_packet *packet,
		      enum ibduo_transport transport)
{
	struct net_device *dev = rx->poller.env->dev;
	struct sk_buff *skb = packet->skb;
	struct ibduo_hard_header *hard;

	if (packet->headers.protocol == IPPROTO_TCP)
		rx->poller.stream.answerable = true;
	if (packet->headers.protocol && dev->features & NETIF_F_RXHASH)
		ibduo_rx_hash(rx, skb, packet->headers.transport);
	if (unlikely(skb->len > U16_MAX + sizeof(struct ipv6hdr)) &&
	    skb->protocol == htons(ETH_P_IPV6))
		ibduo_jumbo_insert(skb);

	hard = (void *)skb->data - IBDUO_HARD_LEN;
	*hard = (struct ibduo_hard_header) { .encap.protocol = skb->protocol };
	skb_set_mac_header(skb, -(int)IBDUO_HARD_LEN);

	/* A connection outlives its queue for a moment after ethtool -L. */
	if (likely(rx->queue < READ_ONCE(dev->real_num_rx_queues)))
		skb_record_rx_queue(skb, rx->queue);
	ibduo_traffic_add(&rx->traffic, transport, 1, skb->len);
	packet->skb = NULL;
	napi_gro_receive(&rx->poller.napi, skb);
}
