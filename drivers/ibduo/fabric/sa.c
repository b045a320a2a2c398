// SPDX-License-Identifier: GPL-2.0
/* Schedules requests to the subnet administrator, which every host shares. */

#include <linux/random.h>

#include "sa.h"

#define IBDUO_SA_OUTSTANDING 16

void ibduo_sa_init(struct ibduo_sa *sa)
{
	ib_sa_register_client(&sa->client);
	INIT_LIST_HEAD(&sa->waiting);
}

void ibduo_sa_exit(struct ibduo_sa *sa)
{
	ib_sa_unregister_client(&sa->client);
}

void ibduo_sa_ticket_init(struct ibduo_sa_ticket *ticket,
			  struct ibduo_task *task)
{
	ticket->task = task;
	INIT_LIST_HEAD(&ticket->node);
}

/* If it is not the ticket's turn yet, its task is woken when it is. */
bool ibduo_sa_admit(struct ibduo_sa *sa, struct ibduo_sa_ticket *ticket,
		    bool urgent)
{
	ibduo_assert_owner(ticket->task->owner);
	if (ticket->admitted || !list_empty(&ticket->node))
		return ticket->admitted;

	if (sa->admitted < IBDUO_SA_OUTSTANDING) {
		sa->admitted++;
		ticket->admitted = true;
	} else if (urgent) {
		list_add(&ticket->node, &sa->waiting);
	} else {
		list_add_tail(&ticket->node, &sa->waiting);
	}
	return ticket->admitted;
}

/* Gives up the ticket's turn, or its place in line. */
void ibduo_sa_release(struct ibduo_sa *sa, struct ibduo_sa_ticket *ticket)
{
	struct ibduo_sa_ticket *next;

	ibduo_assert_owner(ticket->task->owner);
	list_del_init(&ticket->node);
	if (!ticket->admitted)
		return;
	ticket->admitted = false;

	next = list_first_entry_or_null(&sa->waiting, typeof(*next), node);
	if (!next) {
		sa->admitted--;
		return;
	}
	list_del_init(&next->node);
	next->admitted = true;
	ibduo_task_wake(next->task);
}

/* From half of @delay to all of it, so that hosts do not ask in step. */
unsigned long ibduo_sa_jitter(unsigned long delay)
{
	return delay - get_random_u32_below(delay / 2 + 1);
}
