/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_ROUTE_H
#define _IBDUO_ROUTE_H

#include <linux/rhashtable.h>

#include "datapath/peer.h"
#include "sa.h"

#define IBDUO_MAX_GROUPS 2048

struct ibduo_link;

enum ibduo_route_state {
	/* Nobody needs an answer. */
	IBDUO_ROUTE_IDLE,
	IBDUO_ROUTE_QUEUED,
	IBDUO_ROUTE_ASKING,
	IBDUO_ROUTE_ANSWERED,
	/* Waits before it may ask again. */
	IBDUO_ROUTE_FAILED,
};

union ibduo_route_record {
	struct sa_path_rec path;
	struct ib_sa_mcmember_rec group;
};

/* How one kind of route is asked for and used. */
struct ibduo_route_ops {
	const char *kind;
	/* The answer goes to ibduo_route_answer(). */
	int (*ask)(struct ibduo_route *route);
	/* Undoes @ask. No answer comes after this. */
	void (*withdraw)(struct ibduo_route *route);
	int (*apply)(struct ibduo_route *route,
		     const union ibduo_route_record *answer);
	/* Undoes @apply. */
	void (*revoke)(struct ibduo_route *route);
};

/*
 * What the subnet administrator says about one GID: the path to a port, or our
 * membership of a group. An answer stays in use until a better one comes.
 */
struct ibduo_route {
	struct rhash_head hash;
	union ib_gid gid;
	struct ibduo_link *link;
	const struct ibduo_route_ops *ops;
	struct list_head node;
	struct list_head peers;
	struct ibduo_task task;
	struct ibduo_sa_ticket ticket;

	enum ibduo_route_state state;
	bool asked;
	/* When ANSWERED or FAILED ends. */
	unsigned long deadline;
	unsigned long answered;
	unsigned long next_ageing;
	unsigned int failures;
	unsigned int refusals;
	int error;

	/* In use while there is an address handle. */
	union ibduo_route_record record;
	struct ibduo_ah *ah;
	u32 mtu;

	spinlock_t news_lock;		/* the next three, which callbacks write */
	bool has_news;
	int news_status;
	union ibduo_route_record news;

	/* For a path. */
	struct ib_sa_query *query;
	int query_id;
	struct completion query_done;

	/* For a group. A member receives too; any other only sends. */
	struct ib_sa_multicast *membership;
	bool member;
	bool listed;
	bool attached;

	struct rcu_head rcu;
};

struct ibduo_routes {
	struct rhashtable table;
	struct list_head paths;
	struct list_head groups;
	unsigned int nr_groups;
};

extern const struct ibduo_route_ops ibduo_path_ops;
extern const struct ibduo_route_ops ibduo_group_ops;

int ibduo_routes_init(struct ibduo_routes *routes);
void ibduo_routes_exit(struct ibduo_routes *routes);
void ibduo_routes_flush(struct ibduo_link *link);
void ibduo_routes_refresh(struct ibduo_routes *routes);
void ibduo_route_run_peer(struct ibduo_task *task);

struct ibduo_route *ibduo_route_find(struct ibduo_link *link,
				     const union ib_gid *gid);
struct ibduo_route *ibduo_route_get(struct ibduo_link *link,
				    const union ib_gid *gid);
void ibduo_route_ask(struct ibduo_route *route);
void ibduo_route_destroy(struct ibduo_route *route);
void ibduo_route_answer(struct ibduo_route *route, int status,
			const void *record, size_t size);
int ibduo_route_publish(struct ibduo_route *route, struct rdma_ah_attr *attr,
			u32 mtu);
const char *ibduo_route_state_name(enum ibduo_route_state state);

#endif /* _IBDUO_ROUTE_H */
