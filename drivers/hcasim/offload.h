/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_OFFLOAD_H
#define HCASIM_OFFLOAD_H

#include "profile.h"
#include "ud.h"

/* Where a UD QP holds the frame that it is working on, one each way. */
struct hcasim_offload {
	u8 send_frame[HCASIM_MAX_MTU];
	u8 recv_frame[HCASIM_MAX_MTU];
};

enum ib_wc_status hcasim_offload_send(struct hcasim_qp *qp,
				      const struct hcasim_send_wqe *wqe,
				      const struct hcasim_datagram *template);
bool hcasim_offload_verify(struct hcasim_qp *qp, const struct hcasim_datagram *datagram);

#endif /* HCASIM_OFFLOAD_H */
