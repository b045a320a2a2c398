// SPDX-License-Identifier: GPL-2.0
/*
 * Holds back a farewell that could not be sent. rxe takes a failed send for a
 * fatal error of the QP, and nothing revives the one that the CM uses, so a
 * pulled cable would end all connecting on that device.
 */

#include <rdma/ib_cache.h>

#include "cm.h"
#include "mute.h"

/* Each may pin an entry of the GID table, which has 1024. */
#define IBDUO_MAX_MUTED		512
/* A QP fails before the GID table shows that its address has gone. */
#define IBDUO_MUTE_PERIOD	(HZ / 2)

static void ibduo_mute_release(struct ibduo_conn *conn)
{
	conn->table->nr_muted--;
	ibduo_conn_free(conn);
}

static void ibduo_mute_run(struct ibduo_task *task)
{
	struct ibduo_conn *conn = container_of(task, typeof(*conn), task);
	struct net_device *dev;
	bool usable;

	if (!ibduo_task_due(task, conn->since + IBDUO_MUTE_PERIOD))
		return;

	rcu_read_lock();
	dev = rdma_read_gid_attr_ndev_rcu(conn->source);
	usable = !IS_ERR(dev) && netif_running(dev) && netif_carrier_ok(dev);
	rcu_read_unlock();

	/* A GID that has gone never comes back as the same entry. */
	if (usable)
		ibduo_mute_release(conn);
	else if (!IS_ERR(dev))
		ibduo_task_wake_at(task, jiffies + IBDUO_MUTE_PERIOD);
}

/* If true, @conn keeps its CM ID, and goes to ibduo_mute_keep() in the end. */
bool ibduo_mute_claim(struct ibduo_conn *conn)
{
	if (!conn->cm_id || !conn->source ||
	    conn->source->device->ops.driver_id != RDMA_DRIVER_RXE ||
	    (conn->end != IBDUO_END_LOCAL && conn->end != IBDUO_END_LINK_DOWN) ||
	    conn->table->nr_muted == IBDUO_MAX_MUTED)
		return false;
	conn->table->nr_muted++;
	return true;
}

/* Takes over @conn, which is closed, and may outlive its interface. */
void ibduo_mute_keep(struct ibduo_conn *conn)
{
	conn->task.run = ibduo_mute_run;
	list_move_tail(&conn->node, &conn->table->muted);
	conn->service = NULL;
}

/* The port is going, so they cannot wait any longer. */
void ibduo_mute_flush(struct ibduo_conn_table *table)
{
	struct ibduo_conn *conn, *next;

	list_for_each_entry_safe(conn, next, &table->muted, node)
		ibduo_mute_release(conn);
}
