/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_PORT_H
#define _IBDUO_PORT_H

#include "conn/service.h"
#include "sa.h"

/* One port of an adapter, shared by all the interfaces on it. */
struct ibduo_port {
	struct ib_device *ibdev;
	u32 num;
	struct ib_pd *pd;
	struct ibduo_owner owner;
	struct ibduo_sa sa;
	struct list_head farewells;
	unsigned int nr_farewells;
	struct ibduo_conn_table conns;
	/* Changed under both RTNL and the owner lock. Readers may use RCU. */
	struct list_head links;
	unsigned int nr_links;
	/* Shows the links' new state on their interfaces. It takes RTNL. */
	struct work_struct *publish;

	struct ib_event_handler handler;
	struct delayed_work query;
	struct ibduo_task task;
	/* A bit for each enum ib_event_type that the task has yet to see. */
	unsigned long events;
	bool failed;

	/* As last read from the adapter. */
	struct ib_port_attr attr;
	union ib_gid gid;
	u16 default_pkey;
};

int ibduo_port_init(struct ibduo_port *port, struct ib_device *ibdev, u32 num,
		    struct work_struct *publish);
void ibduo_port_exit(struct ibduo_port *port);
void ibduo_port_tune(struct ibduo_port *port, enum ibduo_tunable tunable,
		     u32 value);
u32 ibduo_port_max_mtu(struct ibduo_port *port);
u32 ibduo_port_mbps(const struct ibduo_port *port);

/* Reads the port's attributes again, and then reviews its links. */
static inline void ibduo_port_changed(struct ibduo_port *port)
{
	mod_delayed_work(system_wq, &port->query, 0);
}

static inline bool ibduo_port_is_roce(const struct ibduo_port *port)
{
	return rdma_protocol_roce(port->ibdev, port->num);
}

#endif /* _IBDUO_PORT_H */
