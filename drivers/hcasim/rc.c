// SPDX-License-Identifier: GPL-2.0
/*
 * The reliable connected transport.
 *
 * A message crosses whole or not at all, and the next waits for its answer.
 * So every loss costs an ACK timeout, which is hardware's worst case.
 */

#include <linux/seq_file.h>

#include "adapter.h"
#include "cq.h"
#include "qp.h"
#include "switch.h"

#define RNR_RETRY_FOREVER	7
#define TIMEOUT_UNIT_NS		4096ULL
#define PSN_BITS		24

enum rc_answer {
	RC_ACK,
	RC_SILENCE,
	RC_BUSY,		/* held back by the link: wait, at no cost in tries */
	RC_NAK_RNR,
	RC_NAK_INVALID_REQUEST,
	RC_NAK_OPERATION,
};

struct rc_exchange {
	struct hcasim_qp *sender;
	const struct hcasim_send_wqe *wqe;
	u32 packets;
	ktime_t delay;		/* for RC_BUSY and RC_NAK_RNR */
};

/* From code 2 on, the times alternate between 20 and 30 us times 2^n. */
static ktime_t rnr_delay(u8 code)
{
	u32 step = code ?: 32;

	if (step == 1)
		return 10 * NSEC_PER_USEC;
	return (u64)(step & 1 ? 30 : 20) * NSEC_PER_USEC << (step / 2 - 1);
}

static ktime_t ack_timeout(const struct hcasim_qp *qp)
{
	return qp->attr.timeout ? TIMEOUT_UNIT_NS << qp->attr.timeout : KTIME_MAX;
}

static u32 mtu_shift(const struct hcasim_qp *qp)
{
	return ilog2(256) + qp->attr.path_mtu - IB_MTU_256;
}

static noinline bool rc_any_lost(struct hcasim_knob *knobs, u32 packets, u32 ppm)
{
	while (packets--)
		if (hcasim_knobs_random(knobs, HCASIM_PPM) < ppm)
			return true;
	return false;
}

/* Whether a fault takes one of the packets that arrive at @adapter. */
static __always_inline bool rc_lost(struct hcasim_adapter *adapter, u32 packets)
{
	u32 ppm = hcasim_knob_value(&adapter->knobs[HCASIM_RC_DROP_PPM]);

	if (hcasim_knob_take(&adapter->knobs[HCASIM_RC_DROP_NEXT]) ||
	    (unlikely(ppm) && rc_any_lost(adapter->knobs, packets, ppm))) {
		hcasim_count(adapter, fault_rc_drop);
		return true;
	}
	return false;
}

/* Books the next turn at a slow receiver, unless it comes too late to help. */
static noinline enum rc_answer rc_book_turn(struct hcasim_adapter *adapter,
					    struct rc_exchange *exchange, u32 gap_us)
{
	s64 free = atomic64_read(&adapter->rc_next_turn);
	ktime_t now = ktime_get();

	hcasim_count(adapter, fault_rc_gap);
	do {
		exchange->delay = max_t(ktime_t, free - now, 0);
		if (exchange->delay > ack_timeout(exchange->sender))
			return RC_SILENCE;
	} while (!atomic64_try_cmpxchg(&adapter->rc_next_turn, &free,
				       ktime_add_us(now + exchange->delay, gap_us)));
	return RC_BUSY;
}

static bool rc_accepts(const struct hcasim_qp *qp, const struct hcasim_port *port,
		       const struct hcasim_qp *sender)
{
	if (unlikely(qp->ibqp.qp_type != IB_QPT_RC || !hcasim_qp_receives(qp, port) ||
		     qp->attr.dest_qp_num != sender->ibqp.qp_num ||
		     hcasim_qp_peer_lid(qp) != hcasim_port_lid(sender->port))) {
		hcasim_count(qp->adapter, drop_no_qp);
		return false;
	}
	if (unlikely(!hcasim_pkeys_match(hcasim_qp_pkey(qp), hcasim_qp_pkey(sender)))) {
		hcasim_count(qp->adapter, drop_pkey);
		return false;
	}
	return true;
}

static bool rc_starved(struct hcasim_adapter *adapter)
{
	if (!hcasim_knob_on(&adapter->knobs[HCASIM_RC_NO_BUFFERS]))
		return false;
	hcasim_count(adapter, fault_rc_no_buffers);
	return true;
}

static enum rc_answer rc_respond(struct hcasim_qp *qp, struct rc_exchange *exchange)
{
	const struct hcasim_send_wqe *wqe = exchange->wqe;
	const struct hcasim_qp *sender = exchange->sender;
	s32 ahead = sign_extend32(sender->attr.sq_psn - qp->attr.rq_psn, PSN_BITS - 1);
	struct hcasim_cqe cqe = { .qp = qp };

	lockdep_assert_held(&qp->recv_lock);

	if (unlikely(ahead < 0)) {
		hcasim_count(qp->adapter, rc_duplicates);
		return RC_ACK;
	}
	if (unlikely(ahead > 0)) {
		hcasim_count(qp->adapter, drop_sequence);
		return RC_SILENCE;
	}

	if (unlikely(qp->state == IB_QPS_RTR && !qp->established)) {
		qp->established = true;
		hcasim_events_raise(&qp->events, IB_EVENT_COMM_EST);
	}

	/* Every packet but the last must be exactly as long as our MTU. */
	if (unlikely(sender->attr.path_mtu != qp->attr.path_mtu) &&
	    wqe->buffer.length > BIT(min(mtu_shift(sender), mtu_shift(qp)))) {
		hcasim_qp_break(qp);
		return RC_NAK_INVALID_REQUEST;
	}

	hcasim_cqe_from_wqe(&cqe, wqe);
	if (rc_starved(qp->adapter) || !hcasim_recv_message(&cqe, NULL, &wqe->buffer)) {
		qp->stats.rnr_naks_sent++;
		hcasim_count(qp->adapter, rnr_naks_sent);
		exchange->delay = rnr_delay(qp->attr.min_rnr_timer);
		return RC_NAK_RNR;
	}
	if (unlikely(cqe.status != IB_WC_SUCCESS))
		return cqe.status == IB_WC_LOC_LEN_ERR ? RC_NAK_INVALID_REQUEST :
							 RC_NAK_OPERATION;

	qp->attr.rq_psn += exchange->packets;
	hcasim_count(qp->adapter, rc_received);
	return RC_ACK;
}

static enum rc_answer rc_transmit(struct rc_exchange *exchange)
{
	struct hcasim_qp *sender = exchange->sender, *qp;
	enum rc_answer answer = RC_SILENCE;
	struct hcasim_port *port;
	u32 gap_us;

	if (!hcasim_port_passes(sender->port, IB_PORT_ACTIVE))
		return RC_SILENCE;
	port = hcasim_switch_route(sender->port, hcasim_qp_peer_lid(sender));
	if (!port || !hcasim_port_passes(port, IB_PORT_ARMED))
		return RC_SILENCE;

	gap_us = hcasim_knob_value(&port->adapter->knobs[HCASIM_RC_GAP_US]);
	if (unlikely(gap_us) && !sender->attempt.admitted)
		return rc_book_turn(port->adapter, exchange, gap_us);
	if (rc_lost(port->adapter, exchange->packets))
		return RC_SILENCE;

	qp = hcasim_qp_find(port, sender->attr.dest_qp_num);
	if (!qp)
		return RC_SILENCE;

	spin_lock(&qp->recv_lock);
	if (rc_accepts(qp, port, sender))
		answer = rc_respond(qp, exchange);
	spin_unlock(&qp->recv_lock);

	if (answer != RC_SILENCE && rc_lost(sender->adapter, 1))
		return RC_SILENCE;
	return answer;
}

static noinline enum ib_wc_status rc_missed(struct hcasim_qp *qp, enum rc_answer answer,
					    ktime_t delay)
{
	struct hcasim_rc_attempt *attempt = &qp->attempt;

	if (!attempt->first_miss)
		attempt->first_miss = ktime_get();
	attempt->admitted = answer == RC_BUSY;

	switch (answer) {
	case RC_NAK_INVALID_REQUEST:
		return IB_WC_REM_INV_REQ_ERR;
	case RC_NAK_OPERATION:
		return IB_WC_REM_OP_ERR;
	case RC_NAK_RNR:
		qp->stats.rnr_naks_received++;
		hcasim_count(qp->adapter, rnr_naks_received);
		if (++attempt->rnr_naks > qp->attr.rnr_retry &&
		    qp->attr.rnr_retry != RNR_RETRY_FOREVER)
			return IB_WC_RNR_RETRY_EXC_ERR;
		break;
	case RC_SILENCE:
		attempt->unanswered = true;
		delay = ack_timeout(qp);
		break;
	default:
		break;
	}
	hcasim_sq_wait(&qp->sq, delay);
	return IB_WC_SUCCESS;
}

/* The result counts only if the send queue has not been told to wait. */
enum ib_wc_status hcasim_rc_send(struct hcasim_qp *qp, const struct hcasim_send_wqe *wqe)
{
	struct rc_exchange exchange = { .sender = qp, .wqe = wqe };
	struct hcasim_rc_attempt *attempt = &qp->attempt;
	enum rc_answer answer;

	lockdep_assert_held(&qp->send_lock);

	if (unlikely(attempt->unanswered)) {
		attempt->unanswered = false;
		if (++attempt->timeouts > qp->attr.retry_cnt)
			return IB_WC_RETRY_EXC_ERR;
		qp->stats.retries++;
		hcasim_count(qp->adapter, retries);
	}

	exchange.packets = (((wqe->buffer.length ?: 1) - 1) >> mtu_shift(qp)) + 1;
	answer = rc_transmit(&exchange);
	if (unlikely(answer != RC_ACK))
		return rc_missed(qp, answer, exchange.delay);

	*attempt = (struct hcasim_rc_attempt){};
	qp->attr.sq_psn += exchange.packets;
	hcasim_count(qp->adapter, rc_sent);
	return IB_WC_SUCCESS;
}

void hcasim_rc_log_failure(struct hcasim_qp *qp, enum ib_wc_status status)
{
	const struct hcasim_rc_attempt *attempt = &qp->attempt;
	struct hcasim_rc_log *log = &qp->adapter->rc_log;
	ktime_t now = ktime_get();

	lockdep_assert_held(&qp->send_lock);

	spin_lock(&log->lock);
	log->entries[log->count++ % HCASIM_RC_FAILURES_KEPT] = (struct hcasim_rc_failure){
		.qpn = qp->ibqp.qp_num,
		.peer_qpn = qp->attr.dest_qp_num,
		.peer_lid = hcasim_qp_peer_lid(qp),
		.status = status,
		.rnr_naks = attempt->rnr_naks,
		.timeouts = attempt->timeouts,
		.elapsed_us = ktime_us_delta(now, attempt->first_miss ?: now),
	};
	spin_unlock(&log->lock);
	hcasim_count(qp->adapter, rc_failures);
}

static const char *status_name(enum ib_wc_status status)
{
	switch (status) {
	case IB_WC_RETRY_EXC_ERR:
		return "retry_exceeded";
	case IB_WC_RNR_RETRY_EXC_ERR:
		return "rnr_retry_exceeded";
	case IB_WC_REM_INV_REQ_ERR:
		return "remote_invalid_request";
	case IB_WC_REM_OP_ERR:
		return "remote_operation";
	case IB_WC_LOC_LEN_ERR:
		return "local_length";
	default:
		return "local_protection";
	}
}

static void show_failure(struct seq_file *seq, const struct hcasim_rc_failure *failure)
{
	bool refused = failure->status == IB_WC_REM_INV_REQ_ERR ||
		       failure->status == IB_WC_REM_OP_ERR;

	seq_printf(seq, "qpn=%#x peer_lid=%u peer_qpn=%#x status=%s ", failure->qpn,
		   failure->peer_lid, failure->peer_qpn, status_name(failure->status));
	seq_printf(seq, "tries=%u rnr_naks=%u timeouts=%u elapsed_us=%lld\n",
		   failure->rnr_naks + failure->timeouts + refused,
		   failure->rnr_naks, failure->timeouts, failure->elapsed_us);
}

int hcasim_rc_failures_show(struct seq_file *seq, void *unused)
{
	struct hcasim_rc_log *log = seq->private;
	u32 i;

	spin_lock_irq(&log->lock);
	i = log->count - min_t(u32, log->count, HCASIM_RC_FAILURES_KEPT);
	for (; i != log->count; i++)
		show_failure(seq, &log->entries[i % HCASIM_RC_FAILURES_KEPT]);
	spin_unlock_irq(&log->lock);
	return 0;
}
