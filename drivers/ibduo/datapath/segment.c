// SPDX-License-Identifier: GPL-2.0
/*
 * Headers for the segments of a GSO packet, made without an skb for each.
 * tso_build_hdr() will not do: it sums nothing and repeats CWR.
 */

#include <linux/tcp.h>
#include <linux/udp.h>
#include <net/checksum.h>
#include <net/ip.h>

#include "frame.h"
#include "segment.h"

static void ibduo_segment_fix_ip(void *packet, const struct ibduo_plan *plan,
				 u32 index, u32 len)
{
	u32 total = plan->headers.payload + len;
	struct ipv6hdr *ip6 = packet;
	struct iphdr *ip = packet;

	if (plan->state.protocol == htons(ETH_P_IPV6)) {
		ip6->payload_len = htons(total - sizeof(*ip6));
		return;
	}
	ip->tot_len = htons(total);
	be16_add_cpu(&ip->id, index);
	ip->check = 0;
	ip->check = ip_fast_csum(ip, ip->ihl);
}

/* Nearly every segment lies within one fragment, and needs no general walk. */
static __wsum ibduo_segment_sum(const struct sk_buff *skb, u32 offset, u32 len)
{
	const skb_frag_t *frag = skb_shinfo(skb)->frags;
	u32 within = offset - skb_headlen(skb);

	if (IS_ENABLED(CONFIG_HIGHMEM) || offset < skb_headlen(skb))
		return skb_checksum(skb, offset, len, 0);

	for (; within >= skb_frag_size(frag); frag++)
		within -= skb_frag_size(frag);
	if (within + len > skb_frag_size(frag))
		return skb_checksum(skb, offset, len, 0);
	return csum_partial(skb_frag_address(frag) + within, len, 0);
}

/*
 * @packet is a copy of the headers of the planned @skb. Makes them those of
 * segment @index, which has @len bytes of payload.
 */
void ibduo_segment_fix(void *packet, const struct sk_buff *skb, u32 index,
		       u32 len)
{
	const struct ibduo_plan *plan = ibduo_plan(skb);
	u32 header_len = plan->headers.payload - plan->headers.transport;
	u32 whole_len = ntohl(plan->state.length) - plan->headers.transport;
	void *transport = packet + plan->headers.transport;
	u32 offset = index * skb_shinfo(skb)->gso_size;
	__sum16 *check = transport + skb->csum_offset;
	__wsum sum;

	ibduo_segment_fix_ip(packet, plan, index, len);
	if (plan->headers.protocol == IPPROTO_TCP) {
		struct tcphdr *tcp = transport;

		be32_add_cpu(&tcp->seq, offset);
		if (index)
			tcp->cwr = 0;
		if (header_len + offset + len < whole_len) {
			tcp->fin = 0;
			tcp->psh = 0;
		}
	} else {
		((struct udphdr *)transport)->len = htons(header_len + len);
	}

	/* The field holds the pseudo-header's sum, with the whole length. */
	sum = csum_sub(csum_unfold(*check), (__force __wsum)htonl(whole_len));
	sum = csum_add(sum, (__force __wsum)htonl(header_len + len));
	*check = ~csum_fold(sum);
	if (plan->adapter_csum)
		return;

	sum = ibduo_segment_sum(skb, IBDUO_HARD_LEN + plan->headers.payload +
				offset, len);
	*check = csum_fold(csum_partial(transport, header_len, sum)) ?:
		 CSUM_MANGLED_0;
}
