// SPDX-License-Identifier: GPL-2.0
/* Pages and skbs. A page is poisoned except where the CPU has been given it. */

#include <sanitizer/asan_interface.h>

#include "rig.h"

#define SKB_PAD		64
#define STALE_BYTE	0xee

struct page_pool {
	u32 order, lent;
};

u8 stack_shortages;
static u32 live_skbs, live_pools;
/* By order. Kept between inputs, since ASan's allocator is slow. */
static struct page *free_pages[3];

struct page_pool *page_pool_create(const struct page_pool_params *params)
{
	struct page_pool *pool = calloc(1, sizeof(*pool));

	CHECK(params->order < ARRAY_SIZE(free_pages));
	pool->order = params->order;
	live_pools++;
	return pool;
}

void page_pool_destroy(struct page_pool *pool)
{
	if (!pool)
		return;
	CHECK(!pool->lent);
	live_pools--;
	free(pool);
}

struct page *page_pool_alloc_pages(struct page_pool *pool, gfp_t gfp)
{
	struct page *page = free_pages[pool->order];
	u32 size = PAGE_SIZE << pool->order;

	if (stack_shortages & RIG_NO_PAGE || (pool->order && stack_shortages & RIG_NO_LARGE_PAGES))
		return NULL;
	if (page) {
		free_pages[pool->order] = page->next_free;
	} else {
		page = malloc(sizeof(*page) + size);
		ASAN_POISON_MEMORY_REGION(page->bytes, size);
	}
	*page = (struct page){ .pool = pool, .size = size };
	pool->lent++;
	return page;
}

void page_pool_put_full_page(struct page_pool *pool, struct page *page, bool direct)
{
	CHECK(pool && page->pool == pool);
	ASAN_POISON_MEMORY_REGION(page->bytes, page->written);
	page->pool = NULL;
	page->next_free = free_pages[pool->order];
	free_pages[pool->order] = page;
	pool->lent--;
}

struct sk_buff *napi_alloc_skb(struct napi_struct *napi, unsigned int len)
{
	struct sk_buff *skb;

	if (stack_shortages & RIG_NO_SKB)
		return NULL;
	skb = calloc(1, sizeof(*skb));
	skb->head = memset(malloc(SKB_PAD + len), STALE_BYTE, SKB_PAD + len);
	skb->data = skb->head + SKB_PAD;
	skb->truesize = SKB_PAD + len;
	live_skbs++;
	return skb;
}

void kfree_skb_reason(struct sk_buff *skb, enum skb_drop_reason reason)
{
	while (skb) {
		struct sk_buff *next = skb->shinfo.frag_list ?: skb->next;

		for (int i = 0; i < skb->shinfo.nr_frags; i++) {
			struct page *page = skb->shinfo.frags[i].page;

			page_pool_put_full_page(page->pool, page, false);
		}
		live_skbs--;
		free(skb->head);
		free(skb);
		skb = next;
	}
}

void __skb_put_data(struct sk_buff *skb, const void *data, unsigned int len)
{
	CHECK(!skb->data_len);
	memcpy(skb->data + skb->len, data, len);
	skb->len += len;
}

void *__skb_push(struct sk_buff *skb, unsigned int len)
{
	skb->len += len;
	skb->data -= len;
	return skb->data;
}

void skb_add_rx_frag(struct sk_buff *skb, int index, struct page *page, int offset, int len,
		     unsigned int truesize)
{
	CHECK(skb->recycle && index == skb->shinfo.nr_frags && index < MAX_SKB_FRAGS);
	CHECK(offset >= 0 && len > 0 && (u32)(offset + len) <= page->written);
	CHECK(truesize == page->size);
	skb->shinfo.frags[skb->shinfo.nr_frags++] = (typeof(*skb->shinfo.frags)){
		page, offset, len
	};
	skb->len += len;
	skb->data_len += len;
	skb->truesize += truesize;
}

/* The driver does not look at the result, so this must never have to refuse. */
bool skb_partial_csum_set(struct sk_buff *skb, u16 start, u16 offset)
{
	CHECK(start + offset + 2U <= skb_headlen(skb));
	skb->partial = true;
	skb->csum_start = skb->data - skb->head + start;
	skb->csum_offset = offset;
	return true;
}

static u8 *flatten(const struct sk_buff *skb, u8 *to, u32 *pinned)
{
	memcpy(to, skb->data, skb_headlen(skb));
	to += skb_headlen(skb);
	for (int i = 0; i < skb->shinfo.nr_frags; i++) {
		const typeof(*skb->shinfo.frags) *frag = &skb->shinfo.frags[i];

		memcpy(to, frag->page->bytes + frag->offset, frag->len);
		to += frag->len;
		*pinned += frag->page->size;
	}
	for (skb = skb->shinfo.frag_list; skb; skb = skb->next)
		to = flatten(skb, to, pinned);
	return to;
}

void napi_gro_receive(struct napi_struct *napi, struct sk_buff *skb)
{
	const struct ibduo_hard_header hard = { .encap.protocol = skb->protocol };
	static u8 bytes[IBDUO_EXPRESS_MAX_PACKET + sizeof(struct hop_jumbo_hdr)];
	u32 pinned = 0;

	CHECK(!outcome.delivered && skb->len && skb->len <= sizeof(bytes));
	CHECK(skb->head + skb->mac_header + sizeof(hard) == skb->data);
	CHECK(!memcmp(skb->data - sizeof(hard), &hard, sizeof(hard)));
	CHECK(flatten(skb, bytes, &pinned) == bytes + skb->len);
	/* Sockets are charged for what a packet holds. */
	CHECK(skb->truesize >= pinned);
	/* The datagram path asks this of the head, where ASan sees a read too far. */
	ibduo_is_resolution(skb->data, skb_headlen(skb), skb->protocol);

	outcome.delivered = true;
	outcome.skb = *skb;
	outcome.bytes = bytes;
	outcome.head_len = skb_headlen(skb);
	outcome.csum_start = skb->head + skb->csum_start - skb->data;
	kfree_skb_reason(skb, 0);
}

void stack_check_empty(void)
{
	CHECK(!live_skbs && !live_pools);
}
