/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_LINK_H
#define _IBDUO_LINK_H

#include "port.h"
#include "route.h"
#include "underlay.h"

/* Up to IBDUO_LINK_JOINING, each is a reason why there is no carrier. */
enum ibduo_link_state {
	IBDUO_LINK_DOWN,
	IBDUO_LINK_ADAPTER_FAILED,
	IBDUO_LINK_PORT_DOWN,
	IBDUO_LINK_NO_MANAGER,
	IBDUO_LINK_NO_PKEY,
	IBDUO_LINK_NO_GID,
	/* About to start, or to try again after a local failure. */
	IBDUO_LINK_STARTING,
	IBDUO_LINK_JOINING,
	IBDUO_LINK_UP,
};

/* How routes and identity differ between InfiniBand and RoCE. */
struct ibduo_fabric {
	const struct ibduo_route_ops *path;
	const struct ibduo_route_ops *group;
	/* Returns what keeps the link off the fabric, or IBDUO_LINK_STARTING. */
	enum ibduo_link_state (*identify)(struct ibduo_link *link,
					  struct ibduo_identity *identity);
	/* Why the link is stuck in its state, if the fabric knows best. */
	const char *(*explain)(const struct ibduo_link *link);
};

extern const struct ibduo_fabric ibduo_subnet;
extern const struct ibduo_fabric ibduo_roce;

/* One interface's presence on the fabric. The owner's, except where noted. */
struct ibduo_link {
	struct ibduo_datapath dp;
	struct ibduo_port *port;
	const struct ibduo_fabric *fabric;
	struct ibduo_underlay underlay;
	struct list_head node;
	struct ibduo_task task;

	/* What the administrator wants. Zero follows the port's default. */
	bool enabled;
	bool umcast;
	u16 wanted_pkey;
	__be64 wanted_guid;

	enum ibduo_link_state state;
	/* The last local failure, until the link is up. */
	int error;
	unsigned long next_start;
	unsigned long next_round;
	unsigned long last_revival;
	struct ibduo_identity identity;
	/* The broadcast group's. It outlasts the membership. */
	u32 group_mtu;
	struct ibduo_route *broadcast;
	/* The adapter is known to be full of groups. */
	bool attach_refused;
	/* The stack's list has changed. Set in any context. */
	int groups_changed;

	/* Some path is out of date. Set in any context. */
	int paths_changed;
	struct ibduo_routes routes;
	struct ibduo_service service;
};

int ibduo_link_create(struct ibduo_link *link, struct ibduo_port *port,
		      struct net_device *dev);
void ibduo_link_destroy(struct ibduo_link *link);
void ibduo_link_enable(struct ibduo_link *link);
void ibduo_link_disable(struct ibduo_link *link);
void ibduo_link_restart(struct ibduo_link *link);
void ibduo_link_review(struct ibduo_link *link);
void ibduo_link_tune(struct ibduo_link *link);
void ibduo_link_groups_changed(struct ibduo_link *link);
const char *ibduo_link_state_name(enum ibduo_link_state state);
const char *ibduo_link_explain(const struct ibduo_link *link);

#endif /* _IBDUO_LINK_H */
