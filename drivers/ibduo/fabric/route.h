/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_ROUTE_H
#define _IBDUO_ROUTE_H

#include <linux/rhashtable.h>
#include <rdma/ib_addr.h>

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
	/* Undoes @ask, if need be. No answer comes after this. */
	void (*withdraw)(struct ibduo_route *route);
	int (*apply)(struct ibduo_route *route,
		     const union ibduo_route_record *answer);
	/* Undoes @apply. */
	void (*revoke)(struct ibduo_route *route);
	/* The route ends with its last request unsettled. */
	void (*abandon)(struct ibduo_route *route);
};

/*
 * What the fabric says about one GID: the path to a port, or our membership
 * of a group. An answer stays in use until a better one comes.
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
	unsigned long last_asked;
	unsigned long answered;
	unsigned long next_ageing;
	unsigned int failures;
	unsigned int refusals;
	/* Refusals that came after proof that the administrator is there. */
	unsigned int believed;
	unsigned int checks_seen;
	int error;

	/* In use while there is an address handle. */
	union ibduo_route_record record;
	struct ibduo_ah *ah;
	u32 mtu;

	spinlock_t news_lock;		/* the next three, which callbacks write */
	bool has_news;
	int news_status;
	union ibduo_route_record news;

	union {
		struct ibduo_sa_query query;
		struct rdma_dev_addr ethernet;
	};

	/* For a group. A member receives too; any other only sends. */
	struct ib_sa_multicast *membership;
	/* The kinds of membership that the administrator may hold for us. */
	u8 join_state;
	bool member;
	bool listed;
	bool attached;
	/* Of a group that refused us: -ENOENT, or its MTU and rate. */
	int found_mtu;
	int found_mbps;

	struct rcu_head rcu;
};

struct ibduo_routes {
	struct rhashtable table;
	struct list_head paths;
	struct list_head groups;
	unsigned int nr_groups;
};

int ibduo_routes_init(struct ibduo_routes *routes);
void ibduo_routes_exit(struct ibduo_routes *routes);
void ibduo_routes_flush(struct ibduo_link *link);
void ibduo_routes_refresh(struct ibduo_routes *routes);
void ibduo_routes_ask_all(struct ibduo_routes *routes);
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
int ibduo_route_error(const struct ibduo_route *route);
int ibduo_path_apply(struct ibduo_route *route,
		     const union ibduo_route_record *answer);
const char *ibduo_route_state_name(enum ibduo_route_state state);

static inline bool ibduo_route_is_group(const struct ibduo_route *route)
{
	return ibduo_gid_is_multicast(route->gid.raw);
}

#endif /* _IBDUO_ROUTE_H */
