// SPDX-License-Identifier: GPL-2.0
/* Decides when to connect to a peer, with which transport, and when not to. */

#include "dial.h"

#define IBDUO_REDIAL_MIN	(HZ / 20)
#define IBDUO_REDIAL_MAX	(8 * HZ)
/* The least time that a peer counts as having no connection for us. */
#define IBDUO_REFUSAL_MIN	HZ
/* For so long a peer is not asked again for a service that it lacks. */
#define IBDUO_NO_SERVICE_MEMORY	(60 * HZ)
#define IBDUO_MAX_FAILURES	10

static unsigned int ibduo_dial_queues(const struct ibduo_dialer *dialer)
{
	return dialer ? dialer->service->dp->max_queues : 0;
}

static void ibduo_dial_back_off(struct ibduo_dialer *dialer,
				unsigned long until)
{
	if (!dialer->backing_off || time_after(until, dialer->next_attempt))
		dialer->next_attempt = until;
	dialer->backing_off = true;
	ibduo_task_wake(&dialer->peer->task);
}

/* Until then datagrams serve the peer, and larger packets report their MTU. */
static void ibduo_dial_give_up(struct ibduo_dialer *dialer, unsigned long until)
{
	ibduo_dial_back_off(dialer, until);
	ibduo_peer_set_no_connection(dialer->peer, true);
	WRITE_ONCE(dialer->peer->wants_connection, 0);
}

/* The service to ask for, or IBDUO_LISTENERS if none is left. */
static enum ibduo_service_id ibduo_dial_choose(struct ibduo_dialer *dialer)
{
	const struct ibduo_service *service = dialer->service;
	enum ibduo_service_id id;

	if (!time_in_range(jiffies, dialer->refused_at,
			   dialer->refused_at + IBDUO_NO_SERVICE_MEMORY - 1))
		dialer->next_service = IBDUO_LISTEN_EXPRESS;

	id = dialer->next_service;
	if (id == IBDUO_LISTEN_EXPRESS && !service->express)
		id = IBDUO_LISTEN_LINUX;
	if (id != IBDUO_LISTEN_EXPRESS && !service->connected_mode)
		id = IBDUO_LISTENERS;
	return id;
}

static void ibduo_dial(struct ibduo_dialer *dialer, unsigned int queue,
		       const struct sa_path_rec *path)
{
	enum ibduo_service_id id = ibduo_dial_choose(dialer);
	struct ibduo_conn *conn;

	if (id == IBDUO_LISTENERS) {
		ibduo_dial_give_up(dialer, jiffies + IBDUO_NO_SERVICE_MEMORY);
		return;
	}
	conn = ibduo_conn_alloc(dialer->service, id == IBDUO_LISTEN_EXPRESS ?
				IBDUO_EXPRESS : IBDUO_CONNECTED);
	if (!conn) {
		ibduo_dial_back_off(dialer, jiffies + IBDUO_REDIAL_MIN);
		return;
	}
	conn->queue = queue;
	conn->service_id = id;
	conn->remote = dialer->peer->addr;
	conn->dialer = dialer;
	dialer->conns[queue] = conn;
	ibduo_conn_dial(conn, path);
}

static bool ibduo_dial_must_wait(const struct ibduo_dialer *dialer)
{
	unsigned int i;

	for (i = 0; i < ibduo_dial_queues(dialer) && !dialer->proven; i++)
		if (dialer->conns[i] &&
		    dialer->conns[i]->state == IBDUO_CONN_DIALING)
			return true;
	return dialer->backing_off;
}

static struct ibduo_dialer *ibduo_dial_create(struct ibduo_service *service,
					      struct ibduo_peer *peer)
{
	struct ibduo_dialer *dialer;

	dialer = kzalloc(struct_size(dialer, conns, service->dp->max_queues),
			 GFP_KERNEL);
	if (!dialer) {
		ibduo_task_wake_at(&peer->task, jiffies + IBDUO_REDIAL_MIN);
		return NULL;
	}
	dialer->service = service;
	dialer->peer = peer;
	dialer->best_service = IBDUO_LISTENERS;
	dialer->failed_at = jiffies;
	list_add_tail(&dialer->node, &service->dialers);
	peer->dialer = dialer;
	return dialer;
}

/* Opens the connections that transmit has asked for, as far as it is wise. */
void ibduo_dial_review(struct ibduo_service *service, struct ibduo_peer *peer,
		       const struct sa_path_rec *path)
{
	struct ibduo_dialer *dialer = peer->dialer;
	unsigned long wanted;
	unsigned int queue;

	ibduo_assert_owner(service->owner);
	if (!dialer && READ_ONCE(peer->wants_connection))
		dialer = ibduo_dial_create(service, peer);
	if (!dialer)
		return;

	if (dialer->backing_off &&
	    !ibduo_task_due(&peer->task, dialer->next_attempt))
		return;
	dialer->backing_off = false;
	ibduo_peer_set_no_connection(peer, false);

	wanted = READ_ONCE(peer->wants_connection);
	for_each_set_bit(queue, &wanted, service->dp->max_queues)
		if (!dialer->conns[queue] && !ibduo_dial_must_wait(dialer))
			ibduo_dial(dialer, queue, path);
}

void ibduo_dial_opened(struct ibduo_conn *conn)
{
	struct ibduo_dialer *dialer = conn->dialer;
	struct ibduo_peer *peer = dialer->peer;

	dialer->proven = true;
	dialer->best_service = min(dialer->best_service, conn->service_id);
	if (conn->service_id == dialer->best_service)
		WRITE_ONCE(peer->missed, false);
	ibduo_peer_set_connection(peer, conn->queue, &conn->sender->lane);
	clear_bit(conn->queue, &peer->wants_connection);
	ibduo_task_wake(&peer->task);
}

/*
 * Returns how long to wait after the failure of @conn: nothing the first time,
 * then twice as long each time. Each second of good work is one failure less.
 */
static unsigned long ibduo_dial_penalty(struct ibduo_dialer *dialer,
					const struct ibduo_conn *conn)
{
	if (conn->state >= IBDUO_CONN_OPEN) {
		long worked = ibduo_conn_last_used(conn) - conn->opened;

		dialer->failures -= clamp_t(long, worked / HZ, 0,
					    dialer->failures);
	}
	/* Connections that fail together are one failure. */
	if (!dialer->failures || conn->state < IBDUO_CONN_OPEN ||
	    time_after_eq(conn->opened, dialer->failed_at)) {
		dialer->failures = min_t(unsigned int, dialer->failures + 1,
					 IBDUO_MAX_FAILURES);
		dialer->failed_at = jiffies;
	}
	if (dialer->failures == 1)
		return 0;
	return min_t(unsigned long, IBDUO_REDIAL_MIN << (dialer->failures - 2),
		     IBDUO_REDIAL_MAX);
}

static void ibduo_dial_failed(struct ibduo_dialer *dialer,
			      const struct ibduo_conn *conn)
{
	struct ibduo_peer *peer = dialer->peer;
	unsigned long delay;

	dialer->last_error = conn->end;
	dialer->proven = false;
	if (conn->service_id >= dialer->best_service)
		WRITE_ONCE(peer->missed, true);
	if (conn->end == IBDUO_END_NO_SERVICE) {
		dialer->next_service = conn->service_id + 1;
		dialer->refused_at = jiffies;
		return;
	}

	if (conn->end == IBDUO_END_TIMEOUT || conn->end == IBDUO_END_RETRY)
		ibduo_peer_suspect(peer);
	delay = ibduo_dial_penalty(dialer, conn);
	if (conn->state >= IBDUO_CONN_OPEN || conn->end == IBDUO_END_STALE) {
		ibduo_dial_back_off(dialer, jiffies + delay);
	} else if (conn->end == IBDUO_END_LOCAL) {
		/* Our own trouble says nothing about the peer's MTU. */
		ibduo_dial_back_off(dialer, jiffies + delay);
		clear_bit(conn->queue, &peer->wants_connection);
		ibduo_peer_drop_waiting(peer, IBDUO_TX_DROP_NO_CONNECTION);
	} else {
		delay = max_t(unsigned long, delay, IBDUO_REFUSAL_MIN);
		ibduo_dial_give_up(dialer, jiffies + delay);
	}
}

/* @conn is still in the state that it ended in. */
void ibduo_dial_ended(struct ibduo_conn *conn)
{
	struct ibduo_dialer *dialer = conn->dialer;

	if (conn->state == IBDUO_CONN_OPEN)
		ibduo_peer_set_connection(dialer->peer, conn->queue, NULL);
	dialer->conns[conn->queue] = NULL;
	conn->dialer = NULL;
	if (conn->end >= IBDUO_END_NO_SERVICE)
		ibduo_dial_failed(dialer, conn);
	ibduo_task_wake(&dialer->peer->task);
}

/* Something has changed, so what we learnt about the peer no longer holds. */
void ibduo_dial_afresh(struct ibduo_dialer *dialer)
{
	dialer->next_service = IBDUO_LISTEN_EXPRESS;
	dialer->failures = 0;
	dialer->backing_off = false;
	WRITE_ONCE(dialer->peer->missed, false);
	ibduo_task_wake(&dialer->peer->task);
}

/* A peer that asks for an express connection would accept one too. */
void ibduo_dial_saw_express(struct ibduo_service *service,
			    const struct ibduo_addr *addr)
{
	struct ibduo_peer *peer = ibduo_peer_find(service->dp, addr);
	struct ibduo_dialer *dialer = peer ? peer->dialer : NULL;
	unsigned int i;

	if (dialer && dialer->next_service != IBDUO_LISTEN_EXPRESS)
		ibduo_dial_afresh(dialer);
	for (i = 0; i < ibduo_dial_queues(dialer); i++)
		if (dialer->conns[i] &&
		    dialer->conns[i]->transport == IBDUO_CONNECTED)
			ibduo_conn_close(dialer->conns[i], IBDUO_END_SETTINGS);
}

bool ibduo_dial_is_idle(const struct ibduo_peer *peer)
{
	unsigned int i;

	for (i = 0; i < ibduo_dial_queues(peer->dialer); i++)
		if (peer->dialer->conns[i])
			return false;
	return true;
}

void ibduo_dial_path_changed(struct ibduo_peer *peer)
{
	struct ibduo_dialer *dialer = peer->dialer;
	unsigned int i;

	for (i = 0; i < ibduo_dial_queues(dialer); i++)
		if (dialer->conns[i])
			ibduo_conn_abort(dialer->conns[i],
					 IBDUO_END_PATH_CHANGED);
	if (dialer)
		ibduo_dial_afresh(dialer);
}

/* The peer has no connection, and is about to be removed. */
void ibduo_dial_forget(struct ibduo_peer *peer)
{
	if (peer->dialer)
		list_del(&peer->dialer->node);
	kfree(peer->dialer);
}
