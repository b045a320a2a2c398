// SPDX-License-Identifier: GPL-2.0
/* A verbs consumer for the checks to drive. */

#include <linux/delay.h>
#include <linux/iopoll.h>
#include <linux/slab.h>

#include "rig.h"

#define POLL_US		200
#define PATIENCE_US	(10 * USEC_PER_SEC)
#define QUIET_MS	20
/* Close to the wrap, which a long message then crosses. */
#define FIRST_PSN	0xfffffd

bool rig_expect(struct rig *rig, bool holds, const char *text, const char *where, int line)
{
	if (!holds) {
		pr_err("%s, line %d: expected %s\n", where, line, text);
		WRITE_ONCE(rig->failed, true);
	}
	return holds;
}

static void on_completion(struct ib_cq *cq, void *context)
{
	struct rig_end *end = context;

	EXPECT(end->rig, in_hardirq());
	WRITE_ONCE(end->interrupt_cpu, smp_processor_id());
	/* Pairs with rig_interrupts(), whose caller then reads the CPU. */
	atomic_inc_return_release(&end->interrupts);
}

static void on_event(struct ib_event *event, void *context)
{
	struct rig_end *end = context;

	EXPECT(end->rig, in_hardirq());
	set_bit(event->event, &end->events);
}

static struct rig_end *other_end(struct rig_end *end)
{
	return end == &end->rig->a ? &end->rig->b : &end->rig->a;
}

static struct rdma_ah_attr path_to(u16 dlid)
{
	return (struct rdma_ah_attr){
		.type = RDMA_AH_ATTR_TYPE_IB,
		.port_num = 1,
		.ib.dlid = dlid,
	};
}

static u16 lid_of(const struct rig_end *end)
{
	return hcasim_port_lid(hcasim_port(end->adapter, 1));
}

struct ib_cq *rig_create_cq(struct rig_end *end, u32 entries, u32 vector)
{
	struct ib_cq_init_attr attr = { .cqe = entries, .comp_vector = vector };

	return ib_create_cq(&end->adapter->ibdev, on_completion, on_event, end, &attr);
}

struct ib_qp *rig_create_qp(struct rig_end *end, struct ib_cq *send_cq, struct ib_cq *recv_cq)
{
	const struct rig_shape *shape = &end->rig->shape;
	struct ib_qp_init_attr attr = {
		.event_handler = on_event,
		.qp_context = end,
		.send_cq = send_cq,
		.recv_cq = recv_cq,
		.srq = end->srq,
		.cap = { RIG_DEPTH, RIG_DEPTH, RIG_SGES, RIG_SGES },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = shape->datagram ? IB_QPT_UD : IB_QPT_RC,
		.create_flags = end == &end->rig->b ? shape->b_create_flags : 0,
	};

	return ib_create_qp(end->pd, &attr);
}

struct ib_ah *rig_create_ah(struct rig_end *end, u16 dlid, const union ib_gid *dgid)
{
	struct rdma_ah_attr attr = path_to(dlid);

	if (dgid)
		rdma_ah_set_grh(&attr, (union ib_gid *)dgid, 0, 0, 1, 0);
	return rdma_create_ah(end->pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
}

static int end_create(struct rig_end *end, u32 recv_cq_entries)
{
	struct ib_device *ibdev = &end->adapter->ibdev;
	struct ib_srq_init_attr srq_attr = {
		.event_handler = on_event,
		.srq_context = end,
		.attr = { .max_wr = RIG_DEPTH, .max_sge = RIG_SGES },
	};
	u64 dma;
	int i;

	end->data = kzalloc(RIG_BYTES, GFP_KERNEL);
	if (!end->data)
		return -ENOMEM;
	dma = ib_dma_map_single(ibdev, end->data, RIG_BYTES, DMA_BIDIRECTIONAL);
	if (ib_dma_mapping_error(ibdev, dma))
		return -ENOMEM;
	end->dma = dma;

	end->pd = ib_alloc_pd(ibdev, 0);
	if (IS_ERR(end->pd))
		return PTR_ERR(end->pd);
	end->ah = rig_create_ah(end, lid_of(other_end(end)), NULL);
	if (IS_ERR(end->ah))
		return PTR_ERR(end->ah);
	end->send_cq = rig_create_cq(end, RIG_QPS * RIG_DEPTH, 0);
	if (IS_ERR(end->send_cq))
		return PTR_ERR(end->send_cq);
	end->recv_cq = rig_create_cq(end, recv_cq_entries, 0);
	if (IS_ERR(end->recv_cq))
		return PTR_ERR(end->recv_cq);
	if (end->rig->shape.srq) {
		end->srq = ib_create_srq(end->pd, &srq_attr);
		if (IS_ERR(end->srq))
			return PTR_ERR(end->srq);
	}
	for (i = 0; i < RIG_QPS; i++) {
		end->qp[i] = rig_create_qp(end, end->send_cq, end->recv_cq);
		if (IS_ERR(end->qp[i]))
			return PTR_ERR(end->qp[i]);
	}
	return 0;
}

/* Copes with an end that was made only in part. */
static void end_destroy(struct rig_end *end)
{
	int i;

	for (i = 0; i < RIG_QPS; i++)
		if (!IS_ERR_OR_NULL(end->qp[i]))
			ib_destroy_qp(end->qp[i]);
	if (!IS_ERR_OR_NULL(end->srq))
		ib_destroy_srq(end->srq);
	if (!IS_ERR_OR_NULL(end->recv_cq))
		ib_destroy_cq(end->recv_cq);
	if (!IS_ERR_OR_NULL(end->send_cq))
		ib_destroy_cq(end->send_cq);
	if (!IS_ERR_OR_NULL(end->ah))
		rdma_destroy_ah(end->ah, RDMA_DESTROY_AH_SLEEPABLE);
	if (!IS_ERR_OR_NULL(end->pd))
		ib_dealloc_pd(end->pd);
	if (end->dma)
		ib_dma_unmap_single(&end->adapter->ibdev, end->dma, RIG_BYTES,
				    DMA_BIDIRECTIONAL);
	kfree(end->data);

	for (i = 0; i < HCASIM_KNOB_COUNT; i++)
		rig_set(end, i, "0");
}

/* The caller has set the adapters and the shape, and destroys the rig even on failure. */
int rig_create(struct rig *rig)
{
	rig->a.rig = rig;
	rig->b.rig = rig;
	rig->timers.min_rnr_timer = IB_RNR_TIMER_001_28;
	rig->timers.timeout = 8;

	return end_create(&rig->a, RIG_QPS * RIG_DEPTH) ?:
	       end_create(&rig->b, rig->shape.short_cq ? 2 : RIG_QPS * RIG_DEPTH) ?:
	       rig_connect(rig);
}

void rig_destroy(struct rig *rig)
{
	end_destroy(&rig->b);
	end_destroy(&rig->a);
}

int rig_move(struct ib_qp *qp, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	return ib_modify_qp(qp, &attr, IB_QP_STATE);
}

/* Resets @qp and takes it up as far as @last. */
int rig_start(struct rig *rig, struct ib_qp *qp, struct ib_qp *peer, enum ib_qp_state last)
{
	static const int ud_masks[] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY,
		[IB_QPS_RTS] = IB_QP_SQ_PSN,
	};
	static const int rc_masks[] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS,
		[IB_QPS_RTR] = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			       IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
		[IB_QPS_RTS] = IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
			       IB_QP_SQ_PSN | IB_QP_MAX_QP_RD_ATOMIC,
	};
	const int *masks = qp->qp_type == IB_QPT_UD ? ud_masks : rc_masks;
	struct ib_qp_attr attr = rig->timers;
	int err = 0;

	attr.port_num = 1;
	attr.qkey = RIG_QKEY;
	attr.ah_attr = path_to(lid_of(peer->qp_context));
	attr.path_mtu = IB_MTU_2048;
	attr.dest_qp_num = peer->qp_num;
	attr.rq_psn = FIRST_PSN;
	attr.sq_psn = FIRST_PSN;
	for (attr.qp_state = IB_QPS_RESET; attr.qp_state <= last && !err; attr.qp_state++)
		err = ib_modify_qp(qp, &attr, IB_QP_STATE | masks[attr.qp_state]);
	return err;
}

int rig_connect(struct rig *rig)
{
	int i, err = 0;

	for (i = 0; i < RIG_QPS && !err; i++)
		err = rig_start(rig, rig->a.qp[i], rig->b.qp[i], IB_QPS_RTS) ?:
		      rig_start(rig, rig->b.qp[i], rig->a.qp[i], IB_QPS_RTS);
	return err;
}

enum ib_qp_state rig_state(struct ib_qp *qp)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	ib_query_qp(qp, &attr, IB_QP_STATE, &init);
	return attr.qp_state;
}

void rig_set(struct rig_end *end, enum hcasim_knob_id knob, const char *value)
{
	char text[16];

	strscpy(text, value, sizeof(text));
	EXPECT(end->rig, !hcasim_knob_store(&end->adapter->knobs[knob], text));
}

struct ib_sge rig_sge(struct rig_end *end, u32 offset, u32 length)
{
	return (struct ib_sge){ end->dma + offset, length, end->pd->local_dma_lkey };
}

/* A send of one SGE. If a datagram, it is for the other end's first QP. */
struct ib_ud_wr rig_wr(struct rig_end *end, struct ib_sge *sge, u32 flags)
{
	return (struct ib_ud_wr){
		.wr = { .sg_list = sge, .num_sge = 1, .opcode = IB_WR_SEND, .send_flags = flags },
		.ah = end->ah,
		.remote_qpn = other_end(end)->qp[0]->qp_num,
		.remote_qkey = RIG_QKEY,
	};
}

int rig_send(struct ib_qp *qp, u32 length, u32 flags)
{
	struct ib_sge sge = rig_sge(qp->qp_context, 0, length);
	struct ib_ud_wr wr = rig_wr(qp->qp_context, &sge, flags);

	wr.wr.num_sge = !!length;
	return ib_post_send(qp, &wr.wr, NULL);
}

/* All of them share one buffer. Each one's id is its place in the series. */
int rig_post_recvs(struct ib_qp *qp, u32 count, u32 length)
{
	struct ib_sge sge = rig_sge(qp->qp_context, 0, length);
	struct ib_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };
	int err = 0;

	for (; wr.wr_id < count && !err; wr.wr_id++)
		err = qp->srq ? ib_post_srq_recv(qp->srq, &wr, NULL) : ib_post_recv(qp, &wr, NULL);
	return err;
}

static u8 pattern(u32 index, u8 salt)
{
	return index % 251 + salt;
}

void rig_fill(struct rig_end *end, u8 salt)
{
	u32 i;

	for (i = 0; i < RIG_BYTES; i++)
		end->data[i] = pattern(i, salt);
	ib_dma_sync_single_for_device(&end->adapter->ibdev, end->dma, RIG_BYTES,
				      DMA_BIDIRECTIONAL);
}

/* Whether the start of rig_fill()'s pattern is found at @offset. */
bool rig_holds(struct rig_end *end, u32 offset, u32 length, u8 salt)
{
	u32 i;

	ib_dma_sync_single_for_cpu(&end->adapter->ibdev, end->dma, RIG_BYTES, DMA_BIDIRECTIONAL);
	for (i = 0; i < length; i++)
		if (end->data[offset + i] != pattern(i, salt))
			return false;
	return true;
}

/* The status is IB_WC_GENERAL_ERR if nothing comes. */
struct ib_wc rig_await(struct ib_cq *cq)
{
	struct ib_wc wc = { .status = IB_WC_GENERAL_ERR };
	int polled;

	read_poll_timeout(ib_poll_cq, polled, polled, POLL_US, PATIENCE_US, false, cq, 1, &wc);
	return wc;
}

bool rig_completes(struct ib_cq *cq, u32 count, enum ib_wc_status status)
{
	while (count--)
		if (rig_await(cq).status != status)
			return false;
	return true;
}

bool rig_stays_empty(struct ib_cq *cq)
{
	struct ib_wc wc;

	msleep(QUIET_MS);
	return !ib_poll_cq(cq, 1, &wc);
}

/* Waits for the event, and forgets it. */
bool rig_event(struct rig_end *end, enum ib_event_type type)
{
	bool seen;

	return !read_poll_timeout(test_and_clear_bit, seen, seen, POLL_US, PATIENCE_US, false,
				  type, &end->events);
}

/* Whether exactly @count interrupts have come since the last call. */
bool rig_interrupts(struct rig_end *end, int count)
{
	int seen;

	read_poll_timeout(atomic_read, seen, seen >= count, POLL_US, PATIENCE_US, false,
			  &end->interrupts);
	msleep(QUIET_MS);
	return atomic_xchg(&end->interrupts, 0) == count;
}
