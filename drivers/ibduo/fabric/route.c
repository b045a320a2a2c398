// SPDX-License-Identifier: GPL-2.0
/* The life of paths and groups, and of the peers that use them. */

#include <linux/log2.h>

#include "conn/dial.h"
#include "link.h"

#define IBDUO_RETRY_MIN		(HZ / 8)
#define IBDUO_RETRY_MAX_PATH	(4 * HZ)
#define IBDUO_RETRY_MAX_GROUP	(16 * HZ)
/* The carrier waits for this group. */
#define IBDUO_RETRY_MAX_BROADCAST (2 * HZ)
/* A manager that has just taken over may refuse what it will soon grant. */
#define IBDUO_REFUSALS_BELIEVED	2
/* With many paths each lasts longer, so that a host asks no more often. */
#define IBDUO_ANSWER_LIFETIME	(600 * HZ)
#define IBDUO_REFRESH_GAP	(10 * HZ)
/* Evidence against an answer younger than this waits until it is so old. */
#define IBDUO_ANSWER_TRUSTED	HZ
/* A peer that is not used for one whole period is removed. */
#define IBDUO_AGEING_PERIOD	(60 * HZ)

static const struct rhashtable_params ibduo_route_params = {
	.head_offset = offsetof(struct ibduo_route, hash),
	.key_offset = offsetof(struct ibduo_route, gid),
	.key_len = sizeof(union ib_gid),
	.automatic_shrinking = true,
};

const char *ibduo_route_state_name(enum ibduo_route_state state)
{
	static const char * const names[] = {
		[IBDUO_ROUTE_IDLE] = "idle",
		[IBDUO_ROUTE_QUEUED] = "queued",
		[IBDUO_ROUTE_ASKING] = "asking",
		[IBDUO_ROUTE_ANSWERED] = "answered",
		[IBDUO_ROUTE_FAILED] = "failed",
	};

	return names[state];
}

static bool ibduo_route_is_broadcast(const struct ibduo_route *route)
{
	return route == route->link->broadcast;
}

static void ibduo_route_set_state(struct ibduo_route *route,
				  enum ibduo_route_state state)
{
	struct ibduo_link *link = route->link;
	struct ibduo_peer *peer;

	ibduo_assert_owner(&link->port->owner);
	trace_ibduo_state(link->dp.env.dev, route->ops->kind, route->gid.raw,
			  ibduo_route_state_name(route->state),
			  ibduo_route_state_name(state));
	route->state = state;
	if (state != IBDUO_ROUTE_QUEUED && state != IBDUO_ROUTE_ASKING)
		ibduo_sa_release(&link->port->sa, &route->ticket);

	/* Packets wait only for an answer that is on its way. */
	list_for_each_entry(peer, &route->peers, route_node) {
		WRITE_ONCE(peer->unreachable, state == IBDUO_ROUTE_FAILED);
		if (peer->unreachable && !route->ah)
			ibduo_peer_drop_waiting(peer, IBDUO_TX_DROP_NO_PATH);
	}
	ibduo_task_wake(&route->task);
	if (ibduo_route_is_broadcast(route))
		ibduo_task_wake(&link->task);
}

static void ibduo_route_withdraw(struct ibduo_route *route)
{
	if (route->asked && route->ops->withdraw)
		route->ops->withdraw(route);
	route->asked = false;
	route->has_news = false;
}

/* Asks again from the start, as soon as the scheduler allows. */
void ibduo_route_ask(struct ibduo_route *route)
{
	ibduo_route_withdraw(route);
	ibduo_route_set_state(route, IBDUO_ROUTE_QUEUED);
}

static void ibduo_route_refresh_by(struct ibduo_route *route,
				   unsigned long deadline)
{
	if (route->state != IBDUO_ROUTE_ANSWERED ||
	    time_after(deadline, route->deadline))
		return;
	route->deadline = deadline;
	ibduo_task_wake(&route->task);
}

static void ibduo_route_give_peer(struct ibduo_route *route,
				  struct ibduo_peer *peer)
{
	if (!ibduo_route_is_group(route))
		WRITE_ONCE(peer->lid,
			   be32_to_cpu(sa_path_get_dlid(&route->record.path)));
	ibduo_peer_set_path(peer, route->ah, route->mtu);
}

static void ibduo_route_set_ah(struct ibduo_route *route, struct ibduo_ah *ah)
{
	struct ibduo_ah *old = route->ah;
	struct ibduo_peer *peer;

	route->ah = ah;
	list_for_each_entry(peer, &route->peers, route_node) {
		ibduo_route_give_peer(route, peer);
		ibduo_dial_path_changed(peer);
	}
	if (old)
		ibduo_ah_retire(&route->link->dp.datagram, old);
}

/* Sends to the route's peers by @attr from now on. Consumes @attr. */
int ibduo_route_publish(struct ibduo_route *route, struct rdma_ah_attr *attr,
			u32 mtu)
{
	struct ibduo_ah *ah = ibduo_ah_create(&route->link->dp.datagram, attr);

	rdma_destroy_ah_attr(attr);
	if (IS_ERR(ah))
		return PTR_ERR(ah);
	/* Omni-Path has an MTU of 10240, of which verbs can send 8192. */
	route->mtu = rounddown_pow_of_two(mtu) - IBDUO_ENCAP_LEN;
	ibduo_route_set_ah(route, ah);
	return 0;
}

static void ibduo_route_fail(struct ibduo_route *route, int err)
{
	unsigned long longest = IBDUO_RETRY_MAX_PATH;
	unsigned long delay = IBDUO_RETRY_MIN << min(route->failures++, 8U);

	ibduo_count(route->link->dp.env.events, IBDUO_SA_FAILURES);
	route->error = err;
	if (ibduo_route_is_broadcast(route))
		longest = IBDUO_RETRY_MAX_BROADCAST;
	else if (ibduo_route_is_group(route))
		longest = IBDUO_RETRY_MAX_GROUP;
	route->deadline = jiffies + ibduo_sa_jitter(min(delay, longest));

	ibduo_route_set_state(route, IBDUO_ROUTE_FAILED);
}

/* Silence never takes away what works, and an absent manager seems to refuse. */
static void ibduo_route_refused(struct ibduo_route *route)
{
	struct ibduo_port *port = route->link->port;
	unsigned int passed = READ_ONCE(port->sa.checks_passed);

	if (route->refusals++ && passed != route->checks_seen)
		route->believed++;
	route->checks_seen = passed;
	ibduo_sa_check(&port->sa, &port->gid);
	if (route->believed < IBDUO_REFUSALS_BELIEVED || !route->ah)
		return;

	if (route->ops->revoke)
		route->ops->revoke(route);
	ibduo_route_set_ah(route, NULL);
}

/* Why the last request failed, or 0. */
int ibduo_route_error(const struct ibduo_route *route)
{
	if (route->error == -EINVAL && READ_ONCE(route->link->port->sa.absent))
		return -ETIMEDOUT;
	return route->error;
}

/* May be called in any context. The latest answer wins. */
void ibduo_route_answer(struct ibduo_route *route, int status,
			const void *record, size_t size)
{
	unsigned long flags;

	spin_lock_irqsave(&route->news_lock, flags);
	WRITE_ONCE(route->has_news, true);
	route->news_status = status;
	if (!status)
		memcpy(&route->news, record, size);
	spin_unlock_irqrestore(&route->news_lock, flags);
	ibduo_task_wake(&route->task);
}

static unsigned long ibduo_route_lifetime(struct ibduo_route *route)
{
	return max(IBDUO_ANSWER_LIFETIME, IBDUO_REFRESH_GAP *
		   atomic_read(&route->link->routes.table.nelems));
}

static void ibduo_route_read_news(struct ibduo_route *route)
{
	union ibduo_route_record answer;
	bool has_news;
	int err;

	spin_lock_irq(&route->news_lock);
	has_news = route->has_news;
	route->has_news = false;
	err = route->news_status;
	answer = route->news;
	spin_unlock_irq(&route->news_lock);
	if (!has_news)
		return;

	/* The manager has forgotten its groups, and every host now rejoins. */
	if (err == -ENETRESET) {
		route->failures = 0;
		route->deadline = jiffies + ibduo_sa_jitter(IBDUO_RETRY_MIN);
		ibduo_route_set_state(route, IBDUO_ROUTE_FAILED);
		return;
	}
	if (err == -EINVAL)
		ibduo_route_refused(route);
	else if (!err)
		err = route->ops->apply(route, &answer);
	if (err) {
		ibduo_route_fail(route, err);
		return;
	}
	route->error = 0;
	route->failures = 0;
	route->refusals = 0;
	route->believed = 0;
	route->answered = jiffies;
	route->deadline = jiffies + ibduo_sa_jitter(ibduo_route_lifetime(route));
	ibduo_route_set_state(route, IBDUO_ROUTE_ANSWERED);
}

static void ibduo_route_remove_peer(struct ibduo_peer *peer)
{
	if (peer->route)
		list_del(&peer->route_node);
	ibduo_dial_forget(peer);
	ibduo_peer_remove(peer);
}

/* Its peers have no connections. */
void ibduo_route_destroy(struct ibduo_route *route)
{
	struct ibduo_routes *routes = &route->link->routes;
	struct ibduo_peer *peer, *next;

	list_for_each_entry_safe(peer, next, &route->peers, route_node)
		ibduo_route_remove_peer(peer);

	if (route->ops->abandon && route->join_state && !route->believed &&
	    (route->state != IBDUO_ROUTE_ANSWERED || READ_ONCE(route->has_news)))
		route->ops->abandon(route);
	ibduo_route_withdraw(route);
	if (route->ops->revoke)
		route->ops->revoke(route);
	ibduo_route_set_ah(route, NULL);
	ibduo_route_set_state(route, IBDUO_ROUTE_IDLE);
	ibduo_task_cancel(&route->task);

	rhashtable_remove_fast(&routes->table, &route->hash, ibduo_route_params);
	list_del(&route->node);
	routes->nr_groups -= ibduo_route_is_group(route);
	kfree_rcu(route, rcu);
}

static void ibduo_route_age(struct ibduo_route *route)
{
	struct ibduo_peer *peer, *next;

	route->next_ageing = jiffies + IBDUO_AGEING_PERIOD;
	ibduo_task_wake_at(&route->task, route->next_ageing);
	list_for_each_entry_safe(peer, next, &route->peers, route_node) {
		if (READ_ONCE(peer->used) || !ibduo_dial_is_idle(peer))
			WRITE_ONCE(peer->used, false);
		else
			ibduo_route_remove_peer(peer);
	}
}

static void ibduo_route_send_request(struct ibduo_route *route)
{
	int err;

	if (!ibduo_sa_admit(&route->link->port->sa, &route->ticket,
			    ibduo_route_is_broadcast(route)))
		return;
	err = route->ops->ask(route);
	if (err) {
		ibduo_route_fail(route, err);
		return;
	}
	route->asked = true;
	route->last_asked = jiffies;
	ibduo_route_set_state(route, IBDUO_ROUTE_ASKING);
}

static void ibduo_route_run(struct ibduo_task *task)
{
	struct ibduo_route *route = container_of(task, typeof(*route), task);

	if (ibduo_task_due(task, route->next_ageing))
		ibduo_route_age(route);
	if (list_empty(&route->peers) && !route->member) {
		ibduo_route_destroy(route);
		return;
	}

	ibduo_route_read_news(route);
	switch (route->state) {
	case IBDUO_ROUTE_QUEUED:
		ibduo_route_send_request(route);
		break;
	case IBDUO_ROUTE_ANSWERED:
		/* A membership does not age: the core reports its loss. */
		if (!ibduo_route_is_group(route) &&
		    ibduo_task_due(task, route->deadline))
			ibduo_route_ask(route);
		break;
	case IBDUO_ROUTE_FAILED:
		if (!ibduo_task_due(task, route->deadline))
			break;
		if (route->ah || route->member)
			ibduo_route_ask(route);
		else
			ibduo_route_set_state(route, IBDUO_ROUTE_IDLE);
		break;
	default:
		break;
	}
}

struct ibduo_route *ibduo_route_find(struct ibduo_link *link,
				     const union ib_gid *gid)
{
	return rhashtable_lookup_fast(&link->routes.table, gid,
				      ibduo_route_params);
}

/* Anyone can send to many groups, which must not keep memberships out. */
static bool ibduo_routes_room_for_group(struct ibduo_routes *routes)
{
	struct ibduo_route *route;

	if (routes->nr_groups < IBDUO_MAX_GROUPS)
		return true;
	list_for_each_entry(route, &routes->groups, node) {
		if (!route->member) {
			ibduo_route_destroy(route);
			return true;
		}
	}
	return false;
}

/* A new route is idle. It goes again unless it gets a peer or is a member. */
struct ibduo_route *ibduo_route_get(struct ibduo_link *link,
				    const union ib_gid *gid)
{
	struct ibduo_route *route = ibduo_route_find(link, gid);
	bool group = ibduo_gid_is_multicast(gid->raw);
	struct ibduo_routes *routes = &link->routes;
	int err;

	if (route)
		return route;
	if (group && !ibduo_routes_room_for_group(routes))
		return ERR_PTR(-ENOSPC);
	route = kzalloc(sizeof(*route), GFP_KERNEL);
	if (!route)
		return ERR_PTR(-ENOMEM);

	route->gid = *gid;
	route->link = link;
	route->ops = group ? link->fabric->group : link->fabric->path;
	route->next_ageing = jiffies + IBDUO_AGEING_PERIOD;
	INIT_LIST_HEAD(&route->peers);
	spin_lock_init(&route->news_lock);
	ibduo_task_init(&route->task, &link->port->owner, ibduo_route_run);
	ibduo_sa_ticket_init(&route->ticket, &route->task);

	err = rhashtable_insert_fast(&routes->table, &route->hash,
				     ibduo_route_params);
	if (err) {
		kfree(route);
		return ERR_PTR(err);
	}
	list_add_tail(&route->node, group ? &routes->groups : &routes->paths);
	routes->nr_groups += group;
	return route;
}

static int ibduo_route_bind(struct ibduo_link *link, struct ibduo_peer *peer)
{
	struct ibduo_route *route;
	union ib_gid gid;

	memcpy(&gid, peer->addr.gid, sizeof(gid));
	route = ibduo_route_get(link, &gid);
	if (IS_ERR(route))
		return PTR_ERR(route);

	peer->route = route;
	list_add_tail(&peer->route_node, &route->peers);
	WRITE_ONCE(peer->unreachable, route->state == IBDUO_ROUTE_FAILED);
	/* A new QPN on a known port may mean that its host has restarted. */
	if (route->ah)
		WRITE_ONCE(peer->suspect, true);
	if (route->state == IBDUO_ROUTE_FAILED && !ibduo_route_is_group(route))
		WRITE_ONCE(peer->returned, true);
	return 0;
}

/* What failed while the peer was away may work now. */
static void ibduo_route_welcome(struct ibduo_peer *peer)
{
	struct ibduo_route *route = peer->route;

	if (peer->dialer)
		ibduo_dial_afresh(peer->dialer);
	if (route->state != IBDUO_ROUTE_FAILED ||
	    time_in_range(jiffies, route->last_asked,
			  route->last_asked + IBDUO_RETRY_MIN))
		return;

	route->failures = 0;
	ibduo_route_ask(route);
}

/* The task of each peer: transmit wants a path, or a connection. */
void ibduo_route_run_peer(struct ibduo_task *task)
{
	struct ibduo_peer *peer = container_of(task, typeof(*peer), task);
	struct ibduo_link *link = container_of(peer->dp, typeof(*link), dp);
	struct ibduo_route *route;

	if (!peer->route && ibduo_route_bind(link, peer)) {
		ibduo_route_remove_peer(peer);
		return;
	}
	route = peer->route;

	if (READ_ONCE(peer->returned)) {
		WRITE_ONCE(peer->returned, false);
		ibduo_route_welcome(peer);
	}
	if (READ_ONCE(peer->suspect)) {
		WRITE_ONCE(peer->suspect, false);
		ibduo_route_refresh_by(route,
				       route->answered + IBDUO_ANSWER_TRUSTED);
	}

	if (route->state == IBDUO_ROUTE_IDLE)
		ibduo_route_ask(route);
	else if (route->state == IBDUO_ROUTE_FAILED && !route->ah)
		ibduo_peer_drop_waiting(peer, IBDUO_TX_DROP_NO_PATH);
	if (!route->ah)
		return;

	if (!peer->ah || !skb_queue_empty_lockless(&peer->waiting))
		ibduo_route_give_peer(route, peer);
	if (!ibduo_route_is_group(route))
		ibduo_dial_review(&link->service, peer, &route->record.path);
}

/* Asks for every path again, spread over a second. */
void ibduo_routes_refresh(struct ibduo_routes *routes)
{
	struct ibduo_route *route;

	list_for_each_entry(route, &routes->paths, node)
		ibduo_route_refresh_by(route,
				       jiffies + get_random_u32_below(HZ));
}

/* A setting that goes into every route has changed. */
void ibduo_routes_ask_all(struct ibduo_routes *routes)
{
	struct ibduo_route *route;

	list_for_each_entry(route, &routes->groups, node)
		ibduo_route_ask(route);
	list_for_each_entry(route, &routes->paths, node)
		ibduo_route_ask(route);
}

/* Sending is off, and there are no connections. */
void ibduo_routes_flush(struct ibduo_link *link)
{
	struct ibduo_route *route, *next;
	struct ibduo_peer *peer;

	while ((peer = ibduo_peer_first(&link->dp)))
		ibduo_route_remove_peer(peer);
	list_for_each_entry_safe(route, next, &link->routes.paths, node)
		ibduo_route_destroy(route);
	list_for_each_entry_safe(route, next, &link->routes.groups, node)
		ibduo_route_destroy(route);
}

int ibduo_routes_init(struct ibduo_routes *routes)
{
	INIT_LIST_HEAD(&routes->paths);
	INIT_LIST_HEAD(&routes->groups);
	return rhashtable_init(&routes->table, &ibduo_route_params);
}

void ibduo_routes_exit(struct ibduo_routes *routes)
{
	rhashtable_destroy(&routes->table);
}
