// SPDX-License-Identifier: GPL-2.0
/* Creates QPs, reports their faults, and drains them before they go. */

#include "endpoint.h"
#include "owner.h"

/* Keeps the first fault that names a cause, since the others follow from it. */
void ibduo_endpoint_fail(struct ibduo_endpoint *endpoint,
			 enum ibduo_fault fault)
{
	enum ibduo_fault known = READ_ONCE(endpoint->fault);

	while (known != fault && (!known || known == IBDUO_FAULT_LOCAL)) {
		if (try_cmpxchg(&endpoint->fault, &known, fault)) {
			ibduo_task_wake(endpoint->task);
			return;
		}
	}
}

void ibduo_endpoint_fail_wc(struct ibduo_endpoint *endpoint,
			    const struct ib_wc *wc)
{
	switch (wc->status) {
	case IB_WC_RNR_RETRY_EXC_ERR:
		ibduo_endpoint_fail(endpoint, IBDUO_FAULT_RNR);
		break;
	case IB_WC_RETRY_EXC_ERR:
		ibduo_endpoint_fail(endpoint, IBDUO_FAULT_RETRY);
		break;
	case IB_WC_LOC_LEN_ERR:
	case IB_WC_BAD_RESP_ERR:
	case IB_WC_REM_INV_REQ_ERR:
	case IB_WC_REM_ACCESS_ERR:
	case IB_WC_REM_OP_ERR:
		ibduo_endpoint_fail(endpoint, IBDUO_FAULT_PROTOCOL);
		break;
	default:
		ibduo_endpoint_fail(endpoint, IBDUO_FAULT_LOCAL);
	}
}

static void ibduo_endpoint_event(struct ib_event *event, void *context)
{
	struct ibduo_endpoint *endpoint = context;

	switch (event->event) {
	case IB_EVENT_QP_LAST_WQE_REACHED:
		WRITE_ONCE(endpoint->last_wqe_reached, true);
		ibduo_task_wake(endpoint->task);
		break;
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
		ibduo_endpoint_fail(endpoint, IBDUO_FAULT_PROTOCOL);
		break;
	case IB_EVENT_QP_FATAL:
		ibduo_endpoint_fail(endpoint, IBDUO_FAULT_LOCAL);
		break;
	default:
		break;
	}
}

/* Can this CQ serve one more connection? */
int ibduo_endpoint_check_room(const struct ibduo_poller *poller)
{
	if (!ibduo_poller_cq(poller))
		return -EIO;
	return poller->spare < IBDUO_CONTROL_CQES ? -ENOSPC : 0;
}

/* @poller polls the send CQ, and the receive CQ unless @attr names another. */
int ibduo_endpoint_create(struct ibduo_endpoint *endpoint,
			  struct ibduo_poller *poller, struct ibduo_task *task,
			  struct ib_qp_init_attr *attr)
{
	struct ib_qp *qp;

	*endpoint = (struct ibduo_endpoint) {
		.poller = poller,
		.task = task,
		.last_used = jiffies,
	};
	attr->event_handler = ibduo_endpoint_event;
	attr->qp_context = endpoint;
	attr->send_cq = poller->cq;
	attr->recv_cq = attr->recv_cq ?: poller->cq;
	attr->sq_sig_type = IB_SIGNAL_REQ_WR;

	qp = ib_create_qp(poller->env->pd, attr);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	endpoint->qp = qp;
	return 0;
}

void ibduo_endpoint_control_done(struct ibduo_endpoint *endpoint)
{
	WRITE_ONCE(endpoint->control, endpoint->control - 1);
	if (endpoint->flushing)
		ibduo_task_wake(endpoint->task);
}

/* Makes the adapter give back every request. Nothing is posted after this. */
void ibduo_endpoint_break(struct ibduo_endpoint *endpoint)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	ibduo_poller_pause(endpoint->poller);
	endpoint->flushing = true;
	/* Stands for the marker, so that nobody takes the QP for drained. */
	endpoint->control++;
	ibduo_poller_resume(endpoint->poller);

	ib_modify_qp(endpoint->qp, &attr, IB_QP_STATE);
}

/*
 * The marker completes after every send and, once the last-WQE event has come,
 * after every buffer that the QP took from an SRQ, since they share one CQ.
 */
void ibduo_endpoint_post_marker(struct ibduo_endpoint *endpoint)
{
	/* Some providers read the larger request whatever the opcode. */
	struct ib_rdma_wr marker = {
		.wr.wr_id = IBDUO_WR_MARKER,
		.wr.opcode = IB_WR_SEND,
		.wr.send_flags = IB_SEND_SIGNALED,
	};

	/* If this is refused, the owner's deadline ends the drain. */
	ib_post_send(endpoint->qp, &marker.wr, NULL);
}

/*
 * Destroys the QP, then calls @release in the poller's place. A QP that is
 * not @drained takes its CQ with it: some providers leave completions there
 * that point to the freed QP, and others lose the SRQ buffers in them.
 */
void ibduo_endpoint_destroy(struct ibduo_endpoint *endpoint, bool drained,
			    void (*release)(struct ibduo_endpoint *endpoint))
{
	if (drained)
		ib_destroy_qp(endpoint->qp);
	ibduo_poller_pause(endpoint->poller);
	if (!drained) {
		ibduo_poller_break(endpoint->poller);
		ib_destroy_qp(endpoint->qp);
	}
	release(endpoint);
	ibduo_poller_resume(endpoint->poller);
}
