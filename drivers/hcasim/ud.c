// SPDX-License-Identifier: GPL-2.0
/* The unreliable datagram transport, which the management QPs use too. */

#include <rdma/ib_mad.h>
#include <rdma/ib_pack.h>

#include "adapter.h"
#include "ah.h"
#include "mcast.h"
#include "offload.h"
#include "qp.h"
#include "sa.h"
#include "switch.h"
#include "ud.h"

/* A request with this bit in its Q_Key sends the QP's own. */
#define QKEY_FROM_QP	BIT(31)
#define CM_ATTR_REQ	cpu_to_be16(0x0010)
#define ICRC_BYTES	4

enum mad_kind { MAD_OTHER, MAD_CM, MAD_CM_REQ };

static noinline enum mad_kind mad_kind(const struct hcasim_buffer *payload)
{
	struct ib_mad_hdr header;

	if (payload->length < sizeof(header))
		return MAD_OTHER;
	hcasim_buffer_read(&header, payload, 0, sizeof(header));
	if (header.mgmt_class != IB_MGMT_CLASS_CM)
		return MAD_OTHER;
	return header.attr_id == CM_ATTR_REQ ? MAD_CM_REQ : MAD_CM;
}

static void count_mad(struct hcasim_adapter *adapter, const struct hcasim_buffer *payload)
{
	enum mad_kind kind = mad_kind(payload);

	hcasim_count(adapter, mads_sent);
	if (kind != MAD_OTHER)
		hcasim_count(adapter, cm_mads_sent);
	if (kind == MAD_CM_REQ)
		hcasim_count(adapter, cm_reqs_sent);
}

/* The GSI belongs to all of its port's partitions, other QPs to one. */
static int matching_pkey_index(const struct hcasim_qp *qp, u16 pkey)
{
	int index;

	if (qp->ibqp.qp_type != IB_QPT_GSI)
		return hcasim_pkeys_match(hcasim_qp_pkey(qp), pkey) ? qp->attr.pkey_index : -1;

	for (index = 0; index < HCASIM_PKEYS; index++)
		if (hcasim_pkeys_match(hcasim_port_pkey(qp->port, index), pkey))
			return index;
	return -1;
}

static bool ud_accepts(const struct hcasim_qp *qp, const struct hcasim_port *port,
		       const struct hcasim_datagram *datagram, struct hcasim_cqe *cqe)
{
	struct hcasim_adapter *adapter = qp->adapter;
	int pkey_index;

	if (unlikely(qp->ibqp.qp_type == IB_QPT_RC || !hcasim_qp_receives(qp, port))) {
		hcasim_count(adapter, drop_no_qp);
		return false;
	}
	if (qp->ibqp.qp_type == IB_QPT_SMI)
		return true;

	pkey_index = matching_pkey_index(qp, datagram->pkey);
	if (unlikely(pkey_index < 0)) {
		hcasim_count(adapter, drop_pkey);
		return false;
	}
	if (unlikely(datagram->qkey != qp->attr.qkey)) {
		hcasim_count(adapter, drop_qkey);
		return false;
	}
	if (qp->ibqp.qp_type != IB_QPT_GSI)
		return true;

	/* Verbs report the index for the GSI alone. */
	cqe->pkey_index = pkey_index;
	if (hcasim_knob_on(&adapter->knobs[HCASIM_IGNORE_CM_REQ]) &&
	    mad_kind(datagram->payload) == MAD_CM_REQ) {
		hcasim_count(adapter, fault_cm_req);
		return false;
	}
	return true;
}

void hcasim_ud_receive(struct hcasim_qp *qp, struct hcasim_port *port,
		       const struct hcasim_datagram *datagram)
{
	struct hcasim_cqe cqe = datagram->cqe;

	lockdep_assert_irqs_disabled();

	cqe.qp = qp;
	spin_lock(&qp->recv_lock);
	if (ud_accepts(qp, port, datagram, &cqe)) {
		if (qp->offload && hcasim_offload_verify(qp, datagram))
			cqe.wc_flags |= IB_WC_IP_CSUM_OK;
		if (!hcasim_recv_message(&cqe, datagram->grh, datagram->payload))
			hcasim_count(qp->adapter, drop_no_buffer);
		else if (!hcasim_qp_is_management(qp))
			hcasim_count(qp->adapter, ud_received);
	}
	spin_unlock(&qp->recv_lock);
}

void hcasim_ud_receive_smp(struct hcasim_port *port, struct ib_smp *smp, u16 slid)
{
	struct hcasim_buffer payload;
	struct hcasim_datagram datagram = { .payload = &payload, .cqe.slid = slid };
	struct hcasim_qp *qp;
	struct kvec vec;

	if (!hcasim_port_passes(port, IB_PORT_INIT))
		return;

	hcasim_buffer_wrap(&payload, &vec, smp, sizeof(*smp));
	qp = hcasim_qp_find(port, 0);
	if (qp)
		hcasim_ud_receive(qp, port, &datagram);
}

static noinline enum ib_wc_status send_smp(struct hcasim_port *port,
					   const struct hcasim_send_wqe *wqe)
{
	struct ib_smp smp;

	if (wqe->buffer.length != sizeof(smp))
		return IB_WC_LOC_LEN_ERR;

	if (hcasim_port_passes(port, IB_PORT_INIT)) {
		hcasim_buffer_read(&smp, &wqe->buffer, 0, sizeof(smp));
		hcasim_switch_smp(port, &smp, wqe->ah->attr.ib.dlid);
	}
	return IB_WC_SUCCESS;
}

static __always_inline bool port_takes(struct hcasim_port *port,
				       const struct hcasim_datagram *datagram)
{
	if (!hcasim_port_passes(port, IB_PORT_ARMED))
		return false;
	if (unlikely(datagram->payload->length > hcasim_port_mtu(port))) {
		hcasim_count(port->adapter, drop_mtu);
		return false;
	}
	return true;
}

static void transmit_multicast(struct hcasim_port *from,
			       const struct hcasim_datagram *datagram)
{
	struct hcasim_port *port;
	unsigned int cursor = 0;

	if (!datagram->grh || datagram->dest_qpn != IB_MULTICAST_QPN) {
		hcasim_count(from->adapter, drop_no_route);
		return;
	}

	/* The adapter loops it back, since the switch never does. */
	hcasim_mcast_receive(from, datagram);
	while ((port = hcasim_switch_next_member(datagram->dlid, &cursor)))
		if (port != from && port_takes(port, datagram))
			hcasim_mcast_receive(port, datagram);
}

static void transmit_unicast(struct hcasim_port *from,
			     const struct hcasim_datagram *datagram)
{
	struct hcasim_port *port = hcasim_switch_route(from, datagram->dlid);
	struct hcasim_qp *qp;

	if (!port || !port_takes(port, datagram))
		return;

	/* Only the SMI may reach QP 0, and a GRH must name the port. */
	if (unlikely(!datagram->dest_qpn ||
		     (datagram->grh &&
		      datagram->grh->dgid.global.interface_id != port->sma.guid))) {
		hcasim_count(port->adapter, drop_no_qp);
		return;
	}

	if (unlikely(datagram->dest_qpn == IB_QPT_GSI) &&
	    hcasim_sa_intercepts(from, port, datagram))
		return;

	qp = hcasim_qp_find(port, datagram->dest_qpn);
	if (qp)
		hcasim_ud_receive(qp, port, datagram);
}

/* A datagram that is lost on the way has still been sent successfully. */
enum ib_wc_status hcasim_ud_transmit(const struct hcasim_datagram *datagram)
{
	struct hcasim_port *port = datagram->sender->port;

	if (unlikely(datagram->payload->length > hcasim_port_mtu(port)))
		return IB_WC_LOC_LEN_ERR;
	if (!hcasim_qp_is_management(datagram->sender))
		hcasim_count(port->adapter, ud_sent);
	if (!hcasim_port_passes(port, IB_PORT_ACTIVE))
		return IB_WC_SUCCESS;

	if (hcasim_lid_is_multicast(datagram->dlid))
		transmit_multicast(port, datagram);
	else
		transmit_unicast(port, datagram);
	return IB_WC_SUCCESS;
}

enum ib_wc_status hcasim_ud_send(struct hcasim_qp *qp, const struct hcasim_send_wqe *wqe)
{
	const struct hcasim_ah *ah = wqe->ah;
	struct hcasim_datagram datagram = {
		.payload = &wqe->buffer,
		.sender = qp,
		.dest_qpn = wqe->remote_qpn,
		.qkey = wqe->remote_qkey & QKEY_FROM_QP ? qp->attr.qkey : wqe->remote_qkey,
		.dlid = ah->attr.ib.dlid,
		.pkey = hcasim_qp_pkey(qp),
		.cqe.src_qp = qp->ibqp.qp_num,
		.cqe.slid = hcasim_port_lid(qp->port),
		.cqe.sl = ah->attr.sl,
	};
	struct ib_grh grh;

	lockdep_assert_held(&qp->send_lock);

	if (unlikely(hcasim_qp_is_management(qp))) {
		count_mad(qp->adapter, &wqe->buffer);
		if (qp->ibqp.qp_type == IB_QPT_SMI)
			return send_smp(qp->port, wqe);
		if (wqe->pkey_index >= HCASIM_PKEYS)
			return IB_WC_LOC_QP_OP_ERR;
		datagram.pkey = hcasim_port_pkey(qp->port, wqe->pkey_index);
	} else if (unlikely(ah->ibah.pd != qp->ibqp.pd)) {
		return IB_WC_LOC_QP_OP_ERR;
	}

	hcasim_cqe_from_wqe(&datagram.cqe, wqe);
	if (ah->attr.ah_flags & IB_AH_GRH) {
		grh = ah->grh;
		grh.paylen = cpu_to_be16(ALIGN(wqe->buffer.length, 4) + IB_BTH_BYTES +
					 IB_DETH_BYTES + ICRC_BYTES);
		datagram.grh = &grh;
		datagram.cqe.wc_flags |= IB_WC_GRH;
	}

	if (wqe->opcode == IB_WR_LSO || (wqe->flags & IB_SEND_IP_CSUM))
		return hcasim_offload_send(qp, wqe, &datagram);
	return hcasim_ud_transmit(&datagram);
}
