/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_SELFTEST_RIG_H
#define HCASIM_SELFTEST_RIG_H

#include <rdma/ib_verbs.h>

#include "../adapter.h"

#define RIG_DEPTH	64
#define RIG_QPS		2
#define RIG_SGES	30
#define RIG_BYTES	SZ_64K
#define RIG_QKEY	0x1234

/* One adapter's side of a check. */
struct rig_end {
	struct rig *rig;
	struct hcasim_adapter *adapter;
	struct ib_pd *pd;
	struct ib_cq *send_cq;
	struct ib_cq *recv_cq;
	struct ib_srq *srq;
	struct ib_qp *qp[RIG_QPS];
	struct ib_ah *ah;		/* to the other end */
	u8 *data;
	u64 dma;

	/* What the handlers have seen */
	atomic_t interrupts;
	unsigned int interrupt_cpu;
	unsigned long events;
};

struct rig_shape {
	bool datagram;
	bool srq;
	bool short_cq;			/* b's receive CQ holds two entries */
	u32 b_create_flags;
};

/* Two ends whose QPs are paired and ready to send. */
struct rig {
	struct rig_end a, b;
	struct rig_shape shape;
	struct ib_qp_attr timers;	/* for the next rig_connect() */
	bool failed;
};

#define EXPECT(rig, condition) rig_expect(rig, condition, #condition, __func__, __LINE__)
#define COUNTER(end, name) hcasim_stats_read((end)->adapter, HCASIM_STAT(name))

bool rig_expect(struct rig *rig, bool holds, const char *text, const char *where, int line);
int rig_create(struct rig *rig);
void rig_destroy(struct rig *rig);
struct ib_cq *rig_create_cq(struct rig_end *end, u32 entries, u32 vector);
struct ib_qp *rig_create_qp(struct rig_end *end, struct ib_cq *send_cq, struct ib_cq *recv_cq);
struct ib_ah *rig_create_ah(struct rig_end *end, u16 dlid, const union ib_gid *dgid);
int rig_move(struct ib_qp *qp, enum ib_qp_state state);
int rig_start(struct rig *rig, struct ib_qp *qp, struct ib_qp *peer, enum ib_qp_state last);
int rig_connect(struct rig *rig);
enum ib_qp_state rig_state(struct ib_qp *qp);
void rig_set(struct rig_end *end, enum hcasim_knob_id knob, const char *value);

struct ib_sge rig_sge(struct rig_end *end, u32 offset, u32 length);
struct ib_ud_wr rig_wr(struct rig_end *end, struct ib_sge *sge, u32 flags);
int rig_send(struct ib_qp *qp, u32 length, u32 flags);
int rig_post_recvs(struct ib_qp *qp, u32 count, u32 length);
void rig_fill(struct rig_end *end, u8 salt);
bool rig_holds(struct rig_end *end, u32 offset, u32 length, u8 salt);

struct ib_wc rig_await(struct ib_cq *cq);
bool rig_completes(struct ib_cq *cq, u32 count, enum ib_wc_status status);
bool rig_stays_empty(struct ib_cq *cq);
bool rig_event(struct rig_end *end, enum ib_event_type type);
bool rig_interrupts(struct rig_end *end, int count);

#endif /* HCASIM_SELFTEST_RIG_H */
