/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_SERVICE_H
#define _IBDUO_SERVICE_H

#include <rdma/ib_cm.h>

#include "datapath/datapath.h"

/* Documentation/timers.rst gives the reason for each default. */
enum ibduo_tunable {
	IBDUO_RNR_TIMER_US,
	IBDUO_RNR_RETRY,
	IBDUO_RETRY_COUNT,
	IBDUO_PACKET_LIFETIME_US,
	IBDUO_CONNECT_TIMEOUT_MS,
	IBDUO_STALL_TIMEOUT_MS,
	IBDUO_MAX_CONNECTIONS,
	/* Only RoCE ports have this one. */
	IBDUO_TRAFFIC_CLASS,
	IBDUO_TUNABLES
};

/* The connections of all the interfaces on one port, and their settings. */
struct ibduo_conn_table {
	u32 tunables[IBDUO_TUNABLES];
	/* Those that count towards the limit: not yet closing. */
	struct list_head conns;
	unsigned int count;
	/* Closed ones whose farewell has to wait. */
	struct list_head muted;
	/* Includes those that have claimed a place, and still drain. */
	unsigned int nr_muted;
};

/* In the order that a peer is asked for them. */
enum ibduo_service_id {
	IBDUO_LISTEN_EXPRESS,
	IBDUO_LISTEN_LINUX,
	IBDUO_LISTEN_ILLUMOS,
	IBDUO_LISTENERS
};

/* The connections of one interface. The owner's, except where noted. */
struct ibduo_service {
	struct ibduo_owner *owner;
	struct ibduo_conn_table *table;
	struct ibduo_datapath *dp;
	bool express;
	bool connected_mode;

	bool running;
	struct ib_cm_id *listeners[IBDUO_LISTENERS];
	struct list_head conns;
	struct list_head dialers;

	spinlock_t requests_lock;	/* the CM adds to @requests */
	struct list_head requests;
	unsigned int nr_requests;
};

void ibduo_conn_table_init(struct ibduo_conn_table *table, bool lossy);
bool ibduo_conn_table_make_room(struct ibduo_conn_table *table, bool obliged);
void ibduo_conn_table_tune(struct ibduo_conn_table *table,
			   enum ibduo_tunable tunable, u32 value);

void ibduo_service_init(struct ibduo_service *service, struct ibduo_owner *owner,
			struct ibduo_conn_table *table,
			struct ibduo_datapath *dp);
int ibduo_service_start(struct ibduo_service *service);
void ibduo_service_stop(struct ibduo_service *service);
int ibduo_service_set_express(struct ibduo_service *service, bool express);
void ibduo_service_set_mode(struct ibduo_service *service, bool connected);
void ibduo_service_set_features(struct ibduo_service *service, u8 features);
void ibduo_service_check_queues(struct ibduo_service *service);

static inline u32 ibduo_tunable(const struct ibduo_service *service,
				enum ibduo_tunable tunable)
{
	return service->table->tunables[tunable];
}

#endif /* _IBDUO_SERVICE_H */
