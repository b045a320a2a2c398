/* SPDX-License-Identifier: GPL-2.0 */
/* What crosses the wire: RFC 4391, RFC 4755 and the express protocol. */
#ifndef _IBDUO_WIRE_H
#define _IBDUO_WIRE_H

#include <linux/bits.h>
#include <linux/types.h>

#define IBDUO_GID_LEN		16
#define IBDUO_ADDR_ACCEPTS_RC	0x80
#define IBDUO_QPN_MASK		0xffffff
#define IBDUO_MULTICAST_QPN	0xffffff
#define IBDUO_PKEY_FULL_MEMBER	0x8000

struct ibduo_addr {
	u8 flags;
	u8 qpn[3];
	u8 gid[IBDUO_GID_LEN];
};

/* Leads every datagram and every standard connected-mode message. */
struct ibduo_encap {
	__be16 protocol;
	__be16 reserved;
};

/* The link header as the stack and raw sockets see it. Only @encap is sent. */
struct ibduo_hard_header {
	struct ibduo_addr dest;
	struct ibduo_encap encap;
};

#define IBDUO_ENCAP_LEN		((unsigned int)sizeof(struct ibduo_encap))
#define IBDUO_HARD_LEN		((unsigned int)sizeof(struct ibduo_hard_header))
#define IBDUO_CONNECTED_MTU	65520U

/* A listener's service ID is one of these, with its datagram QPN added. */
#define IBDUO_SERVICE_LINUX	0x1000000000000000ULL
#define IBDUO_SERVICE_ILLUMOS	0x0100000000000000ULL
#define IBDUO_SERVICE_EXPRESS	0x100064756f000000ULL

/* On RoCE, these stand in for what a subnet manager would hand out. */
#define IBDUO_ROCE_PKEY		0xffff
#define IBDUO_ROCE_QKEY		0x0b1b
/* Over IPv4, groups are folded into 239.192.0.0/14. */
#define IBDUO_ROCE_GROUP_BASE	0xefc00000
#define IBDUO_ROCE_GROUP_BITS	18

#define IBDUO_EXPRESS_VERSION		1
/* Messages that a sender may post before its first grant. */
#define IBDUO_EXPRESS_BASE_WINDOW	4U
#define IBDUO_EXPRESS_MAX_WINDOW	4096U
/* Messages that one packet may take. */
#define IBDUO_EXPRESS_MAX_MESSAGES	16U
#define IBDUO_EXPRESS_MIN_MESSAGE	4096U
#define IBDUO_EXPRESS_MAX_PACKET	262144U
#define IBDUO_EXPRESS_MAX_UDP_SEGS	128U
#define IBDUO_EXPRESS_MIN_TCP_SEG	8U

/* What a receiver takes without help from the sender's CPU. */
#define IBDUO_FEATURE_CSUM	BIT(0)
#define IBDUO_FEATURE_TCPV4	BIT(1)
#define IBDUO_FEATURE_TCPV6	BIT(2)
#define IBDUO_FEATURE_UDP	BIT(3)
#define IBDUO_FEATURE_BIG_TCPV4	BIT(4)
#define IBDUO_FEATURE_BIG_TCPV6	BIT(5)

/* CM private data of a request or reply. RFC 4755 ends after @receive_size. */
struct ibduo_hello {
	__be32 datagram_qpn;
	__be32 receive_size;
	u8 version;
	u8 features;
	u8 queue;
	u8 reserved;
	__be32 max_packet;
};

/* CM private data of a disconnect request. */
struct ibduo_goodbye {
	/* The receiver keeps its QP until the reply, so sends can finish. */
	u8 drain;
};

/* A grant is the immediate data of an empty message from the receiver. */
#define IBDUO_GRANT_LIMIT	GENMASK(23, 0)
#define IBDUO_GRANT_FEATURES	GENMASK(31, 24)

#define IBDUO_EXPRESS_CSUM	BIT(0)
#define IBDUO_EXPRESS_ECN	BIT(1)

enum ibduo_express_gso {
	IBDUO_GSO_NONE,
	IBDUO_GSO_TCPV4,
	IBDUO_GSO_TCPV6,
	IBDUO_GSO_UDP,
};

/* Leads a packet's first message. Lengths and offsets start after it. */
struct ibduo_express_header {
	__be16 protocol;
	u8 flags;
	u8 gso_type;
	__be32 length;
	__be16 gso_size;
	__be16 csum_start;
	__be16 csum_offset;
	__be16 reserved;
};

#define IBDUO_EXPRESS_LEN ((unsigned int)sizeof(struct ibduo_express_header))

static inline u32 ibduo_addr_qpn(const struct ibduo_addr *addr)
{
	return addr->qpn[0] << 16 | addr->qpn[1] << 8 | addr->qpn[2];
}

static inline void ibduo_addr_set_qpn(struct ibduo_addr *addr, u32 qpn)
{
	addr->qpn[0] = qpn >> 16;
	addr->qpn[1] = (qpn >> 8) & 0xff;
	addr->qpn[2] = qpn & 0xff;
}

static inline bool ibduo_gid_is_multicast(const u8 *gid)
{
	return gid[0] == 0xff;
}

/* A group's GID names its partition. */
static inline u16 ibduo_mgid_pkey(const u8 *mgid)
{
	return mgid[4] << 8 | mgid[5];
}

static inline void ibduo_mgid_set_pkey(u8 *mgid, u16 pkey)
{
	mgid[4] = pkey >> 8;
	mgid[5] = pkey;
}

static inline bool ibduo_same_partition(u16 a, u16 b)
{
	return !((a ^ b) & ~IBDUO_PKEY_FULL_MEMBER);
}

#endif /* _IBDUO_WIRE_H */
