/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_ENDPOINT_H
#define _IBDUO_ENDPOINT_H

#include "poller.h"

enum ibduo_fault {
	IBDUO_FAULT_NONE,
	IBDUO_FAULT_RNR,	/* the peer had no buffer for too long */
	IBDUO_FAULT_RETRY,	/* the peer acknowledged nothing */
	IBDUO_FAULT_STALL,	/* no progress within the stall timeout */
	IBDUO_FAULT_PROTOCOL,	/* the peer broke the rules */
	IBDUO_FAULT_LOCAL,	/* the adapter failed or refused a request */
};

/* IDs of requests without a buffer. No ring index or pointer is this large. */
#define IBDUO_WR_GRANT	U64_MAX
#define IBDUO_WR_MARKER	(U64_MAX - 1)

/* Grants under way on one connection: sends at one end, receives at the other. */
#define IBDUO_GRANT_DEPTH 4U
/* CQ entries that a connection needs for its grants and its marker. */
#define IBDUO_CONTROL_CQES (IBDUO_GRANT_DEPTH + 1)

/* A QP, and what the data path tells the owner about it. */
struct ibduo_endpoint {
	struct ib_qp *qp;
	struct ibduo_poller *poller;
	struct ibduo_task *task;
	enum ibduo_fault fault;
	bool last_wqe_reached;

	/* The poller's. */
	bool flushing;
	/* Grants and markers that have yet to complete. */
	unsigned int control;
	unsigned long last_used;
};

int ibduo_endpoint_check_room(const struct ibduo_poller *poller);
int ibduo_endpoint_create(struct ibduo_endpoint *endpoint,
			  struct ibduo_poller *poller, struct ibduo_task *task,
			  struct ib_qp_init_attr *attr);
void ibduo_endpoint_fail(struct ibduo_endpoint *endpoint,
			 enum ibduo_fault fault);
void ibduo_endpoint_fail_wc(struct ibduo_endpoint *endpoint,
			    const struct ib_wc *wc);
void ibduo_endpoint_control_done(struct ibduo_endpoint *endpoint);
void ibduo_endpoint_break(struct ibduo_endpoint *endpoint);
void ibduo_endpoint_post_marker(struct ibduo_endpoint *endpoint);
void ibduo_endpoint_destroy(struct ibduo_endpoint *endpoint, bool drained,
			    void (*release)(struct ibduo_endpoint *endpoint));

static inline void ibduo_endpoint_touch(struct ibduo_endpoint *endpoint)
{
	WRITE_ONCE(endpoint->last_used, jiffies);
}

#endif /* _IBDUO_ENDPOINT_H */
