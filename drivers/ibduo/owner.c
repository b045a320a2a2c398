// SPDX-License-Identifier: GPL-2.0
/* Runs the tasks of one port, one at a time. */

#include <linux/sched/mm.h>

#include "owner.h"

static struct workqueue_struct *ibduo_owner_wq;

/* A file system may be waiting for this link, so never wait for one. */
void ibduo_owner_lock(struct ibduo_owner *owner)
{
	mutex_lock(&owner->lock);
	owner->noio_flags = memalloc_noio_save();
}

void ibduo_owner_unlock(struct ibduo_owner *owner)
{
	memalloc_noio_restore(owner->noio_flags);
	mutex_unlock(&owner->lock);
}

static struct ibduo_task *ibduo_owner_next(struct ibduo_owner *owner)
{
	struct ibduo_task *task;

	spin_lock_irq(&owner->ready_lock);
	task = list_first_entry_or_null(&owner->ready, struct ibduo_task, node);
	if (task)
		list_del_init(&task->node);
	spin_unlock_irq(&owner->ready_lock);
	return task;
}

static void ibduo_owner_work(struct work_struct *work)
{
	struct ibduo_owner *owner = container_of(work, typeof(*owner), work);
	struct ibduo_task *task;

	do {
		ibduo_owner_lock(owner);
		task = ibduo_owner_next(owner);
		if (task)
			task->run(task);
		ibduo_owner_unlock(owner);
		cond_resched();
	} while (task);
}

void ibduo_owner_init(struct ibduo_owner *owner)
{
	mutex_init(&owner->lock);
	spin_lock_init(&owner->ready_lock);
	INIT_LIST_HEAD(&owner->ready);
	INIT_WORK(&owner->work, ibduo_owner_work);
}

void ibduo_owner_destroy(struct ibduo_owner *owner)
{
	cancel_work_sync(&owner->work);
	WARN_ON(!list_empty(&owner->ready));
	mutex_destroy(&owner->lock);
}

void ibduo_task_wake(struct ibduo_task *task)
{
	struct ibduo_owner *owner = task->owner;
	unsigned long flags;

	spin_lock_irqsave(&owner->ready_lock, flags);
	if (list_empty(&task->node)) {
		list_add_tail(&task->node, &owner->ready);
		queue_work(ibduo_owner_wq, &owner->work);
	}
	spin_unlock_irqrestore(&owner->ready_lock, flags);
}

static void ibduo_task_timer(struct timer_list *timer)
{
	ibduo_task_wake(container_of(timer, struct ibduo_task, timer));
}

void ibduo_task_init(struct ibduo_task *task, struct ibduo_owner *owner,
		     void (*run)(struct ibduo_task *task))
{
	task->owner = owner;
	task->run = run;
	INIT_LIST_HEAD(&task->node);
	timer_setup(&task->timer, ibduo_task_timer, 0);
}

/* Has @deadline come? If not, @task runs again when it does. */
bool ibduo_task_due(struct ibduo_task *task, unsigned long deadline)
{
	if (time_after_eq(jiffies, deadline))
		return true;
	ibduo_task_wake_at(task, deadline);
	return false;
}

/* The caller has already shut out everyone who could wake @task. */
void ibduo_task_cancel(struct ibduo_task *task)
{
	struct ibduo_owner *owner = task->owner;

	ibduo_assert_owner(owner);
	timer_delete_sync(&task->timer);
	spin_lock_irq(&owner->ready_lock);
	list_del_init(&task->node);
	spin_unlock_irq(&owner->ready_lock);
}

int __init ibduo_owners_init(void)
{
	ibduo_owner_wq = alloc_workqueue("ibduo", WQ_UNBOUND | WQ_MEM_RECLAIM,
					 0);
	return ibduo_owner_wq ? 0 : -ENOMEM;
}

void ibduo_owners_exit(void)
{
	destroy_workqueue(ibduo_owner_wq);
}
