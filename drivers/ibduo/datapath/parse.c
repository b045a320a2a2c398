// SPDX-License-Identifier: GPL-2.0
/* Reads what peers send, and checks what they claim. It trusts none of it. */

#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/minmax.h>
#include <linux/tcp.h>
#include <linux/udp.h>
#include <net/ip.h>
#include <net/ndisc.h>

#include "parse.h"

/* Reads no more than @len bytes. */
struct ibduo_headers ibduo_parse(const void *packet, unsigned int len,
				 __be16 ethertype)
{
	const struct ipv6hdr *ip6 = packet;
	const struct iphdr *ip = packet;
	struct ibduo_headers none = {};
	struct ibduo_headers headers;
	const struct tcphdr *tcp;

	if (ethertype == htons(ETH_P_IP)) {
		if (len < sizeof(*ip) || ip->version != 4 || ip->ihl < 5 ||
		    ip->frag_off & htons(IP_MF | IP_OFFSET))
			return none;
		headers.protocol = ip->protocol;
		headers.transport = ip->ihl * 4;
	} else if (ethertype == htons(ETH_P_IPV6)) {
		if (len < sizeof(*ip6) || ip6->version != 6)
			return none;
		headers.protocol = ip6->nexthdr;
		headers.transport = sizeof(*ip6);
	} else {
		return none;
	}

	if (headers.protocol == IPPROTO_TCP) {
		tcp = packet + headers.transport;
		if (len < headers.transport + sizeof(*tcp) || tcp->doff < 5)
			return none;
		headers.payload = headers.transport + tcp->doff * 4;
	} else if (headers.protocol == IPPROTO_UDP) {
		headers.payload = headers.transport + sizeof(struct udphdr);
	} else {
		return none;
	}
	return headers.payload <= len ? headers : none;
}

/* Reads no more than @len bytes. */
bool ibduo_is_icmp(const void *packet, unsigned int len, __be16 ethertype)
{
	const struct ipv6hdr *ip6 = packet;
	const struct iphdr *ip = packet;

	if (ethertype == htons(ETH_P_IP))
		return len > sizeof(*ip) && ip->protocol == IPPROTO_ICMP;
	return ethertype == htons(ETH_P_IPV6) && len > sizeof(*ip6) &&
	       ip6->nexthdr == IPPROTO_ICMPV6;
}

/* ARP or neighbour discovery? Reads no more than @len bytes. */
bool ibduo_is_resolution(const void *packet, unsigned int len,
			 __be16 ethertype)
{
	const u8 *icmp_type = packet + sizeof(struct ipv6hdr);

	if (ethertype != htons(ETH_P_IPV6))
		return ethertype == htons(ETH_P_ARP) ||
		       ethertype == htons(ETH_P_RARP);
	return ibduo_is_icmp(packet, len, ethertype) &&
	       *icmp_type >= NDISC_ROUTER_SOLICITATION &&
	       *icmp_type <= NDISC_REDIRECT;
}

/* What the IP header's length field has to count. */
static u32 ibduo_ip_length(const struct ibduo_express_header *state)
{
	u32 length = ntohl(state->length);

	if (state->protocol == htons(ETH_P_IPV6))
		length -= sizeof(struct ipv6hdr);
	return length;
}

/* The stack trims a packet to its length fields, which must cut nothing off. */
static bool ibduo_lengths_valid(const struct ibduo_express_header *state,
				const void *packet,
				struct ibduo_headers headers)
{
	const struct udphdr *udp = packet + headers.transport;
	u32 length = ntohl(state->length);
	__be16 field;

	if (length < headers.payload)
		return false;
	if (headers.protocol == IPPROTO_UDP &&
	    ntohs(udp->len) != length - headers.transport)
		return false;

	if (state->protocol == htons(ETH_P_IP))
		field = ((const struct iphdr *)packet)->tot_len;
	else
		field = ((const struct ipv6hdr *)packet)->payload_len;
	if (ibduo_ip_length(state) <= U16_MAX)
		return ntohs(field) == ibduo_ip_length(state);

	/* BIG TCP leaves the field zero. */
	return !field && headers.protocol == IPPROTO_TCP && state->gso_type;
}

static bool ibduo_gso_valid(const struct ibduo_express_header *state,
			    struct ibduo_headers headers)
{
	u32 payload = ntohl(state->length) - headers.payload;
	bool ipv4 = state->protocol == htons(ETH_P_IP);
	u32 size = ntohs(state->gso_size);

	if (size >= payload || headers.payload + size > IBDUO_CONNECTED_MTU)
		return false;
	if (headers.protocol == IPPROTO_UDP)
		return state->gso_type == IBDUO_GSO_UDP &&
		       !(state->flags & IBDUO_EXPRESS_ECN) &&
		       payload <= size * IBDUO_EXPRESS_MAX_UDP_SEGS;
	return state->gso_type == (ipv4 ? IBDUO_GSO_TCPV4 : IBDUO_GSO_TCPV6) &&
	       size >= IBDUO_EXPRESS_MIN_TCP_SEG;
}

/*
 * May the stack be given @packet with the checksum and GSO @state? Receivers
 * ask because the state is untrusted. Senders ask to learn what they must do
 * in software.
 */
bool ibduo_offload_valid(const struct ibduo_express_header *state,
			 const void *packet, struct ibduo_headers headers)
{
	unsigned int check = headers.protocol == IPPROTO_TCP ?
			     offsetof(struct tcphdr, check) :
			     offsetof(struct udphdr, check);
	u32 length = ntohl(state->length);

	if (state->flags & ~(IBDUO_EXPRESS_CSUM | IBDUO_EXPRESS_ECN))
		return false;
	if (!state->gso_type && (state->flags & IBDUO_EXPRESS_ECN ||
				 length > IBDUO_CONNECTED_MTU))
		return false;
	if (!(state->flags & IBDUO_EXPRESS_CSUM))
		return !state->gso_type;

	if (!headers.protocol || length > IBDUO_EXPRESS_MAX_PACKET ||
	    ntohs(state->csum_start) != headers.transport ||
	    ntohs(state->csum_offset) != check ||
	    !ibduo_lengths_valid(state, packet, headers))
		return false;
	return !state->gso_type || ibduo_gso_valid(state, headers);
}

/* The features that a receiver has to offer for a valid @state. */
u8 ibduo_offload_features(const struct ibduo_express_header *state)
{
	bool big = ibduo_ip_length(state) > U16_MAX;

	switch (state->gso_type) {
	case IBDUO_GSO_TCPV4:
		return IBDUO_FEATURE_CSUM | IBDUO_FEATURE_TCPV4 |
		       (big ? IBDUO_FEATURE_BIG_TCPV4 : 0);
	case IBDUO_GSO_TCPV6:
		return IBDUO_FEATURE_CSUM | IBDUO_FEATURE_TCPV6 |
		       (big ? IBDUO_FEATURE_BIG_TCPV6 : 0);
	case IBDUO_GSO_UDP:
		return IBDUO_FEATURE_CSUM | IBDUO_FEATURE_UDP;
	default:
		return state->flags & IBDUO_EXPRESS_CSUM ?
		       IBDUO_FEATURE_CSUM : 0;
	}
}

/*
 * These two take a message of @len bytes, and return false if it leaves it
 * unclear where the next packet starts.
 */
bool ibduo_sequence_first(struct ibduo_sequence *sequence,
			  const struct ibduo_express_header *state, u32 len)
{
	u32 length;

	if (len <= IBDUO_EXPRESS_LEN)
		return false;

	len -= IBDUO_EXPRESS_LEN;
	length = ntohl(state->length);
	if (length < len || length > IBDUO_EXPRESS_MAX_PACKET)
		return false;

	sequence->bytes_left = length - len;
	sequence->messages_left = IBDUO_EXPRESS_MAX_MESSAGES - 1;
	return true;
}

bool ibduo_sequence_further(struct ibduo_sequence *sequence, u32 len)
{
	if (!len || len > sequence->bytes_left || !sequence->messages_left)
		return false;

	sequence->bytes_left -= len;
	sequence->messages_left--;
	return true;
}

/* Returns false if the reply offers less than every receiver must take. */
bool ibduo_terms_parse(const struct ibduo_hello *hello, bool express,
		       struct ibduo_terms *terms)
{
	u32 size = ntohl(hello->receive_size);

	terms->message_size = size;
	if (!express) {
		terms->max_packet = size - IBDUO_ENCAP_LEN;
		terms->features = 0;
		return size >= ETH_MIN_MTU + IBDUO_ENCAP_LEN;
	}

	terms->max_packet = min(ntohl(hello->max_packet),
				IBDUO_EXPRESS_MAX_PACKET);
	terms->features = hello->features;
	return hello->version == IBDUO_EXPRESS_VERSION &&
	       size >= IBDUO_EXPRESS_MIN_MESSAGE &&
	       terms->max_packet >= IBDUO_CONNECTED_MTU;
}
