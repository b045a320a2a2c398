// SPDX-License-Identifier: GPL-2.0
/* The life of a connection, the same for both transports and directions. */

#include <linux/jhash.h>

#include "cm.h"
#include "dial.h"
#include "mute.h"

/* The receiver waits longer, so that it closes only for a vanished sender. */
#define IBDUO_SENDER_IDLE		(30 * HZ)
#define IBDUO_RECEIVER_IDLE		(60 * HZ)
/* Standard senders keep idle connections, and lose a packet when we close. */
#define IBDUO_STANDARD_RECEIVER_IDLE	(256 * HZ)
/* Some providers never raise the last-WQE event. */
#define IBDUO_LAST_WQE_TIMEOUT		(HZ / 10)
#define IBDUO_FLUSH_TIMEOUT		HZ
/* A link that stops holds RTNL, and loses its CQs anyway. */
#define IBDUO_STOP_TIMEOUT		(HZ / 50)
/* An owner that was busy elsewhere must not blame the adapter. */
#define IBDUO_FLUSH_POLLS		16

static const struct {
	const char *name;
	/* No drop is counted here, so zero stands for no counter. */
	enum ibduo_event counter;
} ibduo_conn_ends[] = {
	[IBDUO_END_NONE] = { "none" },
	[IBDUO_END_IDLE] = { "idle" },
	[IBDUO_END_EVICTED] = { "made room for another", IBDUO_CONN_EVICTED },
	[IBDUO_END_SETTINGS] = { "settings changed" },
	[IBDUO_END_PATH_CHANGED] = { "path changed" },
	[IBDUO_END_LINK_DOWN] = { "link went down" },
	[IBDUO_END_NO_SERVICE] = {
		"peer does not offer this transport", IBDUO_CONN_REJECTED
	},
	[IBDUO_END_REJECTED] = { "peer refused", IBDUO_CONN_REJECTED },
	[IBDUO_END_STALE] = { "peer remembered an earlier connection" },
	[IBDUO_END_TIMEOUT] = { "peer did not answer", IBDUO_CONN_TIMEOUTS },
	[IBDUO_END_NO_ROOM] = { "connection limit reached", IBDUO_CONN_REFUSED },
	[IBDUO_END_WRONG_PARTITION] = {
		"request from another partition", IBDUO_CONN_WRONG_PARTITION
	},
	[IBDUO_END_PEER_CLOSED] = { "peer closed it" },
	[IBDUO_END_RNR] = {
		"peer had no receive buffer", IBDUO_CONN_RNR_EXCEEDED
	},
	[IBDUO_END_RETRY] = {
		"peer acknowledged nothing", IBDUO_CONN_RETRY_EXCEEDED
	},
	[IBDUO_END_STALL] = { "stall timeout", IBDUO_CONN_STALLED },
	[IBDUO_END_PROTOCOL] = {
		"peer broke the protocol", IBDUO_CONN_PROTOCOL_ERRORS
	},
	[IBDUO_END_LOCAL] = {
		"local adapter or memory failure", IBDUO_CONN_LOCAL_ERRORS
	},
};

const char *ibduo_conn_end_name(enum ibduo_conn_end end)
{
	return ibduo_conn_ends[end].name;
}

const char *ibduo_conn_state_name(enum ibduo_conn_state state)
{
	static const char * const names[] = {
		[IBDUO_CONN_NEW] = "new",
		[IBDUO_CONN_DIALING] = "dialing",
		[IBDUO_CONN_OPEN] = "open",
		[IBDUO_CONN_CLOSING] = "closing",
		[IBDUO_CONN_DRAINING] = "draining",
		[IBDUO_CONN_FLUSHING] = "flushing",
		[IBDUO_CONN_CLOSED] = "closed",
	};

	return names[state];
}

static void ibduo_conn_count(struct ibduo_conn *conn, enum ibduo_event event)
{
	ibduo_count(conn->service->dp->env.events, event);
}

static bool ibduo_conn_takes_room(enum ibduo_conn_state state)
{
	return state == IBDUO_CONN_DIALING || state == IBDUO_CONN_OPEN;
}

static void ibduo_conn_set_state(struct ibduo_conn *conn,
				 enum ibduo_conn_state state)
{
	struct ibduo_conn_table *table = conn->table;

	ibduo_assert_owner(conn->service->owner);
	if (WARN_ON(state <= conn->state))
		return;
	trace_ibduo_state(conn->service->dp->env.dev, "connection",
			  conn->remote.gid, ibduo_conn_state_name(conn->state),
			  ibduo_conn_state_name(state));

	if (ibduo_conn_takes_room(conn->state)) {
		list_del(&conn->table_node);
		table->count--;
	}
	if (ibduo_conn_takes_room(state)) {
		list_add_tail(&conn->table_node, &table->conns);
		table->count++;
	}
	conn->state = state;
	conn->since = jiffies;
	ibduo_task_wake(&conn->task);
}

static bool ibduo_conn_lasted(struct ibduo_conn *conn, unsigned long time)
{
	return ibduo_task_due(&conn->task, conn->since + time);
}

static unsigned long ibduo_conn_timeout(const struct ibduo_conn *conn,
					enum ibduo_tunable tunable)
{
	return msecs_to_jiffies(ibduo_tunable(conn->service, tunable));
}

static void ibduo_conn_set_end(struct ibduo_conn *conn, enum ibduo_conn_end why)
{
	if (why != conn->end && ibduo_conn_ends[why].counter)
		ibduo_conn_count(conn, ibduo_conn_ends[why].counter);
	conn->end = why;
}

/* Ends a connection at once. Packets that it never posted take another way. */
void ibduo_conn_abort(struct ibduo_conn *conn, enum ibduo_conn_end why)
{
	if (conn->state >= IBDUO_CONN_DRAINING)
		return;
	ibduo_conn_set_end(conn, why);

	if (conn->dialer)
		ibduo_dial_ended(conn);
	if (conn->started) {
		if (conn->sender)
			ibduo_sender_stop(conn->sender, conn->service->dp);
		else
			ibduo_receiver_stop(conn->receiver);
		ibduo_endpoint_break(conn->endpoint);
	}
	if (!ibduo_mute_claim(conn))
		ibduo_cm_hang_up(conn);
	ibduo_conn_set_state(conn, IBDUO_CONN_DRAINING);
}

/* Ends a connection without losing a packet. */
void ibduo_conn_close(struct ibduo_conn *conn, enum ibduo_conn_end why)
{
	if (conn->state > IBDUO_CONN_OPEN)
		return;
	if (conn->state < IBDUO_CONN_OPEN ||
	    (conn->receiver && ibduo_cm_ask_to_drain(conn))) {
		ibduo_conn_abort(conn, why);
		return;
	}
	if (conn->sender)
		ibduo_peer_set_connection(conn->dialer->peer, conn->queue, NULL);
	ibduo_conn_set_end(conn, why);
	ibduo_conn_set_state(conn, IBDUO_CONN_CLOSING);
}

static void ibduo_conn_fail(struct ibduo_conn *conn, int err)
{
	ibduo_conn_abort(conn, err == -ENOSPC ? IBDUO_END_NO_ROOM :
			       err == -EPROTO ? IBDUO_END_PROTOCOL :
						IBDUO_END_LOCAL);
}

static int ibduo_conn_request(struct ibduo_conn *conn,
			      const struct sa_path_rec *path)
{
	struct ibduo_service *service = conn->service;
	struct ibduo_sender *sender;

	if (!ibduo_conn_table_make_room(service->table, false))
		return -ENOSPC;
	sender = ibduo_sender_create(&service->dp->queues[conn->queue],
				     conn->transport, &conn->task);
	if (IS_ERR(sender))
		return PTR_ERR(sender);
	conn->sender = sender;
	conn->endpoint = &sender->endpoint;
	return ibduo_cm_request(conn, path);
}

/* The dialer hears how it went, whether now or later. */
void ibduo_conn_dial(struct ibduo_conn *conn, const struct sa_path_rec *path)
{
	int err;

	list_add_tail(&conn->node, &conn->service->conns);
	err = ibduo_conn_request(conn, path);
	if (err)
		ibduo_conn_fail(conn, err);
	else
		ibduo_conn_set_state(conn, IBDUO_CONN_DIALING);
}

static void ibduo_conn_opened(struct ibduo_conn *conn, enum ibduo_event event)
{
	conn->opened = jiffies;
	conn->source = conn->service->dp->env.identity->source;
	ibduo_conn_count(conn, event);
	ibduo_conn_set_state(conn, IBDUO_CONN_OPEN);
}

static int ibduo_conn_confirm(struct ibduo_conn *conn)
{
	struct ibduo_terms terms;
	int err;

	if (!ibduo_terms_parse(&conn->news.hello,
			       conn->transport == IBDUO_EXPRESS, &terms))
		return -EPROTO;

	err = ibduo_cm_connect_qp(conn, 0);
	if (err)
		return err;
	conn->started = true;
	err = ibduo_sender_start(conn->sender, &terms) ?:
	      ib_send_cm_rtu(conn->cm_id, NULL, 0);
	if (err)
		return err;

	ibduo_conn_opened(conn, IBDUO_CONN_OPENED);
	ibduo_dial_opened(conn);
	return 0;
}

/* Spreads one peer's connections over the queues, and the peers too. */
static struct ibduo_receiver *ibduo_conn_place(struct ibduo_conn *conn)
{
	struct ibduo_datapath *dp = conn->service->dp;
	unsigned int i, queues = READ_ONCE(dp->env.dev->real_num_rx_queues);
	u16 first = jhash(&conn->remote, sizeof(conn->remote), 0);
	struct ibduo_receiver *receiver = ERR_PTR(-ENOSPC);

	for (i = 0; i < queues && PTR_ERR(receiver) == -ENOSPC; i++) {
		conn->queue = (first + conn->news.hello.queue + i) % queues;
		receiver = ibduo_receiver_create(&dp->receivers[conn->queue],
						 conn->transport, &conn->task);
	}
	return receiver;
}

static int ibduo_conn_accept(struct ibduo_conn *conn)
{
	bool express = conn->transport == IBDUO_EXPRESS;
	u32 psn = get_random_u32() & IBDUO_QPN_MASK;
	struct ibduo_receiver *receiver;
	int err;

	if (express && !conn->news.hello.version)
		return -EPROTO;
	if (!ibduo_conn_table_make_room(conn->table, !express))
		return -ENOSPC;
	receiver = ibduo_conn_place(conn);
	if (IS_ERR(receiver))
		return PTR_ERR(receiver);
	conn->receiver = receiver;
	conn->endpoint = &receiver->endpoint;

	err = ibduo_cm_connect_qp(conn, psn);
	if (err)
		return err;
	/* Data may overtake the sender's confirmation, so be ready for it now. */
	conn->started = true;
	ibduo_receiver_start(receiver,
			     ibduo_silence_slot(&conn->service->dp->silence,
						conn->remote_lid,
						ibduo_addr_qpn(&conn->remote)));
	err = ibduo_cm_reply(conn, psn);
	if (err)
		return err;

	ibduo_conn_opened(conn, IBDUO_CONN_ACCEPTED);
	if (express)
		ibduo_dial_saw_express(conn->service, &conn->remote);
	return 0;
}

static void ibduo_conn_step_new(struct ibduo_conn *conn)
{
	struct ibduo_service *service = conn->service;
	int err;

	spin_lock(&service->requests_lock);
	list_move_tail(&conn->node, &service->conns);
	service->nr_requests--;
	spin_unlock(&service->requests_lock);

	if (!service->running) {
		ibduo_conn_abort(conn, IBDUO_END_LINK_DOWN);
	} else if (conn->news.misdirected) {
		ibduo_conn_abort(conn, IBDUO_END_WRONG_PARTITION);
	} else if (conn->transport == IBDUO_EXPRESS && !service->express) {
		ibduo_conn_abort(conn, IBDUO_END_SETTINGS);
	} else if (READ_ONCE(conn->news.end)) {
		ibduo_conn_abort(conn, IBDUO_END_PEER_CLOSED);
	} else {
		err = ibduo_conn_accept(conn);
		if (err)
			ibduo_conn_fail(conn, err);
	}
}

static void ibduo_conn_step_dialing(struct ibduo_conn *conn)
{
	unsigned long timeout = ibduo_conn_timeout(conn,
						   IBDUO_CONNECT_TIMEOUT_MS);
	int err;

	/* Pairs with ibduo_cm_greeted(). */
	if (smp_load_acquire(&conn->news.greeted)) {
		err = ibduo_conn_confirm(conn);
		if (err)
			ibduo_conn_fail(conn, err);
	} else if (ibduo_conn_lasted(conn, timeout)) {
		ibduo_conn_abort(conn, IBDUO_END_TIMEOUT);
	}
}

static void ibduo_conn_step_open(struct ibduo_conn *conn)
{
	unsigned long idle = IBDUO_SENDER_IDLE;

	if (conn->receiver)
		idle = conn->transport == IBDUO_EXPRESS ?
		       IBDUO_RECEIVER_IDLE : IBDUO_STANDARD_RECEIVER_IDLE;

	if (READ_ONCE(conn->news.drain))
		ibduo_conn_close(conn, IBDUO_END_PEER_CLOSED);
	else if (ibduo_task_due(&conn->task, ibduo_conn_last_used(conn) + idle))
		ibduo_conn_close(conn, IBDUO_END_IDLE);
}

/* A receiver waits for the CM's word, and a sender for its completions. */
static void ibduo_conn_step_closing(struct ibduo_conn *conn)
{
	unsigned long timeout = ibduo_conn_timeout(conn, IBDUO_STALL_TIMEOUT_MS);

	if ((conn->sender && ibduo_sender_is_idle(conn->sender)) ||
	    ibduo_conn_lasted(conn, timeout))
		ibduo_conn_abort(conn, conn->end);
	else if (conn->sender)
		ibduo_task_wake_at(&conn->task, jiffies + 1);
}

void ibduo_conn_free(struct ibduo_conn *conn)
{
	ibduo_cm_hang_up(conn);
	ibduo_task_cancel(&conn->task);
	list_del(&conn->node);
	kfree(conn);
}

static void ibduo_conn_destroy(struct ibduo_conn *conn, bool drained)
{
	if (conn->sender)
		ibduo_sender_destroy(conn->sender, drained);
	if (conn->receiver)
		ibduo_receiver_destroy(conn->receiver, drained);
	ibduo_conn_set_state(conn, IBDUO_CONN_CLOSED);
	if (conn->cm_id)
		ibduo_mute_keep(conn);
	else
		ibduo_conn_free(conn);
}

static bool ibduo_conn_gives_up(struct ibduo_conn *conn, unsigned long time)
{
	return ibduo_conn_lasted(conn, conn->service->running ?
				 time : IBDUO_STOP_TIMEOUT);
}

static void ibduo_conn_step_draining(struct ibduo_conn *conn)
{
	if (!conn->started) {
		ibduo_conn_destroy(conn, true);
	} else if (!conn->endpoint->qp->srq ||
		   READ_ONCE(conn->endpoint->last_wqe_reached) ||
		   ibduo_conn_gives_up(conn, IBDUO_LAST_WQE_TIMEOUT)) {
		ibduo_endpoint_post_marker(conn->endpoint);
		ibduo_conn_set_state(conn, IBDUO_CONN_FLUSHING);
	}
}

/* Giving up is safe too: buffers are freed only after the QP is destroyed. */
static void ibduo_conn_step_flushing(struct ibduo_conn *conn)
{
	bool drained = !READ_ONCE(conn->endpoint->control) &&
		       !(conn->receiver &&
			 ibduo_receiver_holds_buffers(conn->receiver));

	if (drained || !ibduo_poller_cq(conn->endpoint->poller) ||
	    (++conn->flush_polls > IBDUO_FLUSH_POLLS &&
	     ibduo_conn_gives_up(conn, IBDUO_FLUSH_TIMEOUT))) {
		ibduo_conn_destroy(conn, drained);
		return;
	}
	/* A send CQ is not armed for this. */
	ibduo_poller_kick(conn->endpoint->poller);
	ibduo_task_wake_at(&conn->task, jiffies + 1);
}

/* Has the CM or the data path ended a connection that we still hold for live? */
static enum ibduo_conn_end ibduo_conn_bad_news(const struct ibduo_conn *conn)
{
	static const enum ibduo_conn_end ends[] = {
		[IBDUO_FAULT_NONE] = IBDUO_END_NONE,
		[IBDUO_FAULT_RNR] = IBDUO_END_RNR,
		[IBDUO_FAULT_RETRY] = IBDUO_END_RETRY,
		[IBDUO_FAULT_STALL] = IBDUO_END_STALL,
		[IBDUO_FAULT_PROTOCOL] = IBDUO_END_PROTOCOL,
		[IBDUO_FAULT_LOCAL] = IBDUO_END_LOCAL,
	};

	if (conn->state == IBDUO_CONN_NEW || conn->state > IBDUO_CONN_CLOSING)
		return IBDUO_END_NONE;
	/* An event may overtake the completion that says what went wrong. */
	if (READ_ONCE(conn->endpoint->fault) == IBDUO_FAULT_LOCAL) {
		ibduo_poller_pause(conn->endpoint->poller);
		ibduo_poller_resume(conn->endpoint->poller);
	}
	return READ_ONCE(conn->news.end) ?:
	       ends[READ_ONCE(conn->endpoint->fault)];
}

/* May free @conn. */
void ibduo_conn_step(struct ibduo_conn *conn)
{
	static void (* const steps[])(struct ibduo_conn *conn) = {
		[IBDUO_CONN_NEW] = ibduo_conn_step_new,
		[IBDUO_CONN_DIALING] = ibduo_conn_step_dialing,
		[IBDUO_CONN_OPEN] = ibduo_conn_step_open,
		[IBDUO_CONN_CLOSING] = ibduo_conn_step_closing,
		[IBDUO_CONN_DRAINING] = ibduo_conn_step_draining,
		[IBDUO_CONN_FLUSHING] = ibduo_conn_step_flushing,
	};
	enum ibduo_conn_end end = ibduo_conn_bad_news(conn);

	if (end)
		ibduo_conn_abort(conn, end);
	steps[conn->state](conn);
}

static void ibduo_conn_run(struct ibduo_task *task)
{
	ibduo_conn_step(container_of(task, struct ibduo_conn, task));
}

/* The CM's handler calls this too, without the owner lock. */
struct ibduo_conn *ibduo_conn_alloc(struct ibduo_service *service,
				    enum ibduo_transport transport)
{
	struct ibduo_conn *conn = kzalloc(sizeof(*conn), GFP_NOIO);

	if (!conn)
		return NULL;
	conn->service = service;
	conn->table = service->table;
	conn->transport = transport;
	conn->since = jiffies;
	ibduo_task_init(&conn->task, service->owner, ibduo_conn_run);
	return conn;
}
