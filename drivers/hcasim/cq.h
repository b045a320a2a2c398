/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_CQ_H
#define HCASIM_CQ_H

#include <linux/hrtimer.h>
#include <rdma/ib_verbs.h>

#include "event.h"
#include "irq.h"
#include "knobs.h"
#include "send.h"

struct hcasim_qp;

struct hcasim_cqe {
	u64 wr_id;
	struct hcasim_qp *qp;
	u32 byte_len;
	__be32 imm_data;
	u32 src_qp;
	u32 sends_done;		/* the send queue is free up to here */
	u16 slid;
	u16 pkey_index;
	u8 status;
	u8 opcode;
	u8 wc_flags;
	u8 sl : 4;
	u8 solicited : 1;
	u8 stale : 1;		/* from before a reset, so it frees no slot */
};

enum hcasim_cq_notify {
	HCASIM_CQ_UNARMED,
	HCASIM_CQ_ARMED_SOLICITED,
	HCASIM_CQ_ARMED,
	HCASIM_CQ_MODERATING,	/* an interrupt is owed, and waits for company */
	HCASIM_CQ_HELD,		/* an interrupt is owed, and a fault delays it */
};

struct hcasim_cq {
	struct ib_cq ibcq;
	spinlock_t lock;	/* the ring and the notification state */
	struct hcasim_cqe *ring;
	u32 mask;
	u32 head;
	u32 tail;
	bool overrun;
	enum hcasim_cq_notify notify;
	u16 moderation_count;
	u16 moderation_us;
	u32 moderated;
	struct hrtimer timer;
	/* Where the newest entry turns up, while it is out of sight. */
	enum hcasim_race_point withheld;
	struct hrtimer reveal_timer;
	struct hcasim_irq irq;
	struct hcasim_events events;
};

static inline struct hcasim_cq *to_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct hcasim_cq, ibcq);
}

/* Fills in what a receiver learns from the sender's request. */
static inline void hcasim_cqe_from_wqe(struct hcasim_cqe *cqe,
				       const struct hcasim_send_wqe *wqe)
{
	cqe->solicited = !!(wqe->flags & IB_SEND_SOLICITED);
	if (wqe->opcode == IB_WR_SEND_WITH_IMM) {
		cqe->wc_flags |= IB_WC_WITH_IMM;
		cqe->imm_data = wqe->imm_data;
	}
}

void hcasim_cq_push(struct hcasim_cq *cq, const struct hcasim_cqe *cqe);
void hcasim_cq_break(struct hcasim_cq *cq);
void hcasim_cq_purge(struct hcasim_cq *cq, const struct hcasim_qp *qp);
void hcasim_cq_race(struct hcasim_cq *cq, enum hcasim_race_point point);

/* The consumer has come to @point, outside the CQ's own verbs. */
static inline void hcasim_cq_pass(struct hcasim_cq *cq, enum hcasim_race_point point)
{
	if (unlikely(READ_ONCE(cq->withheld)))
		hcasim_cq_race(cq, point);
}

extern const struct ib_device_ops hcasim_cq_ops;

#endif /* HCASIM_CQ_H */
