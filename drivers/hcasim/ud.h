/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_UD_H
#define HCASIM_UD_H

#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#include "cq.h"

struct hcasim_ah;
struct hcasim_port;

/* A datagram on the wire. */
struct hcasim_datagram {
	const struct hcasim_buffer *payload;
	const struct hcasim_qp *sender;
	const struct ib_grh *grh;
	u32 dest_qpn;
	u32 qkey;
	u16 dlid;
	u16 pkey;
	bool checksummed;	/* by an adapter, so it needs no checking */
	struct hcasim_cqe cqe;	/* what every receiver is told */
};

enum ib_wc_status hcasim_ud_send(struct hcasim_qp *qp, const struct hcasim_send_wqe *wqe);
enum ib_wc_status hcasim_ud_transmit(const struct hcasim_datagram *datagram);
void hcasim_ud_receive(struct hcasim_qp *qp, struct hcasim_port *port,
		       const struct hcasim_datagram *datagram);
void hcasim_ud_receive_smp(struct hcasim_port *port, struct ib_smp *smp, u16 slid);

#endif /* HCASIM_UD_H */
