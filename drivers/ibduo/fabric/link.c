// SPDX-License-Identifier: GPL-2.0
/* Brings one interface onto the fabric, keeps it there, and takes it off. */

#include <rdma/ib_cache.h>

#include "group.h"

#define IBDUO_ROUND_PERIOD	(HZ / 2)
#define IBDUO_START_RETRY	(HZ / 2)
#define IBDUO_REVIVAL_GAP	(HZ / 20)

const char *ibduo_link_state_name(enum ibduo_link_state state)
{
	static const char * const names[] = {
		[IBDUO_LINK_DOWN] = "down",
		[IBDUO_LINK_ADAPTER_FAILED] = "adapter-failed",
		[IBDUO_LINK_PORT_DOWN] = "port-down",
		[IBDUO_LINK_NO_MANAGER] = "no-manager",
		[IBDUO_LINK_NO_PKEY] = "no-pkey",
		[IBDUO_LINK_NO_GID] = "no-gid",
		[IBDUO_LINK_STARTING] = "starting",
		[IBDUO_LINK_JOINING] = "joining",
		[IBDUO_LINK_UP] = "up",
	};

	return names[state];
}

/* Why there is no carrier, for people. */
const char *ibduo_link_explain(const struct ibduo_link *link)
{
	if (link->state == IBDUO_LINK_DOWN)
		return "the interface is down";
	if (link->state == IBDUO_LINK_ADAPTER_FAILED)
		return "the adapter reported a fatal error";
	if (link->state == IBDUO_LINK_JOINING && !link->broadcast->error)
		return "joining the broadcast group";
	if (link->state == IBDUO_LINK_JOINING &&
	    link->broadcast->error == -ENOSPC)
		return "the adapter cannot receive another multicast group";

	return link->fabric->explain(link) ?:
	       "the adapter or memory failed us, and we are retrying";
}

static void ibduo_link_leave_fabric(struct ibduo_link *link)
{
	netif_carrier_off(link->dp.env.dev);
	ibduo_datapath_set_sending(&link->dp, false);
	ibduo_service_stop(&link->service);
	ibduo_routes_flush(link);
	link->broadcast = NULL;
	ibduo_datagram_halt(&link->dp.datagram);
	ibduo_datapath_tend(&link->dp);
}

/* A link goes up only from joining, and leaves the fabric on any step back. */
static void ibduo_link_set_state(struct ibduo_link *link,
				 enum ibduo_link_state state)
{
	ibduo_assert_owner(&link->port->owner);
	if (state == link->state ||
	    WARN_ON(state == IBDUO_LINK_UP && link->state != IBDUO_LINK_JOINING))
		return;
	trace_ibduo_state(link->dp.env.dev, "link", link->identity.gid.raw,
			  ibduo_link_state_name(link->state),
			  ibduo_link_state_name(state));

	if (link->state >= IBDUO_LINK_JOINING && state < link->state)
		ibduo_link_leave_fabric(link);
	WRITE_ONCE(link->state, state);
	if (state == IBDUO_LINK_UP)
		schedule_work(link->port->publish);
}

/* Forgets everything learnt from the fabric. The next review starts again. */
void ibduo_link_restart(struct ibduo_link *link)
{
	if (link->state >= IBDUO_LINK_JOINING)
		ibduo_link_set_state(link, IBDUO_LINK_STARTING);
	ibduo_task_wake(&link->task);
}

static void ibduo_link_fail(struct ibduo_link *link, int err)
{
	if (err != link->error)
		netdev_warn(link->dp.env.dev, "adapter or memory failure, starting over: %pe\n",
			    ERR_PTR(err));
	link->error = err;
	link->next_start = jiffies + IBDUO_START_RETRY;
	ibduo_link_restart(link);
}

/* Learns who we are. Returns the furthest that the link can get for now. */
static enum ibduo_link_state ibduo_link_identify(struct ibduo_link *link,
						 struct ibduo_identity *identity)
{
	enum ibduo_link_state possible;

	/* Identities are compared whole. */
	memset(identity, 0, sizeof(*identity));
	possible = link->fabric->identify(link, identity);

	if (!link->enabled)
		return IBDUO_LINK_DOWN;
	return READ_ONCE(link->port->failed) ? IBDUO_LINK_ADAPTER_FAILED :
					       possible;
}

static void ibduo_identity_put(const struct ibduo_identity *identity)
{
	if (identity->source)
		rdma_put_gid_attr(identity->source);
}

/* Consumes @identity. */
static void ibduo_link_adopt(struct ibduo_link *link,
			     const struct ibduo_identity *identity)
{
	if (!memcmp(identity, &link->identity, sizeof(*identity))) {
		ibduo_identity_put(identity);
		return;
	}

	ibduo_link_restart(link);
	ibduo_identity_put(&link->identity);
	memcpy(&link->identity, identity, sizeof(*identity));
	if (identity->mtu)
		WRITE_ONCE(link->group_mtu, identity->mtu);
	schedule_work(link->port->publish);
}

static int ibduo_link_join(struct ibduo_link *link)
{
	if (link->error && !ibduo_task_due(&link->task, link->next_start))
		return 0;
	ibduo_link_set_state(link, IBDUO_LINK_JOINING);
	return ibduo_datagram_repair(&link->dp.datagram) ?:
	       ibduo_datagram_start(&link->dp.datagram) ?:
	       ibduo_group_join_broadcast(link);
}

static u32 ibduo_link_broadcast_qkey(const struct ibduo_link *link)
{
	return be32_to_cpu(link->broadcast->record.group.qkey);
}

static int ibduo_link_go_up(struct ibduo_link *link)
{
	int err;

	err = ibduo_datagram_set_qkey(&link->dp.datagram,
				      ibduo_link_broadcast_qkey(link)) ?:
	      ibduo_service_start(&link->service);
	if (err)
		return err;

	link->error = 0;
	WRITE_ONCE(link->group_mtu, link->broadcast->mtu + IBDUO_ENCAP_LEN);
	link->next_round = jiffies;
	WRITE_ONCE(link->groups_changed, 1);
	ibduo_datapath_set_sending(&link->dp, true);
	ibduo_link_set_state(link, IBDUO_LINK_UP);
	return 0;
}

static bool ibduo_link_broadcast_holds(const struct ibduo_link *link)
{
	return link->broadcast->attached &&
	       link->broadcast->mtu + IBDUO_ENCAP_LEN == link->group_mtu &&
	       ibduo_link_broadcast_qkey(link) == link->dp.env.qkey;
}

static void ibduo_link_sync_groups(struct ibduo_link *link)
{
	int err;

	if (!xchg(&link->groups_changed, 0))
		return;
	err = ibduo_groups_sync(link);
	if (!err)
		return;

	ibduo_count(link->dp.env.events, IBDUO_GROUP_FAILURES);
	if (err != -ENOSPC)
		WRITE_ONCE(link->groups_changed, 1);
	else if (net_ratelimit())
		netdev_warn(link->dp.env.dev, "cannot join more than %d groups\n",
			    IBDUO_MAX_GROUPS);
}

/* Resets the datagram QP after a fault, but not in a tight loop. */
static int ibduo_link_revive(struct ibduo_link *link)
{
	unsigned long earliest = link->last_revival + IBDUO_REVIVAL_GAP;

	if (time_in_range_open(jiffies, link->last_revival, earliest)) {
		ibduo_task_wake_at(&link->task, earliest);
		return 0;
	}
	ibduo_count(link->dp.env.events, IBDUO_DATAGRAM_RESTARTS);
	link->last_revival = jiffies;
	link->next_round = jiffies;
	return ibduo_datagram_start(&link->dp.datagram);
}

static int ibduo_link_maintain(struct ibduo_link *link)
{
	struct ibduo_datapath *dp = &link->dp;
	int err;

	if (ibduo_datagram_is_lost(&dp->datagram)) {
		ibduo_count(dp->env.events, IBDUO_DATAGRAM_RESTARTS);
		return -EIO;
	}
	if (!ibduo_link_broadcast_holds(link)) {
		ibduo_link_restart(link);
		return 0;
	}
	if (READ_ONCE(dp->datagram.endpoint.fault)) {
		err = ibduo_link_revive(link);
		if (err)
			return err;
	}
	if (ibduo_datapath_has_broken_cq(dp)) {
		ibduo_service_check_queues(&link->service);
		link->next_round = jiffies;
	}
	ibduo_link_sync_groups(link);
	if (xchg(&link->paths_changed, 0))
		ibduo_routes_refresh(&link->routes);

	if (ibduo_task_due(&link->task, link->next_round)) {
		link->next_round = jiffies + IBDUO_ROUND_PERIOD;
		ibduo_task_wake_at(&link->task, link->next_round);
		ibduo_datapath_tend(dp);
	}
	return 0;
}

/* Takes the link one step towards what is wanted and possible. */
void ibduo_link_review(struct ibduo_link *link)
{
	struct ibduo_identity identity;
	enum ibduo_link_state possible;
	int err = 0;

	possible = ibduo_link_identify(link, &identity);
	if (possible != IBDUO_LINK_STARTING || link->state < possible)
		ibduo_link_set_state(link, possible);
	ibduo_link_adopt(link, &identity);

	if (link->state == IBDUO_LINK_STARTING)
		err = ibduo_link_join(link);
	else if (link->state == IBDUO_LINK_JOINING && link->broadcast->attached)
		err = ibduo_link_go_up(link);
	if (!err && link->state == IBDUO_LINK_UP)
		err = ibduo_link_maintain(link);
	if (err)
		ibduo_link_fail(link, err);
}

static void ibduo_link_run(struct ibduo_task *task)
{
	ibduo_link_review(container_of(task, struct ibduo_link, task));
}

void ibduo_link_tune(struct ibduo_link *link)
{
	u32 stall_ms = ibduo_tunable(&link->service, IBDUO_STALL_TIMEOUT_MS);

	WRITE_ONCE(link->dp.env.stall_timeout, msecs_to_jiffies(stall_ms));
}

void ibduo_link_groups_changed(struct ibduo_link *link)
{
	WRITE_ONCE(link->groups_changed, 1);
	ibduo_task_wake(&link->task);
}

void ibduo_link_enable(struct ibduo_link *link)
{
	link->enabled = true;
	link->error = 0;
	ibduo_datapath_open(&link->dp);
	ibduo_link_review(link);
}

void ibduo_link_disable(struct ibduo_link *link)
{
	link->enabled = false;
	ibduo_link_review(link);
	ibduo_datapath_close(&link->dp);
}

/* The caller has set the wanted P_Key, GUID and underlay, and holds RTNL too. */
int ibduo_link_create(struct ibduo_link *link, struct ibduo_port *port,
		      struct net_device *dev)
{
	/* There may be hundreds of children, so they start smaller. */
	bool child = link->wanted_pkey;
	const struct ibduo_datagram_sizes sizes = {
		.tx = child ? 256 : 512,
		.rx = child ? 512 : 1024,
		.rx_idle = child ? 64 : 256,
		.port_mtu = ibduo_port_max_mtu(port),
	};
	int err;

	ibduo_assert_owner(&port->owner);
	link->port = port;
	link->fabric = link->underlay.dev ? &ibduo_roce : &ibduo_subnet;
	ibduo_task_init(&link->task, &port->owner, ibduo_link_run);
	link->dp.env = (struct ibduo_env) {
		.dev = dev,
		.ibdev = port->ibdev,
		.pd = port->pd,
		.port_num = port->num,
		.identity = &link->identity,
		.link_task = &link->task,
	};

	err = ibduo_routes_init(&link->routes);
	if (err)
		return err;
	err = ibduo_datapath_create(&link->dp, &sizes, ibduo_route_run_peer);
	if (err) {
		ibduo_routes_exit(&link->routes);
		return err;
	}
	ibduo_service_init(&link->service, &port->owner, &port->conns,
			   &link->dp);
	ibduo_link_tune(link);
	ibduo_link_identify(link, &link->identity);
	link->group_mtu = link->identity.mtu ?: sizes.port_mtu;
	if (link->underlay.dev)
		ibduo_underlay_init(&link->underlay);
	list_add_tail_rcu(&link->node, &port->links);
	port->nr_links++;
	return 0;
}

/* The link is disabled. The data path's memory is the caller's to free. */
void ibduo_link_destroy(struct ibduo_link *link)
{
	list_del_rcu(&link->node);
	link->port->nr_links--;
	if (link->underlay.dev)
		ibduo_underlay_exit(&link->underlay);
	ibduo_identity_put(&link->identity);
	ibduo_datapath_destroy(&link->dp);
	ibduo_routes_exit(&link->routes);
	ibduo_task_cancel(&link->task);
}
