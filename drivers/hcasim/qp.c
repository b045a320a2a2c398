// SPDX-License-Identifier: GPL-2.0
/* Queue pairs: their lifetime, attributes and states. */

#include <linux/seq_file.h>
#include <linux/slab.h>

#include "adapter.h"
#include "breakage.h"
#include "cq.h"
#include "offload.h"
#include "qp.h"

#define MAX_QPN			(IB_MULTICAST_QPN - 1)
#define PSN_MASK		GENMASK(23, 0)
#define MAX_TIMER_CODE		31
#define MAX_RETRIES		7
#define OFFLOAD_CREATE_FLAGS	(IB_QP_CREATE_IPOIB_UD_LSO | \
				 IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK)

/* The result is good until the caller leaves its RCU read-side section. */
struct hcasim_qp *hcasim_qp_find(struct hcasim_port *port, u32 qpn)
{
	struct hcasim_qp *qp;

	if (qpn < ARRAY_SIZE(port->management_qps))
		qp = rcu_dereference(port->management_qps[qpn]);
	else
		qp = xa_load(&port->adapter->qps, qpn);
	if (unlikely(!qp))
		hcasim_count(port->adapter, drop_no_qp);
	return qp;
}

static void qp_discard_work(struct hcasim_qp *qp)
{
	hcasim_hold_reset(qp);
	hcasim_pacer_remove(qp);
	hcasim_cq_purge(to_cq(qp->ibqp.send_cq), qp);
	hcasim_cq_purge(to_cq(qp->ibqp.recv_cq), qp);
	hcasim_sq_reset(&qp->sq);
	hcasim_rq_reset(&qp->own_rq);
	qp->attempt = (struct hcasim_rc_attempt){};
	qp->established = false;
	WRITE_ONCE(qp->broken, false);
}

/* The caller kicks the send queue, once it has dropped the receive lock. */
static void qp_set_state(struct hcasim_qp *qp, enum ib_qp_state state)
{
	lockdep_assert_held(&qp->send_lock);
	lockdep_assert_held(&qp->recv_lock);

	if (state == qp->state)
		return;

	/* Sends still to be flushed must not leave once the queue restarts. */
	while (qp->state == IB_QPS_SQE && hcasim_sq_ready(&qp->sq))
		hcasim_send_next(qp);

	WRITE_ONCE(qp->state, state);
	if (state == IB_QPS_RESET) {
		qp_discard_work(qp);
	} else if (state == IB_QPS_ERR) {
		hcasim_sq_stop_waiting(&qp->sq);
		hcasim_recv_flush(qp);
		if (qp->ibqp.srq)
			hcasim_events_raise(&qp->events, IB_EVENT_QP_LAST_WQE_REACHED);
	}
}

void hcasim_qp_send_failed(struct hcasim_qp *qp, enum ib_wc_status status)
{
	bool connected = qp->ibqp.qp_type == IB_QPT_RC;

	if (connected)
		hcasim_rc_log_failure(qp, status);

	spin_lock(&qp->recv_lock);
	qp_set_state(qp, connected ? IB_QPS_ERR : IB_QPS_SQE);
	spin_unlock(&qp->recv_lock);
}

static void qp_finish_break(struct irq_work *work)
{
	struct hcasim_qp *qp = container_of(work, struct hcasim_qp, break_work);
	unsigned long flags;

	spin_lock_irqsave(&qp->send_lock, flags);
	spin_lock(&qp->recv_lock);
	if (READ_ONCE(qp->broken) && qp->state != IB_QPS_ERR) {
		hcasim_events_raise(&qp->events, IB_EVENT_QP_FATAL);
		qp_set_state(qp, IB_QPS_ERR);
	}
	spin_unlock(&qp->recv_lock);
	hcasim_send_kick(qp);
	spin_unlock_irqrestore(&qp->send_lock, flags);
}

/* Puts a QP in error from where its send lock cannot be taken. */
void hcasim_qp_break(struct hcasim_qp *qp)
{
	if (READ_ONCE(qp->state) == IB_QPS_ERR)
		return;
	WRITE_ONCE(qp->broken, true);
	irq_work_queue(&qp->break_work);
}

static bool attr_in_range(const struct hcasim_qp *qp, const struct ib_qp_attr *attr,
			  int mask)
{
	const struct hcasim_adapter *adapter = qp->adapter;

	if ((mask & IB_QP_PORT) && !rdma_is_port_valid(&adapter->ibdev, attr->port_num))
		return false;
	if ((mask & IB_QP_PKEY_INDEX) && attr->pkey_index >= HCASIM_PKEYS)
		return false;
	if ((mask & IB_QP_PATH_MTU) &&
	    (attr->path_mtu < IB_MTU_256 || attr->path_mtu > adapter->profile.mtu))
		return false;
	if ((mask & IB_QP_AV) && (attr->ah_attr.type != RDMA_AH_ATTR_TYPE_IB ||
				  attr->ah_attr.port_num != qp->port->number))
		return false;
	if ((mask & IB_QP_DEST_QPN) && attr->dest_qp_num > MAX_QPN)
		return false;
	if ((mask & IB_QP_MIN_RNR_TIMER) && attr->min_rnr_timer > MAX_TIMER_CODE)
		return false;
	if ((mask & IB_QP_TIMEOUT) && attr->timeout > MAX_TIMER_CODE)
		return false;
	if ((mask & IB_QP_RETRY_CNT) && attr->retry_cnt > MAX_RETRIES)
		return false;
	if ((mask & IB_QP_RNR_RETRY) && attr->rnr_retry > MAX_RETRIES)
		return false;
	if ((mask & IB_QP_MAX_QP_RD_ATOMIC) && attr->max_rd_atomic > HCASIM_MAX_RD_ATOMIC)
		return false;
	return !(mask & IB_QP_MAX_DEST_RD_ATOMIC) ||
	       attr->max_dest_rd_atomic <= HCASIM_MAX_RD_ATOMIC;
}

static void attr_store(struct hcasim_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	struct ib_qp_attr *stored = &qp->attr;

	if (mask & IB_QP_PORT)
		qp->port = hcasim_port(qp->adapter, attr->port_num);
	if (mask & IB_QP_PKEY_INDEX)
		stored->pkey_index = attr->pkey_index;
	if (mask & IB_QP_QKEY)
		stored->qkey = attr->qkey;
	if (mask & IB_QP_ACCESS_FLAGS)
		stored->qp_access_flags = attr->qp_access_flags;
	if (mask & IB_QP_AV) {
		stored->ah_attr = attr->ah_attr;
		/* The reference is the caller's. */
		stored->ah_attr.grh.sgid_attr = NULL;
	}
	if (mask & IB_QP_PATH_MTU)
		stored->path_mtu = attr->path_mtu;
	if (mask & IB_QP_DEST_QPN)
		stored->dest_qp_num = attr->dest_qp_num;
	if (mask & IB_QP_RQ_PSN)
		stored->rq_psn = attr->rq_psn;
	if (mask & IB_QP_SQ_PSN)
		stored->sq_psn = attr->sq_psn;
	if (mask & IB_QP_MIN_RNR_TIMER)
		stored->min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_TIMEOUT)
		stored->timeout = attr->timeout;
	if (mask & IB_QP_RETRY_CNT)
		stored->retry_cnt = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		stored->rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		stored->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		stored->max_dest_rd_atomic = attr->max_dest_rd_atomic;
}

static int qp_modify_locked(struct hcasim_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	enum ib_qp_state next = mask & IB_QP_STATE ? attr->qp_state : qp->state;

	if ((u32)next > IB_QPS_ERR ||
	    ((mask & IB_QP_CUR_STATE) && attr->cur_qp_state != qp->state) ||
	    !ib_modify_qp_is_ok(qp->state, next, qp->ibqp.qp_type, mask) ||
	    !attr_in_range(qp, attr, mask))
		return -EINVAL;
	if (next == IB_QPS_SQD || (mask & (IB_QP_ALT_PATH | IB_QP_PATH_MIG_STATE)))
		return -EOPNOTSUPP;

	attr_store(qp, attr, mask);
	qp_set_state(qp, next);
	return 0;
}

static int qp_modify(struct hcasim_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	bool reset;
	int err;

	might_sleep();

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;

	spin_lock_irq(&qp->send_lock);
	spin_lock(&qp->recv_lock);
	err = qp_modify_locked(qp, attr, mask);
	reset = qp->state == IB_QPS_RESET;
	spin_unlock(&qp->recv_lock);
	hcasim_send_kick(qp);
	spin_unlock_irq(&qp->send_lock);

	/* A timer from the QP's last life must not cut a wait short in its next. */
	if (reset)
		hrtimer_cancel(&qp->sq.timer);
	return err;
}

static int hcasim_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			    struct ib_udata *udata)
{
	struct hcasim_qp *qp = to_qp(ibqp);

	return hcasim_verb_fails(qp->adapter) ? -EIO : qp_modify(qp, attr, mask);
}

static void qp_snapshot(struct hcasim_qp *qp, struct ib_qp_attr *attr)
{
	spin_lock_irq(&qp->send_lock);
	spin_lock(&qp->recv_lock);
	*attr = qp->attr;
	attr->qp_state = qp->state;
	attr->cur_qp_state = qp->state;
	attr->port_num = qp->port->number;
	spin_unlock(&qp->recv_lock);
	spin_unlock_irq(&qp->send_lock);

	attr->sq_psn &= PSN_MASK;
	attr->rq_psn &= PSN_MASK;
}

static int hcasim_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			   struct ib_qp_init_attr *init)
{
	struct hcasim_qp *qp = to_qp(ibqp);

	might_sleep();

	if (hcasim_verb_fails(qp->adapter))
		return -EIO;
	qp_snapshot(qp, attr);
	*init = (struct ib_qp_init_attr){
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->sq.signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.create_flags = qp->create_flags,
		.port_num = attr->port_num,
	};
	return 0;
}

/* Checks the request and writes back what is granted, which is never more. */
static int qp_grant(const struct hcasim_adapter *adapter, struct ib_qp_init_attr *init)
{
	const struct hcasim_profile *profile = &adapter->profile;
	struct ib_qp_cap *cap = &init->cap;
	u32 allowed_flags = 0;

	switch (init->qp_type) {
	case IB_QPT_SMI:
	case IB_QPT_GSI:
		if (!rdma_is_port_valid(&adapter->ibdev, init->port_num))
			return -EINVAL;
		break;
	case IB_QPT_UD:
		if (profile->offloads)
			allowed_flags = OFFLOAD_CREATE_FLAGS;
		break;
	case IB_QPT_RC:
		break;
	default:
		return -EOPNOTSUPP;
	}
	if (init->create_flags & ~allowed_flags)
		return -EOPNOTSUPP;

	cap->max_inline_data = 0;
	if (init->srq) {
		cap->max_recv_wr = 0;
		cap->max_recv_sge = 0;
	}
	if (!init->send_cq || !init->recv_cq ||
	    max(cap->max_send_wr, cap->max_recv_wr) > profile->max_wr ||
	    max(cap->max_send_sge, cap->max_recv_sge) > profile->max_sge)
		return -EINVAL;
	return 0;
}

static int qp_publish(struct hcasim_qp *qp)
{
	struct hcasim_adapter *adapter = qp->adapter;
	struct ib_qp *ibqp = &qp->ibqp;
	int err;

	if (hcasim_qp_is_management(qp)) {
		ibqp->qp_num = ibqp->qp_type == IB_QPT_GSI;
		if (rcu_access_pointer(qp->port->management_qps[ibqp->qp_num]))
			return -EBUSY;
		rcu_assign_pointer(qp->port->management_qps[ibqp->qp_num], qp);
		return 0;
	}

	err = xa_alloc_cyclic(&adapter->qps, &ibqp->qp_num, qp, XA_LIMIT(2, MAX_QPN),
			      &adapter->next_qpn, GFP_KERNEL);
	return min(err, 0);
}

static void qp_unpublish(struct hcasim_qp *qp)
{
	if (hcasim_qp_is_management(qp))
		RCU_INIT_POINTER(qp->port->management_qps[qp->ibqp.qp_num], NULL);
	else
		xa_erase(&qp->adapter->qps, qp->ibqp.qp_num);
}

static int hcasim_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
			    struct ib_udata *udata)
{
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp };
	struct hcasim_adapter *adapter = to_adapter(ibqp->device);
	struct hcasim_qp *qp = to_qp(ibqp);
	int err;

	err = qp_grant(adapter, init);
	if (err)
		return err;

	qp->adapter = adapter;
	qp->port = hcasim_port(adapter, hcasim_qp_is_management(qp) ? init->port_num : 1);
	qp->attr.cap = init->cap;
	qp->create_flags = init->create_flags;
	qp->rq = init->srq ? &to_srq(init->srq)->rq : &qp->own_rq;
	spin_lock_init(&qp->send_lock);
	spin_lock_init(&qp->recv_lock);
	INIT_LIST_HEAD(&qp->turn.node);
	hcasim_hold_init(&qp->hold);
	init_irq_work(&qp->break_work, qp_finish_break);
	hcasim_events_init(&qp->events, event, ibqp->event_handler, init->qp_context);

	err = hcasim_ledger_add(&adapter->ledger, HCASIM_QP);
	if (err)
		return err;
	err = hcasim_sq_init(&qp->sq, init);
	if (err)
		goto remove_from_ledger;
	err = hcasim_rq_init(&qp->own_rq, init->cap.max_recv_wr, init->cap.max_recv_sge);
	if (err)
		goto free_sq;
	if (adapter->profile.offloads && init->qp_type == IB_QPT_UD) {
		qp->offload = kmalloc(sizeof(*qp->offload), GFP_KERNEL);
		if (!qp->offload) {
			err = -ENOMEM;
			goto free_rq;
		}
	}
	err = qp_publish(qp);
	if (err)
		goto free_offload;
	return 0;

free_offload:
	kfree(qp->offload);
free_rq:
	hcasim_rq_free(&qp->own_rq);
free_sq:
	hcasim_sq_free(&qp->sq);
remove_from_ledger:
	hcasim_ledger_remove(&adapter->ledger, HCASIM_QP);
	return err;
}

static int hcasim_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct ib_qp_attr reset = { .qp_state = IB_QPS_RESET };
	struct hcasim_qp *qp = to_qp(ibqp);

	qp_unpublish(qp);
	qp_modify(qp, &reset, IB_QP_STATE);
	hcasim_hold_cancel(qp);
	/* Expedited, since hardware does this in well under a jiffy. */
	synchronize_rcu_expedited();
	irq_work_sync(&qp->break_work);
	hcasim_events_sync(&qp->events);

	kfree(qp->offload);
	hcasim_rq_free(&qp->own_rq);
	hcasim_sq_free(&qp->sq);
	hcasim_ledger_remove(&qp->adapter->ledger, HCASIM_QP);
	return 0;
}

const struct ib_device_ops hcasim_qp_ops = {
	.create_qp = hcasim_create_qp,
	.modify_qp = hcasim_modify_qp,
	.query_qp = hcasim_query_qp,
	.destroy_qp = hcasim_destroy_qp,
	.post_send = hcasim_post_send,
	.post_recv = hcasim_post_recv,
	INIT_RDMA_OBJ_SIZE(ib_qp, hcasim_qp, ibqp),
};

/* Without the lock, so the indices may seem to have crossed. */
static u32 waiting(const u32 *head, const u32 *tail)
{
	return max_t(s32, READ_ONCE(*head) - READ_ONCE(*tail), 0);
}

static void show_qp(struct seq_file *seq, struct hcasim_qp *qp)
{
	static const char * const types[] = {
		[IB_QPT_SMI] = "SMI", [IB_QPT_GSI] = "GSI",
		[IB_QPT_RC] = "RC", [IB_QPT_UD] = "UD",
	};
	static const char * const states[] = {
		[IB_QPS_RESET] = "RESET", [IB_QPS_INIT] = "INIT",
		[IB_QPS_RTR] = "RTR", [IB_QPS_RTS] = "RTS",
		[IB_QPS_SQE] = "SQE", [IB_QPS_ERR] = "ERR",
	};
	const struct hcasim_qp_stats *stats = &qp->stats;
	struct ib_qp_attr attr;

	qp_snapshot(qp, &attr);
	seq_printf(seq, "qpn=%#x type=%s state=%s port=%u pkey=%#x srq=%d ",
		   qp->ibqp.qp_num, types[qp->ibqp.qp_type], states[attr.qp_state],
		   attr.port_num, hcasim_qp_pkey(qp), !!qp->ibqp.srq);
	if (qp->ibqp.qp_type == IB_QPT_RC) {
		seq_printf(seq, "peer_lid=%u peer_qpn=%#x mtu=%d access=%#x ",
			   attr.ah_attr.ib.dlid, attr.dest_qp_num,
			   max(ib_mtu_enum_to_int(attr.path_mtu), 0), attr.qp_access_flags);
		seq_printf(seq, "min_rnr_timer=%u rnr_retry=%u retry_cnt=%u timeout=%u ",
			   attr.min_rnr_timer, attr.rnr_retry, attr.retry_cnt, attr.timeout);
		seq_printf(seq, "rnr_naks_sent=%llu rnr_naks_received=%llu retries=%llu ",
			   stats->rnr_naks_sent, stats->rnr_naks_received, stats->retries);
	}
	seq_printf(seq, "sends_queued=%u recvs_posted=%u sent=%llu received=%llu\n",
		   waiting(&qp->sq.head, &qp->sq.next), waiting(&qp->rq->head, &qp->rq->tail),
		   stats->sent, stats->received);
}

int hcasim_qps_show(struct seq_file *seq, void *unused)
{
	struct hcasim_adapter *adapter = seq->private;
	struct hcasim_qp *qp;
	unsigned long qpn;
	u32 number;

	rcu_read_lock();
	rdma_for_each_port(&adapter->ibdev, number) {
		struct hcasim_port *port = hcasim_port(adapter, number);

		for (qpn = 0; qpn < ARRAY_SIZE(port->management_qps); qpn++) {
			qp = rcu_dereference(port->management_qps[qpn]);
			if (qp)
				show_qp(seq, qp);
		}
	}
	xa_for_each(&adapter->qps, qpn, qp)
		show_qp(seq, qp);
	rcu_read_unlock();
	return 0;
}
