/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between supported kernels. Kbuild includes it everywhere. */
#ifndef _IBDUO_COMPAT_H
#define _IBDUO_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/netdevice.h>
#include <net/ipv6.h>
#include <net/netdev_queues.h>

#include "probes.h"

#ifdef IBDUO_HAVE_NET_GSO_H
#include <net/gso.h>
#endif

#ifdef IBDUO_HAVE_PAGE_POOL_NETDEV
#include <net/page_pool/helpers.h>
#else
#include <net/page_pool.h>
#endif

static inline void ibduo_page_pool_set_napi(struct page_pool_params *params,
					    struct napi_struct *napi)
{
#ifdef IBDUO_HAVE_PAGE_POOL_NETDEV
	params->napi = napi;
	params->netdev = napi->dev;
#endif
}

#ifdef IBDUO_HAVE_BIG_TCP_IPV4
#define IBDUO_BIG_TCP_IPV4 true
#else
#define IBDUO_BIG_TCP_IPV4 false
#endif

static inline void ibduo_set_queue_napis(unsigned int index,
					 struct napi_struct *rx,
					 struct napi_struct *tx)
{
#ifdef IBDUO_HAVE_QUEUE_NAPI
	netif_queue_set_napi(rx->dev, index, NETDEV_QUEUE_TYPE_RX, rx);
	netif_queue_set_napi(tx->dev, index, NETDEV_QUEUE_TYPE_TX, tx);
#endif
}

#ifndef IBDUO_HAVE_QUEUE_STATS
struct netdev_queue_stats_rx {
	u64 bytes, packets, alloc_fail;
};

struct netdev_queue_stats_tx {
	u64 bytes, packets;
};

struct netdev_stat_ops {
	void (*get_queue_stats_rx)(struct net_device *dev, int queue,
				   struct netdev_queue_stats_rx *rx);
	void (*get_queue_stats_tx)(struct net_device *dev, int queue,
				   struct netdev_queue_stats_tx *tx);
	void (*get_base_stats)(struct net_device *dev,
			       struct netdev_queue_stats_rx *rx,
			       struct netdev_queue_stats_tx *tx);
};
#endif

static inline void ibduo_set_stat_ops(struct net_device *dev,
				      const struct netdev_stat_ops *ops)
{
#ifdef IBDUO_HAVE_QUEUE_STATS
	dev->stat_ops = ops;
#endif
}

#ifdef IBDUO_HAVE_SA_UNSIGNED_PATH_COUNT
#define ibduo_path_count_t unsigned int
#else
#define ibduo_path_count_t int
#endif

/* The last parameters of a devlink parameter's set(). */
#ifdef IBDUO_HAVE_DEVLINK_SET_EXTACK
#define IBDUO_DEVLINK_SET_CTX \
	struct devlink_param_gset_ctx *ctx, struct netlink_ext_ack *extack
#else
#define IBDUO_DEVLINK_SET_CTX struct devlink_param_gset_ctx *ctx
#endif

/*
 * Older stacks give an IPv6 packet above 64 KiB a jumbo payload option, and
 * newer ones only a zero length. The wire always has the newer form.
 */
#ifdef IBDUO_HAVE_JUMBO_OPTION
#define IBDUO_JUMBO_LEN sizeof(struct hop_jumbo_hdr)

/* skb->data is at the link header. */
static inline int ibduo_jumbo_strip(struct sk_buff *skb)
{
	int nexthdr = ipv6_has_hopopt_jumbo(skb);

	if (likely(!nexthdr || !skb_is_gso(skb)))
		return 0;
	if (skb_cow_head(skb, 0))
		return -ENOMEM;

	ipv6_hdr(skb)->nexthdr = nexthdr;
	memmove(skb->data + IBDUO_JUMBO_LEN, skb->data,
		skb_network_offset(skb) + sizeof(struct ipv6hdr));
	__skb_pull(skb, IBDUO_JUMBO_LEN);
	skb->mac_header += IBDUO_JUMBO_LEN;
	skb->network_header += IBDUO_JUMBO_LEN;
	return 0;
}

/* skb->data is at the IPv6 header, in a private head with room before it. */
static inline void ibduo_jumbo_insert(struct sk_buff *skb)
{
	struct ipv6hdr *ip6 = __skb_push(skb, IBDUO_JUMBO_LEN);

	memmove(ip6, skb->data + IBDUO_JUMBO_LEN, sizeof(*ip6));
	*(struct hop_jumbo_hdr *)(ip6 + 1) = (struct hop_jumbo_hdr) {
		.nexthdr = ip6->nexthdr,
		.tlv_type = IPV6_TLV_JUMBO,
		.tlv_len = sizeof(__be32),
		.jumbo_payload_len = htonl(skb->len - sizeof(*ip6)),
	};
	ip6->nexthdr = NEXTHDR_HOP;
}
#else
static inline int ibduo_jumbo_strip(struct sk_buff *skb)
{
	return 0;
}

static inline void ibduo_jumbo_insert(struct sk_buff *skb)
{
}
#endif

#endif /* _IBDUO_COMPAT_H */
