// SPDX-License-Identifier: GPL-2.0
/*
 * Checks of the verbs rules that ordinary traffic never puts to the test.
 * They need two active adapters: a plain one, and one with offloads.
 */

#include <linux/seq_file.h>
#include <linux/slab.h>

#include "checks.h"
#include "rig.h"

#define SIGNALED IB_SEND_SIGNALED

static void scatter_gather(struct rig *rig)
{
	const u32 piece = 2001, total = RIG_SGES * piece, pages = RIG_BYTES / SZ_4K;
	struct rig_end *a = &rig->a, *b = &rig->b;
	struct ib_sge sges[RIG_SGES];
	struct ib_recv_wr recv = { .wr_id = 7, .sg_list = sges, .num_sge = pages };
	struct ib_ud_wr send = rig_wr(a, sges, SIGNALED);
	struct ib_wc wc;
	u32 i;

	for (i = 0; i < pages; i++)
		sges[i] = rig_sge(b, i * SZ_4K, SZ_4K);
	EXPECT(rig, !ib_post_srq_recv(b->srq, &recv, NULL));

	rig_fill(a, 1);
	for (i = 0; i < RIG_SGES; i++)
		sges[i] = rig_sge(a, i * piece, piece);
	send.wr.num_sge = RIG_SGES;
	send.wr.opcode = IB_WR_SEND_WITH_IMM;
	send.wr.ex.imm_data = cpu_to_be32(42);
	EXPECT(rig, !ib_post_send(a->qp[0], &send.wr, NULL));

	wc = rig_await(b->recv_cq);
	EXPECT(rig, !wc.status && wc.opcode == IB_WC_RECV && wc.qp == b->qp[0] && wc.wr_id == 7);
	EXPECT(rig, wc.wc_flags == IB_WC_WITH_IMM && wc.ex.imm_data == cpu_to_be32(42));
	EXPECT(rig, wc.byte_len == total && rig_holds(b, 0, total, 1) && !b->data[total]);

	EXPECT(rig, !rig_post_recvs(b->qp[0], 1, 8) && !rig_send(a->qp[0], 0, SIGNALED));
	wc = rig_await(b->recv_cq);
	EXPECT(rig, !wc.status && !wc.byte_len && !wc.wc_flags);
	EXPECT(rig, rig_completes(a->send_cq, 2, IB_WC_SUCCESS));
}

static void state_machine(struct rig *rig)
{
	struct ib_qp *qp = rig->a.qp[0], *peer = rig->b.qp[0];
	struct ib_qp_attr attr = { .min_rnr_timer = 5, .retry_cnt = 3 };
	struct ib_qp_init_attr init;

	EXPECT(rig, !ib_modify_qp(qp, &attr, IB_QP_MIN_RNR_TIMER));
	EXPECT(rig, ib_modify_qp(qp, &attr, IB_QP_RETRY_CNT) == -EINVAL);
	attr.min_rnr_timer = 32;
	EXPECT(rig, ib_modify_qp(qp, &attr, IB_QP_MIN_RNR_TIMER) == -EINVAL);
	EXPECT(rig, !ib_query_qp(qp, &attr, IB_QP_MIN_RNR_TIMER, &init));
	EXPECT(rig, attr.min_rnr_timer == 5 && attr.qp_state == IB_QPS_RTS);

	EXPECT(rig, !rig_move(qp, IB_QPS_RESET));
	EXPECT(rig, rig_post_recvs(qp, 1, 8) == -EINVAL);
	EXPECT(rig, rig_move(qp, IB_QPS_RTS) == -EINVAL);
	EXPECT(rig, rig_move(qp, IB_QPS_INIT) == -EINVAL);

	EXPECT(rig, !rig_start(rig, qp, peer, IB_QPS_RTR));
	EXPECT(rig, rig_send(qp, 8, SIGNALED) == -EINVAL);
	EXPECT(rig, !rig_post_recvs(qp, 1, 8) && !rig_send(peer, 8, 0));
	EXPECT(rig, rig_event(&rig->a, IB_EVENT_COMM_EST));

	/* The completion goes with the QP. */
	EXPECT(rig, !rig_move(qp, IB_QPS_RESET) && rig_stays_empty(rig->a.recv_cq));
}

static void full_queues(struct rig *rig)
{
	struct ib_qp *qp = rig->a.qp[0], *peer = rig->b.qp[0];
	const struct ib_send_wr *bad = NULL;
	struct ib_ud_wr first, second;
	struct ib_sge sge;
	int i;

	EXPECT(rig, !rig_post_recvs(peer, RIG_DEPTH, 8));
	for (i = 1; i < RIG_DEPTH; i++)
		EXPECT(rig, !rig_send(qp, 8, 0));
	EXPECT(rig, rig_stays_empty(rig->a.send_cq));

	sge = rig_sge(&rig->a, 0, 8);
	first = rig_wr(&rig->a, &sge, SIGNALED);
	second = first;
	first.wr.next = &second.wr;
	EXPECT(rig, ib_post_send(qp, &first.wr, &bad) == -ENOMEM && bad == &second.wr);

	/* Everything has been delivered, but nothing polled. */
	EXPECT(rig, rig_send(qp, 8, 0) == -ENOMEM && rig_post_recvs(peer, 1, 8) == -ENOMEM);
	EXPECT(rig, rig_completes(rig->a.send_cq, 1, IB_WC_SUCCESS));
	EXPECT(rig, rig_completes(rig->b.recv_cq, RIG_DEPTH, IB_WC_SUCCESS));
	EXPECT(rig, !rig_post_recvs(peer, RIG_DEPTH, 8));
	for (i = 0; i < RIG_DEPTH; i++)
		EXPECT(rig, !rig_send(qp, 8, 0));
}

static void cq_overrun(struct rig *rig)
{
	int i;

	EXPECT(rig, !rig_post_recvs(rig->b.qp[0], 3, 8));
	for (i = 0; i < 3; i++)
		EXPECT(rig, !rig_send(rig->a.qp[0], 8, 0));
	EXPECT(rig, rig_event(&rig->b, IB_EVENT_CQ_ERR) && rig_event(&rig->b, IB_EVENT_QP_FATAL));
	EXPECT(rig, rig_state(rig->b.qp[0]) == IB_QPS_ERR);
}

static void flush(struct rig *rig)
{
	struct ib_send_wr drain = { .opcode = IB_WR_RDMA_WRITE };
	struct ib_qp *qp = rig->a.qp[0];

	rig->timers.rnr_retry = 7;
	EXPECT(rig, !rig_connect(rig) && !rig_post_recvs(qp, 2, 8));
	EXPECT(rig, !rig_send(qp, 8, 0) && !rig_send(qp, 8, 0));
	EXPECT(rig, ib_post_send(qp, &drain, NULL) == -EINVAL);

	EXPECT(rig, !rig_move(qp, IB_QPS_ERR));
	EXPECT(rig, !ib_post_send(qp, &drain, NULL) && !rig_post_recvs(qp, 1, 8));
	EXPECT(rig, rig_completes(rig->a.send_cq, 3, IB_WC_WR_FLUSH_ERR));
	EXPECT(rig, rig_completes(rig->a.recv_cq, 3, IB_WC_WR_FLUSH_ERR));
}

static void core_drain(struct rig *rig)
{
	struct ib_cq *cq = ib_alloc_cq(&rig->a.adapter->ibdev, NULL, 2, 0, IB_POLL_SOFTIRQ);
	u64 flushed = COUNTER(&rig->a, error_completions);
	struct ib_qp *qp;

	if (!EXPECT(rig, !IS_ERR(cq)))
		return;
	qp = rig_create_qp(&rig->a, cq, cq);
	if (EXPECT(rig, !IS_ERR(qp))) {
		EXPECT(rig, !rig_start(rig, qp, rig->b.qp[0], IB_QPS_RTS));
		ib_drain_qp(qp);
		EXPECT(rig, COUNTER(&rig->a, error_completions) == flushed + 2);
		ib_destroy_qp(qp);
	}
	ib_free_cq(cq);
}

static void srq_events(struct rig *rig)
{
	struct ib_srq_attr attr = { .srq_limit = 2 };
	struct rig_end *a = &rig->a, *b = &rig->b;

	EXPECT(rig, !rig_post_recvs(b->qp[0], 3, 8) && !ib_modify_srq(b->srq, &attr, IB_SRQ_LIMIT));
	EXPECT(rig, !rig_send(a->qp[0], 8, 0) && rig_completes(b->recv_cq, 1, IB_WC_SUCCESS));
	EXPECT(rig, rig_stays_empty(b->recv_cq) && !b->events);
	EXPECT(rig, !rig_send(a->qp[0], 8, 0) && rig_completes(b->recv_cq, 1, IB_WC_SUCCESS));
	EXPECT(rig, rig_event(b, IB_EVENT_SRQ_LIMIT_REACHED));

	/* The last buffer is not flushed, but stays for the other QP. */
	EXPECT(rig, !rig_move(b->qp[0], IB_QPS_ERR) && rig_event(b, IB_EVENT_QP_LAST_WQE_REACHED));
	EXPECT(rig, !rig_send(a->qp[1], 8, 0) && rig_await(b->recv_cq).qp == b->qp[1]);
	EXPECT(rig, rig_stays_empty(b->recv_cq) && !b->events);
}

static void rnr_retries(struct rig *rig)
{
	struct rig_end *a = &rig->a, *b = &rig->b;
	u8 retries;

	for (retries = 0; retries < 7; retries++) {
		u64 naks = COUNTER(b, rnr_naks_sent);
		ktime_t start;

		rig->timers.rnr_retry = retries;
		EXPECT(rig, !rig_connect(rig));
		start = ktime_get();
		EXPECT(rig, !rig_send(a->qp[0], 8, 0));
		EXPECT(rig, rig_completes(a->send_cq, 1, IB_WC_RNR_RETRY_EXC_ERR));
		EXPECT(rig, ktime_us_delta(ktime_get(), start) >= retries * 1280);
		EXPECT(rig, COUNTER(b, rnr_naks_sent) - naks == retries + 1);
		EXPECT(rig, rig_state(a->qp[0]) == IB_QPS_ERR);
	}

	rig->timers.rnr_retry = 7;
	rig->timers.min_rnr_timer = IB_RNR_TIMER_000_32;
	EXPECT(rig, !rig_connect(rig) && !rig_send(a->qp[0], 8, SIGNALED));
	EXPECT(rig, rig_stays_empty(a->send_cq) && !rig_post_recvs(b->qp[0], 1, 8));
	EXPECT(rig, rig_completes(a->send_cq, 1, IB_WC_SUCCESS));
}

static void transport_retries(struct rig *rig)
{
	struct rig_end *a = &rig->a, *b = &rig->b;
	u8 retries;

	rig_set(b, HCASIM_RC_DROP_PPM, "1000000");
	for (retries = 0; retries <= 7; retries++) {
		u64 lost = COUNTER(b, fault_rc_drop);
		ktime_t start;

		rig->timers.retry_cnt = retries;
		EXPECT(rig, !rig_connect(rig));
		start = ktime_get();
		EXPECT(rig, !rig_send(a->qp[0], 8, 0));
		EXPECT(rig, rig_completes(a->send_cq, 1, IB_WC_RETRY_EXC_ERR));
		EXPECT(rig, ktime_get() - start >= (retries + 1) * (4096 << rig->timers.timeout));
		EXPECT(rig, COUNTER(b, fault_rc_drop) - lost == retries + 1);
	}
}

static void lost_packets(struct rig *rig)
{
	struct rig_end *a = &rig->a, *b = &rig->b;
	u64 duplicates = COUNTER(b, rc_duplicates), retries = COUNTER(a, retries);

	/* Two requests and then an acknowledgment. */
	rig->timers.retry_cnt = 3;
	EXPECT(rig, !rig_connect(rig) && !rig_post_recvs(b->qp[0], 2, SZ_16K));
	rig_set(b, HCASIM_RC_DROP_NEXT, "2");
	rig_set(a, HCASIM_RC_DROP_NEXT, "1");
	EXPECT(rig, !rig_send(a->qp[0], SZ_16K, SIGNALED));
	EXPECT(rig, rig_completes(a->send_cq, 1, IB_WC_SUCCESS));
	EXPECT(rig, rig_completes(b->recv_cq, 1, IB_WC_SUCCESS) && rig_stays_empty(b->recv_cq));
	EXPECT(rig, COUNTER(a, retries) == retries + 3);
	EXPECT(rig, COUNTER(b, rc_duplicates) == duplicates + 1);
}

static void bad_requests(struct rig *rig)
{
	struct rig_end *a = &rig->a, *b = &rig->b;
	struct ib_sge sge = rig_sge(a, 0, 8);
	struct ib_ud_wr wr = rig_wr(a, &sge, 0);

	EXPECT(rig, !rig_post_recvs(b->qp[0], 2, 8) && !rig_send(a->qp[0], 9, 0));
	EXPECT(rig, rig_completes(a->send_cq, 1, IB_WC_REM_INV_REQ_ERR));
	EXPECT(rig, rig_completes(b->recv_cq, 1, IB_WC_LOC_LEN_ERR));
	EXPECT(rig, rig_completes(b->recv_cq, 1, IB_WC_WR_FLUSH_ERR));

	sge.lkey = b->pd->local_dma_lkey;
	EXPECT(rig, !ib_post_send(a->qp[1], &wr.wr, NULL));
	EXPECT(rig, rig_completes(a->send_cq, 1, IB_WC_LOC_PROT_ERR));

	wr.wr.num_sge = RIG_SGES + 1;
	EXPECT(rig, !rig_connect(rig) && ib_post_send(a->qp[0], &wr.wr, NULL) == -EINVAL);
}

static void datagram_keys(struct rig *rig)
{
	struct rig_end *a = &rig->a, *b = &rig->b;
	u64 qkey_drops = COUNTER(b, drop_qkey), pkey_drops = COUNTER(b, drop_pkey);
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTS, .qkey = RIG_QKEY + 1 };
	struct ib_wc wc;

	rig_fill(a, 3);
	EXPECT(rig, !rig_post_recvs(b->qp[0], 2, 140) && !rig_send(a->qp[0], 100, 0));
	wc = rig_await(b->recv_cq);
	EXPECT(rig, !wc.status && wc.byte_len == 140 && rig_holds(b, 40, 100, 3));
	EXPECT(rig, wc.src_qp == a->qp[0]->qp_num && !(wc.wc_flags & IB_WC_GRH));

	/* The last slot of the table holds no valid key. */
	rig->timers.pkey_index = HCASIM_PKEYS - 1;
	EXPECT(rig, !rig_start(rig, a->qp[1], b->qp[0], IB_QPS_RTS) && !rig_send(a->qp[1], 8, 0));
	EXPECT(rig, !ib_modify_qp(b->qp[0], &attr, IB_QP_QKEY) && !rig_send(a->qp[0], 8, 0));
	EXPECT(rig, rig_stays_empty(b->recv_cq));
	EXPECT(rig, COUNTER(b, drop_pkey) == pkey_drops + 1);
	EXPECT(rig, COUNTER(b, drop_qkey) == qkey_drops + 1);
}

static void datagram_lengths(struct rig *rig)
{
	struct rig_end *a = &rig->a, *b = &rig->b;

	EXPECT(rig, !rig_send(a->qp[0], HCASIM_MAX_MTU + 1, 0) && !rig_send(a->qp[0], 8, 0));
	EXPECT(rig, rig_completes(a->send_cq, 1, IB_WC_LOC_LEN_ERR));
	EXPECT(rig, rig_completes(a->send_cq, 1, IB_WC_WR_FLUSH_ERR));
	EXPECT(rig, rig_state(a->qp[0]) == IB_QPS_SQE && !rig_move(a->qp[0], IB_QPS_RTS));

	/* No room for the GRH. */
	EXPECT(rig, !rig_post_recvs(b->qp[0], 1, HCASIM_MAX_MTU));
	EXPECT(rig, !rig_send(a->qp[0], HCASIM_MAX_MTU, SIGNALED));
	EXPECT(rig, rig_completes(a->send_cq, 1, IB_WC_SUCCESS));
	EXPECT(rig, rig_completes(b->recv_cq, 1, IB_WC_LOC_LEN_ERR));
	EXPECT(rig, rig_event(b, IB_EVENT_QP_FATAL) && rig_state(b->qp[0]) == IB_QPS_ERR);
}

static void loop_back(struct rig *rig, struct rig_end *end, u32 copies)
{
	union ib_gid group = { .raw = { 0xff, 0x12, [15] = 1 } };
	struct ib_sge sge = rig_sge(end, 0, 8);
	struct ib_ud_wr wr = rig_wr(end, &sge, 0);
	const u16 mlid = 0xc3ff;
	int i;

	wr.remote_qpn = IB_MULTICAST_QPN;
	wr.ah = rig_create_ah(end, mlid, &group);
	if (!EXPECT(rig, !IS_ERR(wr.ah)))
		return;

	for (i = 0; i < RIG_QPS; i++)
		EXPECT(rig, !ib_attach_mcast(end->qp[i], &group, mlid) &&
		       !rig_post_recvs(end->qp[i], 1, 48));
	EXPECT(rig, !ib_post_send(end->qp[0], &wr.wr, NULL));
	while (copies--)
		EXPECT(rig, rig_await(end->recv_cq).wc_flags & IB_WC_GRH);
	EXPECT(rig, rig_stays_empty(end->recv_cq));

	for (i = 0; i < RIG_QPS; i++)
		EXPECT(rig, !ib_detach_mcast(end->qp[i], &group, mlid));
	EXPECT(rig, ib_detach_mcast(end->qp[0], &group, mlid) == -EINVAL);
	rdma_destroy_ah(wr.ah, RDMA_DESTROY_AH_SLEEPABLE);
}

static void multicast_loopback(struct rig *rig)
{
	loop_back(rig, &rig->a, RIG_QPS);
	loop_back(rig, &rig->b, RIG_QPS - 1);
}

static void arming(struct rig *rig)
{
	const int report = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct rig_end *b = &rig->b;
	struct ib_qp *qp = rig->a.qp[0];

	EXPECT(rig, !rig_post_recvs(b->qp[0], 8, 8) && !rig_send(qp, 8, 0));
	EXPECT(rig, ib_req_notify_cq(b->recv_cq, report) == 1 && rig_interrupts(b, 0));
	EXPECT(rig, !rig_send(qp, 8, 0) && !rig_send(qp, 8, 0) && rig_interrupts(b, 1));
	EXPECT(rig, rig_completes(b->recv_cq, 3, IB_WC_SUCCESS));

	EXPECT(rig, !ib_req_notify_cq(b->recv_cq, IB_CQ_SOLICITED | IB_CQ_REPORT_MISSED_EVENTS));
	EXPECT(rig, !rig_send(qp, 8, 0) && rig_interrupts(b, 0));
	EXPECT(rig, !rig_send(qp, 8, IB_SEND_SOLICITED) && rig_interrupts(b, 1));
}

static void check_vector(struct rig *rig, struct ib_cq *cq, u32 vector)
{
	struct ib_qp *qp = rig_create_qp(&rig->a, cq, cq);

	if (!EXPECT(rig, !IS_ERR(qp)))
		return;
	EXPECT(rig, !rig_start(rig, qp, rig->b.qp[0], IB_QPS_INIT));
	EXPECT(rig, !rig_move(qp, IB_QPS_ERR) && !ib_req_notify_cq(cq, IB_CQ_NEXT_COMP));
	EXPECT(rig, !rig_send(qp, 0, 0) && rig_interrupts(&rig->a, 1));
	EXPECT(rig, READ_ONCE(rig->a.interrupt_cpu) == vector);
	ib_destroy_qp(qp);
}

static void vectors(struct rig *rig)
{
	u32 vector;

	for (vector = 0; vector < num_online_cpus(); vector++) {
		struct ib_cq *cq = rig_create_cq(&rig->a, 1, vector);

		if (!EXPECT(rig, !IS_ERR(cq)))
			return;
		check_vector(rig, cq, vector);
		ib_destroy_cq(cq);
	}
	EXPECT(rig, rig_create_cq(&rig->a, 1, vector) == ERR_PTR(-EINVAL));
}

/* Returns the microseconds from the first of @messages to their interrupt. */
static s64 time_to_interrupt(struct rig *rig, u32 messages)
{
	ktime_t start = ktime_get();
	s64 elapsed;

	EXPECT(rig, !rig_post_recvs(rig->b.qp[0], messages, 8));
	EXPECT(rig, !ib_req_notify_cq(rig->b.recv_cq, IB_CQ_NEXT_COMP));
	while (messages--)
		EXPECT(rig, !rig_send(rig->a.qp[0], 8, 0));
	do {
		cond_resched();
		elapsed = ktime_us_delta(ktime_get(), start);
	} while (!atomic_read(&rig->b.interrupts) && elapsed < 10 * USEC_PER_SEC);
	EXPECT(rig, rig_interrupts(&rig->b, 1));
	return elapsed;
}

static void moderation(struct rig *rig)
{
	const u16 period_us = 60000;
	s64 quickest = S64_MAX;
	int i;

	EXPECT(rig, !rdma_set_cq_moderation(rig->b.recv_cq, 4, period_us));
	EXPECT(rig, time_to_interrupt(rig, 3) >= period_us);

	/* The best of several, since a guest can lose its CPU at any time. */
	for (i = 0; i < 5; i++)
		quickest = min(quickest, time_to_interrupt(rig, 4));
	EXPECT(rig, quickest < period_us);
}

static void late_interrupts(struct rig *rig)
{
	ktime_t start = ktime_get();

	rig_set(&rig->b, HCASIM_HOLD_RX_IRQ, "100ms");
	time_to_interrupt(rig, 1);
	EXPECT(rig, ktime_ms_delta(ktime_get(), start) >= 100);

	rig_set(&rig->b, HCASIM_RX_IRQ_DELAY_US, "30000");
	EXPECT(rig, time_to_interrupt(rig, 2) >= 30000);
}

static void deferred_mode(struct rig *rig)
{
	struct rig_end *a = &rig->a, *b = &rig->b;
	u64 shuffled = COUNTER(b, shuffled_completions), next_id[RIG_QPS] = {};
	int i;

	/* Two messages hold the link for a second, so the third leaves after the refill. */
	rig_set(a, HCASIM_DEFERRED, "on");
	rig_set(a, HCASIM_RATE_MBPS, "1");
	EXPECT(rig, !rig_post_recvs(b->qp[0], 3, RIG_BYTES));
	EXPECT(rig, !rig_send(a->qp[0], RIG_BYTES, 0) && !rig_send(a->qp[0], RIG_BYTES, 0));
	EXPECT(rig, !rig_send(a->qp[0], 100, SIGNALED));
	rig_fill(a, 9);
	EXPECT(rig, rig_completes(a->send_cq, 1, IB_WC_SUCCESS) && rig_holds(b, 0, 100, 9));

	rig_set(a, HCASIM_RATE_MBPS, "0");
	rig_set(b, HCASIM_DEFERRED, "on");
	EXPECT(rig, !rig_connect(rig));
	for (i = 0; i < RIG_QPS; i++)
		EXPECT(rig, !rig_post_recvs(b->qp[i], RIG_DEPTH, 8));
	for (i = 0; i < RIG_QPS * RIG_DEPTH; i++)
		EXPECT(rig, !rig_send(a->qp[i % RIG_QPS], 8, SIGNALED));
	EXPECT(rig, rig_completes(a->send_cq, RIG_QPS * RIG_DEPTH, IB_WC_SUCCESS));

	/* Shuffled, yet in order within each QP. */
	EXPECT(rig, COUNTER(b, shuffled_completions) > shuffled);
	for (i = 0; i < RIG_QPS * RIG_DEPTH; i++) {
		struct ib_wc wc = rig_await(b->recv_cq);

		EXPECT(rig, !wc.status && wc.wr_id == next_id[wc.qp == b->qp[1]]++);
	}
}

static void fair_shares(struct rig *rig)
{
	static const u32 sizes[RIG_QPS] = { SZ_16K, SZ_2K };
	struct rig_end *a = &rig->a, *b = &rig->b;
	u32 bytes[RIG_QPS] = {};
	int i;

	/* A long message from each holds the link while both queues fill. */
	rig_set(a, HCASIM_RATE_MBPS, "1");
	EXPECT(rig, !rig_post_recvs(b->qp[0], RIG_DEPTH, RIG_BYTES));
	EXPECT(rig, !rig_post_recvs(b->qp[1], RIG_DEPTH, RIG_BYTES));
	for (i = 0; i < RIG_QPS; i++)
		EXPECT(rig, !rig_send(a->qp[i], RIG_BYTES, 0));
	EXPECT(rig, rig_completes(b->recv_cq, RIG_QPS, IB_WC_SUCCESS));
	for (i = RIG_QPS; i < RIG_QPS * RIG_DEPTH; i++)
		EXPECT(rig, !rig_send(a->qp[i % RIG_QPS], sizes[i % RIG_QPS], 0));
	rig_set(a, HCASIM_RATE_MBPS, "100");

	for (i = 0; i < RIG_DEPTH; i++) {
		struct ib_wc wc = rig_await(b->recv_cq);

		bytes[wc.qp == b->qp[1]] += wc.byte_len;
	}
	EXPECT(rig, bytes[0] && abs((s32)(bytes[0] - bytes[1])) <= 2 * sizes[0]);
}

#define CHECK(function, ...) { #function, function, { __VA_ARGS__ } }

static const struct check {
	const char *name;
	void (*run)(struct rig *rig);
	struct rig_shape shape;
} checks[] = {
	CHECK(scatter_gather, .srq = true),
	CHECK(state_machine),
	CHECK(full_queues),
	{ "full_srq", full_queues, { .srq = true } },
	CHECK(cq_overrun, .short_cq = true),
	CHECK(flush),
	CHECK(core_drain),
	CHECK(srq_events, .srq = true),
	CHECK(rnr_retries),
	CHECK(transport_retries),
	CHECK(lost_packets),
	CHECK(bad_requests),
	CHECK(datagram_keys, .datagram = true),
	CHECK(datagram_lengths, .datagram = true),
	CHECK(multicast_loopback, .datagram = true,
	      .b_create_flags = IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK),
	CHECK(arming),
	CHECK(vectors),
	CHECK(moderation),
	CHECK(late_interrupts),
	CHECK(deferred_mode),
	CHECK(fair_shares),
};

void hcasim_checks_list(struct seq_file *seq)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(checks); i++)
		seq_printf(seq, "%s\n", checks[i].name);
}

static int run_check(const struct check *check, struct hcasim_adapter *a,
		     struct hcasim_adapter *b)
{
	struct rig *rig = kzalloc(sizeof(*rig), GFP_KERNEL);
	int err;

	if (!rig)
		return -ENOMEM;

	rig->a.adapter = a;
	rig->b.adapter = b;
	rig->shape = check->shape;
	err = rig_create(rig);
	if (!err)
		check->run(rig);
	rig_destroy(rig);

	if (!err && rig->failed)
		err = -EIO;
	kfree(rig);
	return err;
}

int hcasim_check_run(const char *name, struct hcasim_adapter *a, struct hcasim_adapter *b)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(checks); i++)
		if (!strcmp(name, checks[i].name))
			return run_check(&checks[i], a, b);
	pr_err("no check '%s': read the file for a list\n", name);
	return -EINVAL;
}
