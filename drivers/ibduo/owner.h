/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_OWNER_H
#define _IBDUO_OWNER_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

/*
 * Whoever holds a port's owner lock is the only one who changes the port's
 * links, routes and connections. Everyone else records what happened and wakes
 * the object's task. The lock nests inside RTNL, never the other way round.
 */
struct ibduo_owner {
	struct mutex lock;		/* all control state of one port */
	unsigned int noio_flags;
	spinlock_t ready_lock;		/* @ready; taken in any context */
	struct list_head ready;
	struct work_struct work;
};

/* @run compares wanted with actual state, so a needless wake-up is harmless. */
struct ibduo_task {
	struct ibduo_owner *owner;
	void (*run)(struct ibduo_task *task);
	struct list_head node;
	struct timer_list timer;
};

int ibduo_owners_init(void);
void ibduo_owners_exit(void);

void ibduo_owner_init(struct ibduo_owner *owner);
void ibduo_owner_destroy(struct ibduo_owner *owner);
void ibduo_owner_lock(struct ibduo_owner *owner);
void ibduo_owner_unlock(struct ibduo_owner *owner);

void ibduo_task_init(struct ibduo_task *task, struct ibduo_owner *owner,
		     void (*run)(struct ibduo_task *task));
void ibduo_task_wake(struct ibduo_task *task);
bool ibduo_task_due(struct ibduo_task *task, unsigned long deadline);
void ibduo_task_cancel(struct ibduo_task *task);

/* Wakes @task at @deadline, or earlier if it already has an earlier one. */
static inline void ibduo_task_wake_at(struct ibduo_task *task,
				      unsigned long deadline)
{
	timer_reduce(&task->timer, deadline);
}

static inline void ibduo_assert_owner(struct ibduo_owner *owner)
{
	lockdep_assert_held(&owner->lock);
}

#endif /* _IBDUO_OWNER_H */
