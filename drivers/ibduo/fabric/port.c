// SPDX-License-Identifier: GPL-2.0
/* Follows a port's events, and holds what its interfaces share. */

#include <rdma/ib_cache.h>

#include "conn/mute.h"
#include "farewell.h"
#include "link.h"

/* After any of these, a path that we hold may be wrong. */
#define IBDUO_PATH_EVENTS (BIT(IB_EVENT_LID_CHANGE) | \
			   BIT(IB_EVENT_SM_CHANGE) | \
			   BIT(IB_EVENT_CLIENT_REREGISTER))

/* Without the owner lock, since this may take RTNL, or wait for firmware. */
static int ibduo_port_read(struct ibduo_port *port)
{
	struct ib_port_attr attr;
	int err;

	err = ib_query_port(port->ibdev, port->num, &attr);
	if (err)
		return err;

	ibduo_owner_lock(&port->owner);
	port->attr = attr;
	ibduo_owner_unlock(&port->owner);
	return 0;
}

static void ibduo_port_query(struct work_struct *work)
{
	struct ibduo_port *port = container_of(work, typeof(*port), query.work);

	if (ibduo_port_read(port))
		schedule_delayed_work(&port->query, HZ);
	ibduo_task_wake(&port->task);
}

/* These fail only for an empty entry, and then the last one stays. */
static void ibduo_port_read_tables(struct ibduo_port *port)
{
	u16 pkey;

	rdma_query_gid(port->ibdev, port->num, 0, &port->gid);
	if (!ib_get_cached_pkey(port->ibdev, port->num, 0, &pkey))
		port->default_pkey = pkey | IBDUO_PKEY_FULL_MEMBER;
}

static void ibduo_port_run(struct ibduo_task *task)
{
	struct ibduo_port *port = container_of(task, typeof(*port), task);
	unsigned long events = xchg(&port->events, 0);
	struct ibduo_link *link;

	ibduo_port_read_tables(port);

	list_for_each_entry(link, &port->links, node) {
		/* The port may be back already, but what it knew is gone. */
		if (events & BIT(IB_EVENT_PORT_ERR))
			ibduo_link_restart(link);
		else if (events & IBDUO_PATH_EVENTS)
			ibduo_routes_refresh(&link->routes);
		ibduo_task_wake(&link->task);
	}
	ibduo_farewells_wake(port);
}

static void ibduo_port_event(struct ib_event_handler *handler,
			     struct ib_event *event)
{
	struct ibduo_port *port = container_of(handler, typeof(*port), handler);

	if (event->event == IB_EVENT_DEVICE_FATAL)
		WRITE_ONCE(port->failed, true);
	else if (event->element.port_num != port->num)
		return;
	else if (event->event == IB_EVENT_PORT_ACTIVE)
		WRITE_ONCE(port->failed, false);

	set_bit(event->event, &port->events);
	ibduo_port_changed(port);
	/* These stop traffic, so they do not wait for the adapter's answer. */
	if (event->event == IB_EVENT_DEVICE_FATAL ||
	    event->event == IB_EVENT_PKEY_CHANGE)
		ibduo_task_wake(&port->task);
}

int ibduo_port_init(struct ibduo_port *port, struct ib_device *ibdev, u32 num,
		    struct work_struct *publish)
{
	int err;

	port->ibdev = ibdev;
	port->num = num;
	port->publish = publish;
	port->pd = ib_alloc_pd(ibdev, 0);
	if (IS_ERR(port->pd))
		return PTR_ERR(port->pd);

	INIT_LIST_HEAD(&port->links);
	ibduo_owner_init(&port->owner);
	ibduo_task_init(&port->task, &port->owner, ibduo_port_run);
	ibduo_sa_init(&port->sa, ibdev, num);
	INIT_LIST_HEAD(&port->farewells);
	ibduo_conn_table_init(&port->conns, ibduo_port_is_roce(port));
	INIT_DELAYED_WORK(&port->query, ibduo_port_query);
	INIT_IB_EVENT_HANDLER(&port->handler, ibdev, ibduo_port_event);
	ib_register_event_handler(&port->handler);

	ibduo_owner_lock(&port->owner);
	ibduo_port_read_tables(port);
	ibduo_owner_unlock(&port->owner);
	err = ibduo_port_read(port);
	if (err) {
		ibduo_port_exit(port);
		return err;
	}
	/* We may have overwritten what an event has read meanwhile. */
	ibduo_port_changed(port);
	return 0;
}

/* Every link is gone. */
void ibduo_port_exit(struct ibduo_port *port)
{
	ib_unregister_event_handler(&port->handler);
	cancel_delayed_work_sync(&port->query);
	ibduo_farewells_finish(port);
	ibduo_owner_lock(&port->owner);
	ibduo_mute_flush(&port->conns);
	ibduo_task_cancel(&port->task);
	ibduo_owner_unlock(&port->owner);
	ibduo_owner_destroy(&port->owner);
	ibduo_sa_exit(&port->sa);
	ib_dealloc_pd(port->pd);
}

void ibduo_port_tune(struct ibduo_port *port, enum ibduo_tunable tunable,
		     u32 value)
{
	struct ibduo_link *link;

	ibduo_assert_owner(&port->owner);
	ibduo_conn_table_tune(&port->conns, tunable, value);
	list_for_each_entry(link, &port->links, node) {
		ibduo_link_tune(link);
		if (tunable == IBDUO_TRAFFIC_CLASS)
			ibduo_routes_ask_all(&link->routes);
	}
}

/* The longest datagram that the port could carry, with its encapsulation. */
u32 ibduo_port_max_mtu(struct ibduo_port *port)
{
	return rdma_mtu_from_attr(port->ibdev, port->num, &port->attr);
}

/* Returns SPEED_UNKNOWN, the highest value, if the adapter does not say. */
u32 ibduo_port_mbps(const struct ibduo_port *port)
{
	/* Mb/s of one lane, by the bit that is set: SDR, DDR and so on. */
	static const u32 lane_rates[] = {
		2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000, 200000
	};
	int lanes = ib_width_enum_to_int(port->attr.active_width);
	unsigned int kind = fls(port->attr.active_speed) - 1;

	if (lanes < 0 || kind >= ARRAY_SIZE(lane_rates))
		return SPEED_UNKNOWN;
	return lane_rates[kind] * lanes;
}
