// SPDX-License-Identifier: GPL-2.0
/* Schedules requests to the subnet administrator, which every host shares. */

#include <linux/random.h>

#include "sa.h"

#define IBDUO_SA_OUTSTANDING	16
/* ib_sa repeats a query ten times within this. */
#define IBDUO_SA_TIMEOUT_MS	4000
#define IBDUO_SA_CHECK_GAP	(HZ / 16)

void ibduo_sa_init(struct ibduo_sa *sa, struct ib_device *ibdev, u32 port_num)
{
	sa->ibdev = ibdev;
	sa->port_num = port_num;
	ib_sa_register_client(&sa->client);
	INIT_LIST_HEAD(&sa->waiting);
}

void ibduo_sa_exit(struct ibduo_sa *sa)
{
	ibduo_sa_cancel(&sa->check);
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

/* Asks for one path to @wanted's DGID. */
int ibduo_sa_query(struct ibduo_sa *sa, struct ibduo_sa_query *query,
		   struct sa_path_rec *wanted, ib_sa_comp_mask mask,
		   ibduo_sa_answered *answered, void *context)
{
	wanted->rec_type = rdma_cap_opa_ah(sa->ibdev, sa->port_num) ?
			   SA_PATH_REC_TYPE_OPA : SA_PATH_REC_TYPE_IB;
	wanted->numb_path = 1;
	mask |= IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_NUMB_PATH;

	init_completion(&query->done);
	query->id = ib_sa_path_rec_get(&sa->client, sa->ibdev, sa->port_num,
				       wanted, mask, IBDUO_SA_TIMEOUT_MS,
				       GFP_KERNEL, answered, context,
				       &query->handle);
	query->sent = query->id >= 0;
	return min(query->id, 0);
}

/* No answer comes after this. */
void ibduo_sa_cancel(struct ibduo_sa_query *query)
{
	if (!query->sent)
		return;

	/* The ID of a finished query may already be somebody else's. */
	if (!completion_done(&query->done))
		ib_sa_cancel_query(query->id, query->handle);
	wait_for_completion(&query->done);
	query->sent = false;
}

static void ibduo_sa_checked(int status, struct sa_path_rec *record,
			     ibduo_path_count_t count, void *context)
{
	struct ibduo_sa *sa = context;

	WRITE_ONCE(sa->absent, !!status);
	if (!status)
		WRITE_ONCE(sa->checks_passed, sa->checks_passed + 1);
	complete(&sa->check.done);
}

/* Asks for what no administrator refuses: the path from our port to itself. */
void ibduo_sa_check(struct ibduo_sa *sa, const union ib_gid *own)
{
	struct sa_path_rec wanted = { .dgid = *own, .sgid = *own };

	if (sa->check.sent &&
	    (!completion_done(&sa->check.done) ||
	     time_in_range(jiffies, sa->checked,
			   sa->checked + IBDUO_SA_CHECK_GAP)))
		return;

	sa->checked = jiffies;
	ibduo_sa_query(sa, &sa->check, &wanted, IB_SA_PATH_REC_SGID,
		       ibduo_sa_checked, sa);
}

/* From half of @delay to all of it, so that hosts do not ask in step. */
unsigned long ibduo_sa_jitter(unsigned long delay)
{
	return delay - get_random_u32_below(delay / 2 + 1);
}
