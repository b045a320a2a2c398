/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_RECV_H
#define HCASIM_RECV_H

#include <rdma/ib_verbs.h>

#include "buffer.h"
#include "event.h"

struct hcasim_cqe;
struct hcasim_qp;

struct hcasim_recv_wqe {
	u64 wr_id;
	struct hcasim_buffer buffer;
};

/* A receive queue, under the lock of the QP or SRQ that owns it. */
struct hcasim_rq {
	struct hcasim_recv_wqe *ring;
	struct kvec *vecs;
	u32 mask;
	u32 head;
	u32 tail;
	u32 max_wr;
	u32 max_sge;
	atomic_t free_slots;	/* returned by polling, under a CQ's lock */
};

struct hcasim_srq {
	struct ib_srq ibsrq;
	spinlock_t lock;	/* rq and limit */
	struct hcasim_rq rq;
	u32 limit;
	struct hcasim_events events;
};

static inline struct hcasim_srq *to_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct hcasim_srq, ibsrq);
}

int hcasim_rq_init(struct hcasim_rq *rq, u32 max_wr, u32 max_sge);
void hcasim_rq_free(struct hcasim_rq *rq);
void hcasim_rq_reset(struct hcasim_rq *rq);
void hcasim_recv_flush(struct hcasim_qp *qp);
bool hcasim_recv_message(struct hcasim_cqe *cqe, const struct ib_grh *grh,
			 const struct hcasim_buffer *payload);
int hcasim_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr);

extern const struct ib_device_ops hcasim_srq_ops;

#endif /* HCASIM_RECV_H */
