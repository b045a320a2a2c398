// SPDX-License-Identifier: GPL-2.0
/* Applies limits and settings to all the connections of a port or interface. */

#include <linux/delay.h>

#include "cm.h"
#include "dial.h"
#include "timing.h"

/* A connection that was used this recently does not give way to another. */
#define IBDUO_EVICT_IDLE (2 * HZ)

void ibduo_conn_table_init(struct ibduo_conn_table *table, bool lossy)
{
	static const u32 defaults[IBDUO_TUNABLES] = {
		[IBDUO_RNR_TIMER_US] = 320,
		[IBDUO_RNR_RETRY] = IBDUO_RNR_RETRY_FOREVER,
		[IBDUO_RETRY_COUNT] = IBDUO_RETRY_MAX,
		[IBDUO_PACKET_LIFETIME_US] = 40000,
		[IBDUO_CONNECT_TIMEOUT_MS] = 2000,
		[IBDUO_STALL_TIMEOUT_MS] = 2000,
		[IBDUO_MAX_CONNECTIONS] = 4096,
	};

	memcpy(table->tunables, defaults, sizeof(defaults));
	if (lossy)
		table->tunables[IBDUO_PACKET_LIFETIME_US] = 20000;
	INIT_LIST_HEAD(&table->conns);
	INIT_LIST_HEAD(&table->muted);
}

/* The least recently used connection that is idle or, with @any, not owed. */
static struct ibduo_conn *ibduo_conn_table_victim(struct ibduo_conn_table *table,
						  bool any)
{
	unsigned long idle_since = jiffies - IBDUO_EVICT_IDLE;
	struct ibduo_conn *conn, *victim = NULL;

	list_for_each_entry(conn, &table->conns, table_node) {
		unsigned long used = ibduo_conn_last_used(conn);

		if (time_after(used, idle_since) &&
		    (!any || ibduo_conn_is_owed(conn)))
			continue;
		if (!victim || time_before(used, ibduo_conn_last_used(victim)))
			victim = conn;
	}
	return victim;
}

/* An @obliged connection may push out a busy one that has a fallback. */
bool ibduo_conn_table_make_room(struct ibduo_conn_table *table, bool obliged)
{
	struct ibduo_conn *victim;

	if (table->count < table->tunables[IBDUO_MAX_CONNECTIONS])
		return true;
	victim = ibduo_conn_table_victim(table, obliged);
	if (victim)
		ibduo_conn_close(victim, IBDUO_END_EVICTED);
	return victim;
}

void ibduo_conn_table_tune(struct ibduo_conn_table *table,
			   enum ibduo_tunable tunable, u32 value)
{
	struct ibduo_conn *conn;

	if (tunable == IBDUO_RNR_TIMER_US)
		value = ibduo_rnr_timer_us(ibduo_rnr_timer_code(value));
	table->tunables[tunable] = value;

	if (tunable == IBDUO_RNR_TIMER_US)
		list_for_each_entry(conn, &table->conns, table_node)
			if (conn->state == IBDUO_CONN_OPEN)
				ibduo_cm_update_rnr_timer(conn);

	while (table->count > table->tunables[IBDUO_MAX_CONNECTIONS]) {
		conn = ibduo_conn_table_victim(table, true) ?:
		       list_first_entry(&table->conns, typeof(*conn), table_node);
		ibduo_conn_close(conn, IBDUO_END_EVICTED);
	}
}

static bool ibduo_service_allows(const struct ibduo_service *service,
				 const struct ibduo_conn *conn)
{
	if (conn->queue >= service->dp->env.dev->real_num_tx_queues)
		return ibduo_conn_is_owed(conn);
	if (conn->transport == IBDUO_EXPRESS)
		return service->express;
	return conn->receiver || service->connected_mode;
}

/* Closes the connections that the settings rule out, or whose CQ has broken. */
void ibduo_service_check_queues(struct ibduo_service *service)
{
	struct ibduo_conn *conn;

	ibduo_assert_owner(service->owner);
	list_for_each_entry(conn, &service->conns, node) {
		if (conn->state >= IBDUO_CONN_DRAINING)
			continue;
		if (!ibduo_poller_cq(conn->endpoint->poller))
			ibduo_conn_abort(conn, IBDUO_END_LOCAL);
		else if (!ibduo_service_allows(service, conn))
			ibduo_conn_close(conn, IBDUO_END_SETTINGS);
	}
}

static void ibduo_service_apply(struct ibduo_service *service)
{
	enum ibduo_dial_policy policy = IBDUO_DIAL_NEVER;
	struct ibduo_dialer *dialer;

	if (service->connected_mode)
		policy = IBDUO_DIAL_AT_ONCE;
	else if (service->express)
		policy = IBDUO_DIAL_ON_DEMAND;
	WRITE_ONCE(service->dp->dial_policy, policy);

	ibduo_service_check_queues(service);
	list_for_each_entry(dialer, &service->dialers, node)
		ibduo_dial_afresh(dialer);
}

void ibduo_service_init(struct ibduo_service *service, struct ibduo_owner *owner,
			struct ibduo_conn_table *table,
			struct ibduo_datapath *dp)
{
	service->owner = owner;
	service->table = table;
	service->dp = dp;
	service->express = true;
	INIT_LIST_HEAD(&service->conns);
	INIT_LIST_HEAD(&service->dialers);
	spin_lock_init(&service->requests_lock);
	INIT_LIST_HEAD(&service->requests);
	ibduo_service_apply(service);
}

/* If this fails, the caller stops the service. */
int ibduo_service_start(struct ibduo_service *service)
{
	int err = 0;

	service->running = true;
	/* The best first, lest a peer that is redialing settle for less. */
	if (service->express)
		err = ibduo_cm_listen(service, IBDUO_LISTEN_EXPRESS);
	return err ?: ibduo_cm_listen(service, IBDUO_LISTEN_LINUX) ?:
	       ibduo_cm_listen(service, IBDUO_LISTEN_ILLUMOS);
}

/* Returns once every connection is gone. */
void ibduo_service_stop(struct ibduo_service *service)
{
	struct ibduo_conn *conn, *next;
	int i;

	service->running = false;
	for (i = 0; i < IBDUO_LISTENERS; i++)
		ibduo_cm_unlisten(service, i);

	/* With the listeners gone, nobody adds to this list. */
	list_for_each_entry_safe(conn, next, &service->requests, node)
		ibduo_conn_step(conn);
	list_for_each_entry(conn, &service->conns, node)
		ibduo_conn_abort(conn, IBDUO_END_LINK_DOWN);

	while (!list_empty(&service->conns)) {
		list_for_each_entry_safe(conn, next, &service->conns, node)
			ibduo_conn_step(conn);
		if (!list_empty(&service->conns))
			usleep_range(200, 1000);
	}
}

int ibduo_service_set_express(struct ibduo_service *service, bool express)
{
	int err;

	if (express == service->express)
		return 0;
	if (!express) {
		ibduo_cm_unlisten(service, IBDUO_LISTEN_EXPRESS);
	} else if (service->running) {
		err = ibduo_cm_listen(service, IBDUO_LISTEN_EXPRESS);
		if (err)
			return err;
	}
	WRITE_ONCE(service->express, express);
	ibduo_service_apply(service);
	return 0;
}

void ibduo_service_set_mode(struct ibduo_service *service, bool connected)
{
	WRITE_ONCE(service->connected_mode, connected);
	ibduo_service_apply(service);
}

/* Changes what express senders may leave undone, on open connections too. */
void ibduo_service_set_features(struct ibduo_service *service, u8 features)
{
	struct ibduo_conn *conn;

	ibduo_assert_owner(service->owner);
	if (features == service->dp->env.express_features)
		return;
	WRITE_ONCE(service->dp->env.express_features, features);
	list_for_each_entry(conn, &service->conns, node)
		if (conn->state == IBDUO_CONN_OPEN && conn->receiver &&
		    conn->transport == IBDUO_EXPRESS)
			ibduo_receiver_announce(conn->receiver);
}
