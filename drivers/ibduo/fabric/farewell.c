// SPDX-License-Identifier: GPL-2.0
/*
 * Leaves groups that the core has forgotten. After most port events it takes
 * every membership for lost and sends no leave, though the administrator may
 * well have kept it. Joining once more makes the core leave properly.
 */

#include <linux/delay.h>
#include <rdma/ib_cache.h>

#include "farewell.h"
#include "subnet.h"

#define IBDUO_MAX_FAREWELLS	4096
#define IBDUO_FAREWELL_TRIES	8
#define IBDUO_FAREWELL_RETRY	HZ
/* How long a port that goes waits for them. */
#define IBDUO_FAREWELL_PATIENCE	(HZ / 2)

struct ibduo_farewell {
	struct ibduo_port *port;
	struct list_head node;
	struct ibduo_task task;
	struct ibduo_sa_ticket ticket;
	struct ib_sa_mcmember_rec record;
	struct ib_sa_multicast *membership;
	/* -EINPROGRESS until the callback has run. */
	int status;
	unsigned int tries;
	unsigned long next_try;
};

static int ibduo_farewell_answered(int status,
				   struct ib_sa_multicast *membership)
{
	struct ibduo_farewell *farewell = membership->context;

	WRITE_ONCE(farewell->status, status);
	ibduo_task_wake(&farewell->task);
	return 0;
}

static void ibduo_farewell_withdraw(struct ibduo_farewell *farewell)
{
	if (farewell->membership)
		ib_sa_free_multicast(farewell->membership);
	farewell->membership = NULL;
	ibduo_sa_release(&farewell->port->sa, &farewell->ticket);
}

static void ibduo_farewell_destroy(struct ibduo_farewell *farewell)
{
	ibduo_farewell_withdraw(farewell);
	ibduo_task_cancel(&farewell->task);
	list_del(&farewell->node);
	farewell->port->nr_farewells--;
	kfree(farewell);
}

/* Otherwise it waits for the port's next event. */
static bool ibduo_farewell_is_possible(const struct ibduo_farewell *farewell)
{
	struct ibduo_port *port = farewell->port;
	u16 index;

	return port->attr.state == IB_PORT_ACTIVE && !READ_ONCE(port->failed) &&
	       !ib_find_cached_pkey(port->ibdev, port->num,
				    be16_to_cpu(farewell->record.pkey), &index);
}

static void ibduo_farewell_ask(struct ibduo_farewell *farewell)
{
	struct ibduo_port *port = farewell->port;
	struct ib_sa_multicast *membership;

	farewell->status = -EINPROGRESS;
	membership = ib_sa_join_multicast(&port->sa.client, port->ibdev,
					  port->num, &farewell->record,
					  IBDUO_JOIN_MASK, GFP_KERNEL,
					  ibduo_farewell_answered, farewell);
	if (IS_ERR(membership))
		ibduo_farewell_destroy(farewell);
	else
		farewell->membership = membership;
}

static void ibduo_farewell_run(struct ibduo_task *task)
{
	struct ibduo_farewell *farewell = container_of(task, typeof(*farewell),
						       task);
	int status = READ_ONCE(farewell->status);

	if (farewell->membership) {
		if (status == -EINPROGRESS)
			return;
		if (!status || status == -EINVAL ||
		    ++farewell->tries == IBDUO_FAREWELL_TRIES) {
			ibduo_farewell_destroy(farewell);
			return;
		}
		ibduo_farewell_withdraw(farewell);
		farewell->next_try = jiffies +
				     ibduo_sa_jitter(IBDUO_FAREWELL_RETRY);
	}

	if (!ibduo_farewell_is_possible(farewell))
		ibduo_farewell_withdraw(farewell);
	else if ((!farewell->tries || ibduo_task_due(task, farewell->next_try)) &&
		 ibduo_sa_admit(&farewell->port->sa, &farewell->ticket, false))
		ibduo_farewell_ask(farewell);
}

/* Without room or memory, the administrator keeps the membership. */
void ibduo_farewell_add(struct ibduo_port *port,
			const struct ib_sa_mcmember_rec *membership)
{
	struct ibduo_farewell *farewell;

	ibduo_assert_owner(&port->owner);

	list_for_each_entry(farewell, &port->farewells, node)
		if (!farewell->membership &&
		    !memcmp(&farewell->record, membership,
			    offsetofend(typeof(*membership), port_gid))) {
			farewell->record.join_state |= membership->join_state;
			return;
		}
	if (port->nr_farewells == IBDUO_MAX_FAREWELLS)
		return;

	farewell = kzalloc(sizeof(*farewell), GFP_KERNEL);
	if (!farewell)
		return;

	farewell->port = port;
	farewell->record = *membership;
	ibduo_task_init(&farewell->task, &port->owner, ibduo_farewell_run);
	ibduo_sa_ticket_init(&farewell->ticket, &farewell->task);
	list_add_tail(&farewell->node, &port->farewells);
	port->nr_farewells++;
	ibduo_task_wake(&farewell->task);
}

void ibduo_farewells_wake(struct ibduo_port *port)
{
	struct ibduo_farewell *farewell;

	list_for_each_entry(farewell, &port->farewells, node)
		ibduo_task_wake(&farewell->task);
}

/* Takes the owner lock. */
void ibduo_farewells_finish(struct ibduo_port *port)
{
	unsigned long deadline = jiffies + IBDUO_FAREWELL_PATIENCE;
	struct ibduo_farewell *farewell, *next;

	ibduo_owner_lock(&port->owner);
	while (port->nr_farewells && time_before(jiffies, deadline)) {
		ibduo_owner_unlock(&port->owner);
		msleep(20);
		ibduo_owner_lock(&port->owner);
	}
	list_for_each_entry_safe(farewell, next, &port->farewells, node)
		ibduo_farewell_destroy(farewell);
	ibduo_owner_unlock(&port->owner);
}
