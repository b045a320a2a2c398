/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_SA_H
#define _IBDUO_SA_H

#include <rdma/ib_sa.h>

#include "owner.h"

struct ibduo_sa_query {
	struct ib_sa_query *handle;
	int id;
	bool sent;
	/* The callback completes this, last of all. */
	struct completion done;
};

typedef void ibduo_sa_answered(int status, struct sa_path_rec *record,
			       ibduo_path_count_t count, void *context);

/* Keeps one port's requests to the subnet administrator few and spread out. */
struct ibduo_sa {
	struct ib_sa_client client;
	struct list_head waiting;
	unsigned int admitted;
	struct ib_device *ibdev;
	u32 port_num;

	/* A manager's host refuses everything while no manager runs there. */
	struct ibduo_sa_query check;
	unsigned long checked;
	unsigned int checks_passed;
	bool absent;
};

/* The right to have one request outstanding, or a place in line for it. */
struct ibduo_sa_ticket {
	struct ibduo_task *task;
	struct list_head node;
	bool admitted;
};

void ibduo_sa_init(struct ibduo_sa *sa, struct ib_device *ibdev, u32 port_num);
void ibduo_sa_exit(struct ibduo_sa *sa);
void ibduo_sa_ticket_init(struct ibduo_sa_ticket *ticket,
			  struct ibduo_task *task);
bool ibduo_sa_admit(struct ibduo_sa *sa, struct ibduo_sa_ticket *ticket,
		    bool urgent);
void ibduo_sa_release(struct ibduo_sa *sa, struct ibduo_sa_ticket *ticket);
int ibduo_sa_query(struct ibduo_sa *sa, struct ibduo_sa_query *query,
		   struct sa_path_rec *wanted, ib_sa_comp_mask mask,
		   ibduo_sa_answered *answered, void *context);
void ibduo_sa_cancel(struct ibduo_sa_query *query);
void ibduo_sa_check(struct ibduo_sa *sa, const union ib_gid *own);
unsigned long ibduo_sa_jitter(unsigned long delay);

#endif /* _IBDUO_SA_H */
