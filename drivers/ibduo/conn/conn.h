/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_CONN_H
#define _IBDUO_CONN_H

#include "datapath/sender.h"
#include "service.h"

/* A connection only ever moves down this list. */
enum ibduo_conn_state {
	IBDUO_CONN_NEW,
	IBDUO_CONN_DIALING,
	IBDUO_CONN_OPEN,
	/* Takes no new packet, and waits for those under way. */
	IBDUO_CONN_CLOSING,
	/* The QP is in error. Waits until it has let go of the SRQ. */
	IBDUO_CONN_DRAINING,
	/* Waits for the completions that give everything back. */
	IBDUO_CONN_FLUSHING,
	IBDUO_CONN_CLOSED,
};

/* Why a connection ended. From IBDUO_END_NO_SERVICE on, it is a failure. */
enum ibduo_conn_end {
	IBDUO_END_NONE,
	IBDUO_END_IDLE,
	IBDUO_END_EVICTED,
	IBDUO_END_SETTINGS,
	IBDUO_END_PATH_CHANGED,
	IBDUO_END_LINK_DOWN,
	IBDUO_END_NO_SERVICE,
	IBDUO_END_REJECTED,
	IBDUO_END_STALE,
	IBDUO_END_TIMEOUT,
	IBDUO_END_NO_ROOM,
	IBDUO_END_WRONG_PARTITION,
	IBDUO_END_PEER_CLOSED,
	IBDUO_END_RNR,
	IBDUO_END_RETRY,
	IBDUO_END_STALL,
	IBDUO_END_PROTOCOL,
	IBDUO_END_LOCAL,
};

/* What the CM has reported. */
struct ibduo_cm_news {
	/* Set last, with release, after the request's or reply's contents. */
	bool greeted;
	struct ibduo_hello hello;
	u8 rnr_retry;
	bool misdirected;

	bool drain;
	enum ibduo_conn_end end;
};

/* One RC connection. It carries packets one way: from the end that dialed. */
struct ibduo_conn {
	struct ibduo_service *service;
	struct ibduo_conn_table *table;
	struct ibduo_task task;
	struct list_head node;
	struct list_head table_node;

	enum ibduo_conn_state state;
	enum ibduo_conn_end end;
	unsigned long since;
	unsigned long opened;
	enum ibduo_transport transport;
	enum ibduo_service_id service_id;
	unsigned int queue;
	struct ibduo_addr remote;
	u32 remote_lid;

	struct ib_cm_id *cm_id;
	/* On RoCE, once open. The CM ID holds the reference. */
	const struct ib_gid_attr *source;
	struct ibduo_cm_news news;

	/* One of these two, and the endpoint within it. */
	struct ibduo_sender *sender;
	struct ibduo_receiver *receiver;
	struct ibduo_endpoint *endpoint;
	/* The QP has been given something that it must give back. */
	bool started;
	unsigned int flush_polls;
	/* Set for as long as a sender takes up its place at the peer. */
	struct ibduo_dialer *dialer;
};

struct ibduo_conn *ibduo_conn_alloc(struct ibduo_service *service,
				    enum ibduo_transport transport);
void ibduo_conn_dial(struct ibduo_conn *conn, const struct sa_path_rec *path);
void ibduo_conn_free(struct ibduo_conn *conn);
void ibduo_conn_step(struct ibduo_conn *conn);
void ibduo_conn_close(struct ibduo_conn *conn, enum ibduo_conn_end why);
void ibduo_conn_abort(struct ibduo_conn *conn, enum ibduo_conn_end why);
const char *ibduo_conn_state_name(enum ibduo_conn_state state);
const char *ibduo_conn_end_name(enum ibduo_conn_end end);

/* Does a standard sender depend on it? It may have no other way to reach us. */
static inline bool ibduo_conn_is_owed(const struct ibduo_conn *conn)
{
	return conn->receiver && conn->transport == IBDUO_CONNECTED;
}

static inline unsigned long ibduo_conn_last_used(const struct ibduo_conn *conn)
{
	return READ_ONCE(conn->endpoint->last_used);
}

#endif /* _IBDUO_CONN_H */
