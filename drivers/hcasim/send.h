/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_SEND_H
#define HCASIM_SEND_H

#include <linux/hrtimer.h>
#include <rdma/ib_verbs.h>

#include "buffer.h"

/* The IPoIB header, then the longest IPv4 and TCP headers. */
#define HCASIM_MAX_LSO_HEADER (4 + 60 + 60)

struct hcasim_ah;
struct hcasim_qp;

struct hcasim_lso {
	u16 mss;
	u16 header_length;
	u8 header[HCASIM_MAX_LSO_HEADER];
};

struct hcasim_send_wqe {
	u64 wr_id;
	struct hcasim_buffer buffer;
	enum ib_wr_opcode opcode;
	u32 flags;
	__be32 imm_data;
	/* Datagrams only */
	u32 remote_qpn;
	u32 remote_qkey;
	u16 pkey_index;
	const struct hcasim_ah *ah;
	struct hcasim_lso *lso;
};

/* A send queue, under its QP's send lock. polled <= next <= head. */
struct hcasim_sq {
	struct hcasim_send_wqe *ring;
	struct kvec *vecs;
	struct hcasim_lso *lso;
	u32 mask;
	u32 head;
	u32 next;
	u32 polled;		/* moved by polling, under the CQ's lock */
	u32 max_wr;
	u32 max_sge;
	bool signal_all;
	bool waiting;		/* for the timer, before the next try */
	bool held;		/* by a fault, which not even an error cuts short */
	bool fail_next;
	struct hrtimer timer;
};

static inline bool hcasim_sq_ready(const struct hcasim_sq *sq)
{
	return sq->next != sq->head && !sq->waiting && !sq->held;
}

static inline struct hcasim_send_wqe *hcasim_sq_oldest(const struct hcasim_sq *sq)
{
	return &sq->ring[sq->next & sq->mask];
}

int hcasim_sq_init(struct hcasim_sq *sq, const struct ib_qp_init_attr *init);
void hcasim_sq_free(struct hcasim_sq *sq);
void hcasim_sq_reset(struct hcasim_sq *sq);
void hcasim_sq_wait(struct hcasim_sq *sq, ktime_t delay);
void hcasim_sq_stop_waiting(struct hcasim_sq *sq);
u32 hcasim_send_next(struct hcasim_qp *qp);
void hcasim_send_kick(struct hcasim_qp *qp);
int hcasim_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr);

#endif /* HCASIM_SEND_H */
