/* SPDX-License-Identifier: GPL-2.0 */
/* As much of skbs, page pools and NAPI as receiving takes. rig/stack.c has the rest. */
#ifndef _SHIM_NET_H
#define _SHIM_NET_H

#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ipv6.h>

#define MAX_SKB_FRAGS	17
#define NET_IP_ALIGN	0
#define NETIF_F_RXHASH	1
#define NEXTHDR_HOP	0

enum { PKT_HASH_TYPE_L4 };
enum { PP_FLAG_DMA_MAP = 1, PP_FLAG_DMA_SYNC_DEV = 2 };
enum {
	SKB_GSO_TCPV4 = 1, SKB_GSO_TCPV6 = 2, SKB_GSO_UDP_L4 = 4, SKB_GSO_TCP_ECN = 8,
	SKB_GSO_DODGY = 16,
};

enum skb_drop_reason {
#include <drop-reasons.h>
};

struct net_device {
	u64 features;
	unsigned int real_num_rx_queues;
};

struct napi_struct {
	int (*poll)(struct napi_struct *napi, int budget);
};

struct page_pool_params {
	unsigned int flags, order, pool_size, max_len;
	int nid, dma_dir;
	void *dev;
};

struct page {
	struct page_pool *pool;
	struct page *next_free;
	u32 size;
	/* By the adapter, since the page was last posted. */
	u32 written;
	u8 bytes[] __attribute__((aligned(16)));
};

struct skb_shared_info {
	struct sk_buff *frag_list;
	struct {
		struct page *page;
		u32 offset, len;
	} frags[MAX_SKB_FRAGS];
	unsigned int gso_type;
	u16 gso_size, gso_segs;
	u8 nr_frags;
};

struct sk_buff {
	struct sk_buff *next;
	u8 *head, *data;
	unsigned int len, data_len, truesize;
	__be16 protocol;
	/* Offsets from @head. */
	u16 mac_header, network_header, csum_start;
	u16 csum_offset;
	bool partial, recycle;
	struct skb_shared_info shinfo;
};

struct hop_jumbo_hdr {
	u8 nexthdr, hdrlen, tlv_type, tlv_len;
	__be32 jumbo_payload_len;
};

#define page_address(page)		((void *)(page)->bytes)
#define page_pool_get_dma_addr(page)	((uintptr_t)(page)->bytes)
#define ipv6_addr_hash(address)		((address)->s6_addr32[3])
#define skb_shinfo(skb)			(&(skb)->shinfo)
#define skb_is_gso(skb)			((skb)->shinfo.gso_size)
#define skb_reserve(skb, room)		((skb)->data += (room))
#define skb_mark_for_recycle(skb)	((skb)->recycle = true)
#define skb_set_hash(skb, hash, type)	((void)(skb), (void)(hash), (void)(type))
#define skb_record_rx_queue(...)	((void)0)

static inline unsigned int skb_headlen(const struct sk_buff *skb)
{
	return skb->len - skb->data_len;
}

static inline void skb_set_mac_header(struct sk_buff *skb, int offset)
{
	skb->mac_header = skb->data - skb->head + offset;
}

struct page_pool *page_pool_create(const struct page_pool_params *params);
void page_pool_destroy(struct page_pool *pool);
struct page *page_pool_alloc_pages(struct page_pool *pool, gfp_t gfp);
void page_pool_put_full_page(struct page_pool *pool, struct page *page, bool direct);

struct sk_buff *napi_alloc_skb(struct napi_struct *napi, unsigned int len);
void kfree_skb_reason(struct sk_buff *skb, enum skb_drop_reason reason);
void __skb_put_data(struct sk_buff *skb, const void *data, unsigned int len);
void *__skb_push(struct sk_buff *skb, unsigned int len);
void skb_add_rx_frag(struct sk_buff *skb, int index, struct page *page, int offset, int len,
		     unsigned int truesize);
bool skb_partial_csum_set(struct sk_buff *skb, u16 start, u16 offset);
void napi_gro_receive(struct napi_struct *napi, struct sk_buff *skb);

/* Named by the transmit half of compat.h, and never called. */
int ipv6_has_hopopt_jumbo(const struct sk_buff *skb);
int skb_cow_head(struct sk_buff *skb, unsigned int room);
int skb_network_offset(const struct sk_buff *skb);
struct ipv6hdr *ipv6_hdr(const struct sk_buff *skb);
void *__skb_pull(struct sk_buff *skb, unsigned int len);

#endif
