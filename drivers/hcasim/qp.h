/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_QP_H
#define HCASIM_QP_H

#include <rdma/ib_verbs.h>

#include "event.h"
#include "hold.h"
#include "pacer.h"
#include "port.h"
#include "rc.h"
#include "recv.h"
#include "send.h"

struct hcasim_offload;

struct hcasim_qp_stats {
	u64 sent;
	u64 received;
	u64 rnr_naks_sent;
	u64 rnr_naks_received;
	u64 retries;
};

/*
 * A sender holds its own send lock and then its peer's receive lock, so two
 * QPs can send to each other. SRQ, CQ, pacer and switch locks nest inside.
 * The state, port and attributes change under both of a QP's locks, except
 * that each sequence number moves under its own side's.
 */
struct hcasim_qp {
	struct ib_qp ibqp;
	struct hcasim_adapter *adapter;
	struct hcasim_port *port;
	enum ib_qp_state state;
	struct ib_qp_attr attr;
	u32 create_flags;
	struct hcasim_offload *offload;

	spinlock_t send_lock;	/* sq, hold and attempt */
	struct hcasim_sq sq;
	struct hcasim_hold hold;
	struct hcasim_rc_attempt attempt;
	struct hcasim_turn turn;

	spinlock_t recv_lock;	/* own_rq and established */
	struct hcasim_rq own_rq;
	struct hcasim_rq *rq;	/* own_rq, or the SRQ's */
	bool established;

	bool broken;		/* break_work is about to put it in error */
	struct irq_work break_work;
	struct hcasim_events events;
	struct hcasim_qp_stats stats;
};

static inline struct hcasim_qp *to_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct hcasim_qp, ibqp);
}

static inline bool hcasim_qp_is_management(const struct hcasim_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_SMI || qp->ibqp.qp_type == IB_QPT_GSI;
}

static inline u16 hcasim_qp_pkey(const struct hcasim_qp *qp)
{
	return hcasim_port_pkey(qp->port, qp->attr.pkey_index);
}

static inline u16 hcasim_qp_peer_lid(const struct hcasim_qp *qp)
{
	return qp->attr.ah_attr.ib.dlid;
}

static inline bool hcasim_qp_receives(const struct hcasim_qp *qp,
				      const struct hcasim_port *port)
{
	return qp->state >= IB_QPS_RTR && qp->state != IB_QPS_ERR &&
	       qp->port == port && !READ_ONCE(qp->broken);
}

struct hcasim_qp *hcasim_qp_find(struct hcasim_port *port, u32 qpn);
void hcasim_qp_break(struct hcasim_qp *qp);
void hcasim_qp_send_failed(struct hcasim_qp *qp, enum ib_wc_status status);
int hcasim_qps_show(struct seq_file *seq, void *unused);

extern const struct ib_device_ops hcasim_qp_ops;

#endif /* HCASIM_QP_H */
