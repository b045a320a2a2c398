// SPDX-License-Identifier: GPL-2.0
/*
 * Checksum and segmentation offload for IPoIB datagrams.
 *
 * Verbs promise these for TCP and UDP over IPv4, so nothing else gets them.
 * Like ConnectX, the adapter finds the headers itself and ignores whatever
 * the checksum fields held.
 */

#include <linux/tcp.h>
#include <linux/udp.h>
#include <net/ip.h>

#include "adapter.h"
#include "offload.h"
#include "qp.h"

#define IPOIB_HEADER_BYTES 4

struct packet {
	struct iphdr *ip;
	void *transport;
	u32 transport_length;
	__sum16 *check;
};

/* Finds the headers of an unfragmented TCP or UDP packet over IPv4. */
static bool packet_parse(struct packet *packet, void *frame, u32 length)
{
	struct iphdr *ip = frame + IPOIB_HEADER_BYTES;
	u32 ip_header_length;

	if (length < IPOIB_HEADER_BYTES + sizeof(*ip) ||
	    *(__be16 *)frame != htons(ETH_P_IP) || ip->version != 4 || ip_is_fragment(ip))
		return false;

	length -= IPOIB_HEADER_BYTES;
	ip_header_length = ip->ihl * 4;
	if (ip_header_length < sizeof(*ip) || ip_header_length > length)
		return false;

	packet->ip = ip;
	packet->transport = (void *)ip + ip_header_length;
	packet->transport_length = length - ip_header_length;
	if (ip->protocol == IPPROTO_TCP) {
		packet->check = packet->transport + offsetof(struct tcphdr, check);
		return packet->transport_length >= sizeof(struct tcphdr);
	}
	packet->check = packet->transport + offsetof(struct udphdr, check);
	return ip->protocol == IPPROTO_UDP &&
	       packet->transport_length >= sizeof(struct udphdr);
}

static __sum16 transport_checksum(const struct packet *packet)
{
	return csum_tcpudp_magic(packet->ip->saddr, packet->ip->daddr,
				 packet->transport_length, packet->ip->protocol,
				 csum_partial(packet->transport, packet->transport_length, 0));
}

static void packet_insert_checksums(const struct packet *packet)
{
	ip_send_check(packet->ip);
	*packet->check = 0;
	*packet->check = transport_checksum(packet) ?: CSUM_MANGLED_0;
}

/* Sends the QP's frame. @packet is NULL if it is not one that we can sum. */
static enum ib_wc_status send_frame(struct hcasim_qp *qp, const struct packet *packet,
				    u32 length, const struct hcasim_datagram *template)
{
	struct hcasim_datagram datagram = *template;
	struct hcasim_buffer payload;
	struct kvec vec;

	if (packet) {
		packet_insert_checksums(packet);
		datagram.checksummed = true;
		hcasim_count(qp->adapter, tx_checksums);
	}
	hcasim_buffer_wrap(&payload, &vec, qp->offload->send_frame, length);
	datagram.payload = &payload;
	return hcasim_ud_transmit(&datagram);
}

static void adjust_segment(const struct packet *packet, u32 offset, u32 mss, bool last)
{
	struct tcphdr *tcp = packet->transport;
	struct iphdr *ip = packet->ip;

	ip->tot_len = htons(ip->ihl * 4 + packet->transport_length);
	be16_add_cpu(&ip->id, offset / mss);
	be32_add_cpu(&tcp->seq, offset);
	if (offset)
		tcp->cwr = 0;
	if (!last) {
		tcp->fin = 0;
		tcp->psh = 0;
	}
}

static enum ib_wc_status send_segments(struct hcasim_qp *qp,
				       const struct hcasim_send_wqe *wqe,
				       const struct hcasim_datagram *template)
{
	const struct hcasim_lso *lso = wqe->lso;
	u8 *frame = qp->offload->send_frame;
	u32 total = wqe->buffer.length;
	enum ib_wc_status status;
	u32 offset = 0;

	if (total > SZ_64K || lso->header_length + lso->mss > HCASIM_MAX_MTU)
		return IB_WC_LOC_LEN_ERR;

	hcasim_count(qp->adapter, lso_requests);
	do {
		u32 bytes = min_t(u32, lso->mss, total - offset);
		u32 length = lso->header_length + bytes;
		struct packet packet;

		memcpy(frame, lso->header, lso->header_length);
		hcasim_buffer_read(frame + lso->header_length, &wqe->buffer, offset, bytes);
		if (!packet_parse(&packet, frame, length) || packet.ip->protocol != IPPROTO_TCP)
			return IB_WC_LOC_QP_OP_ERR;

		adjust_segment(&packet, offset, lso->mss, offset + bytes == total);
		status = send_frame(qp, wqe->flags & IB_SEND_IP_CSUM ? &packet : NULL,
				    length, template);
		offset += bytes;
	} while (offset < total && status == IB_WC_SUCCESS);
	return status;
}

enum ib_wc_status hcasim_offload_send(struct hcasim_qp *qp,
				      const struct hcasim_send_wqe *wqe,
				      const struct hcasim_datagram *template)
{
	u8 *frame = qp->offload->send_frame;
	u32 length = wqe->buffer.length;
	struct packet packet;

	lockdep_assert_held(&qp->send_lock);

	if (wqe->opcode == IB_WR_LSO)
		return send_segments(qp, wqe, template);
	if (length > HCASIM_MAX_MTU)
		return IB_WC_LOC_LEN_ERR;

	hcasim_buffer_read(frame, &wqe->buffer, 0, length);
	return send_frame(qp, packet_parse(&packet, frame, length) ? &packet : NULL,
			  length, template);
}

/* Whether the adapter vouches for the datagram's IP and transport checksums. */
bool hcasim_offload_verify(struct hcasim_qp *qp, const struct hcasim_datagram *datagram)
{
	u32 length = datagram->payload->length;
	u8 *frame = qp->offload->recv_frame;
	struct packet packet;

	lockdep_assert_held(&qp->recv_lock);

	if (!datagram->checksummed) {
		hcasim_buffer_read(frame, datagram->payload, 0, length);
		if (!packet_parse(&packet, frame, length) ||
		    ip_fast_csum(packet.ip, packet.ip->ihl) || transport_checksum(&packet))
			return false;
	}
	hcasim_count(qp->adapter, rx_checksums);
	return true;
}
