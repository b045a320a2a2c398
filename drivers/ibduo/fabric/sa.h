/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_SA_H
#define _IBDUO_SA_H

#include <rdma/ib_sa.h>

#include "owner.h"

/* Keeps one port's requests to the subnet administrator few and spread out. */
struct ibduo_sa {
	struct ib_sa_client client;
	struct list_head waiting;
	unsigned int admitted;
};

/* The right to have one request outstanding, or a place in line for it. */
struct ibduo_sa_ticket {
	struct ibduo_task *task;
	struct list_head node;
	bool admitted;
};

void ibduo_sa_init(struct ibduo_sa *sa);
void ibduo_sa_exit(struct ibduo_sa *sa);
void ibduo_sa_ticket_init(struct ibduo_sa_ticket *ticket,
			  struct ibduo_task *task);
bool ibduo_sa_admit(struct ibduo_sa *sa, struct ibduo_sa_ticket *ticket,
		    bool urgent);
void ibduo_sa_release(struct ibduo_sa *sa, struct ibduo_sa_ticket *ticket);
unsigned long ibduo_sa_jitter(unsigned long delay);

#endif /* _IBDUO_SA_H */
