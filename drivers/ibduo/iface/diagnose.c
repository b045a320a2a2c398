// SPDX-License-Identifier: GPL-2.0
/* "devlink health diagnose": everything that a port's owner knows. */

#include "conn/dial.h"
#include "devlink.h"
#include "ethernet.h"
#include "fabric/link.h"

static __printf(3, 4) void ibduo_put(struct devlink_fmsg *fmsg, const char *name,
				     const char *format, ...)
{
	char text[96];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	devlink_fmsg_string_pair_put(fmsg, name, text);
}

static void ibduo_put_addr(struct devlink_fmsg *fmsg,
			   const struct ibduo_addr *addr)
{
	ibduo_put(fmsg, "gid", "%pI6c", addr->gid);
	ibduo_put(fmsg, "qpn", "0x%06x", ibduo_addr_qpn(addr));
}

static const char *ibduo_route_explain(const struct ibduo_route *route)
{
	switch (ibduo_route_error(route)) {
	case 0:
		return "none";
	case -EINVAL:
		return "the subnet administrator refused";
	case -ETIMEDOUT:
	case -EAGAIN:
		return "the subnet administrator does not answer";
	case -EHOSTUNREACH:
		return "its Ethernet address cannot be resolved";
	case -ELOOP:
		return "its IP address is not routed through the Ethernet device";
	case -ENOSPC:
		return "the adapter has no room for it";
	default:
		return "local adapter or memory failure";
	}
}

static void ibduo_diagnose_route(struct devlink_fmsg *fmsg,
				 struct ibduo_route *route)
{
	bool group = ibduo_route_is_group(route);

	devlink_fmsg_obj_nest_start(fmsg);
	ibduo_put(fmsg, "gid", "%pI6c", &route->gid);
	ibduo_put(fmsg, "state", "%s", ibduo_route_state_name(route->state));
	if (group)
		ibduo_put(fmsg, "membership", route->member ? "full" : "send-only");
	devlink_fmsg_bool_pair_put(fmsg, "usable", route->ah);
	if (route->ah) {
		union ibduo_route_record *record = &route->record;

		devlink_fmsg_u32_pair_put(fmsg, "lid", group ?
			be16_to_cpu(record->group.mlid) :
			be32_to_cpu(sa_path_get_dlid(&record->path)));
		if (route->link->underlay.dev)
			ibduo_put(fmsg, "mac", "%pM", route->ah->mac);
		devlink_fmsg_u32_pair_put(fmsg, "sl", group ? record->group.sl :
							      record->path.sl);
		devlink_fmsg_u32_pair_put(fmsg, "mtu", route->mtu);
		devlink_fmsg_u32_pair_put(fmsg, "age_s",
					  (jiffies - route->answered) / HZ);
	}
	ibduo_put(fmsg, "last_error", "%s", ibduo_route_explain(route));
	devlink_fmsg_obj_nest_end(fmsg);
}

static void ibduo_diagnose_routes(struct devlink_fmsg *fmsg, const char *name,
				  struct list_head *routes)
{
	struct ibduo_route *route;

	devlink_fmsg_arr_pair_nest_start(fmsg, name);
	list_for_each_entry(route, routes, node)
		ibduo_diagnose_route(fmsg, route);
	devlink_fmsg_arr_pair_nest_end(fmsg);
}

static const struct ibduo_conn *ibduo_peer_open_conn(const struct ibduo_peer *peer)
{
	unsigned int i;

	for (i = 0; peer->dialer && i < peer->dp->max_queues; i++)
		if (peer->dialer->conns[i] &&
		    peer->dialer->conns[i]->state == IBDUO_CONN_OPEN)
			return peer->dialer->conns[i];
	return NULL;
}

/* Answers "why is this peer slow?". */
static const char *ibduo_peer_explain(const struct ibduo_link *link,
				      const struct ibduo_peer *peer)
{
	const struct ibduo_conn *conn = ibduo_peer_open_conn(peer);
	const struct ibduo_dialer *dialer = peer->dialer;

	if (conn && READ_ONCE(conn->sender->lane.parked))
		return "the peer is slow to take packets";
	if (conn && conn->transport == IBDUO_EXPRESS)
		return "fastest transport";
	if (!peer->ah)
		return "no path";
	if (!link->service.express)
		return "express is off on this interface";
	if (conn || (dialer && dialer->next_service != IBDUO_LISTEN_EXPRESS))
		return "the peer does not offer express";
	if (dialer && dialer->backing_off)
		return "waiting to reconnect after the last error";
	if (!ibduo_dial_is_idle(peer))
		return "connecting";
	if (!READ_ONCE(peer->accepts_rc))
		return "the peer's address says that it accepts no connections";
	return "too little traffic to be worth a connection";
}

static void ibduo_diagnose_peer(struct devlink_fmsg *fmsg,
				const struct ibduo_link *link,
				const struct ibduo_peer *peer)
{
	const struct ibduo_conn *conn = ibduo_peer_open_conn(peer);

	devlink_fmsg_obj_nest_start(fmsg);
	ibduo_put_addr(fmsg, &peer->addr);
	ibduo_put(fmsg, "transport", "%s",
		  ibduo_transport_name(conn ? conn->transport : IBDUO_DATAGRAM));
	ibduo_put(fmsg, "why", "%s", ibduo_peer_explain(link, peer));
	devlink_fmsg_u32_pair_put(fmsg, "waiting_packets",
				  skb_queue_len_lockless(&peer->waiting));
	ibduo_put(fmsg, "last_error", "%s",
		  ibduo_conn_end_name(peer->dialer ? peer->dialer->last_error :
						     IBDUO_END_NONE));
	devlink_fmsg_obj_nest_end(fmsg);
}

static void ibduo_diagnose_sender(struct devlink_fmsg *fmsg,
				  struct ibduo_lane *lane)
{
	u32 backlog, in_flight;
	bool parked;
	int credit;

	__netif_tx_lock_bh(lane->queue->txq);
	backlog = skb_queue_len(&lane->backlog);
	in_flight = ibduo_ring_in_flight(lane->ring);
	credit = ibduo_lane_credit(lane);
	parked = lane->parked;
	__netif_tx_unlock_bh(lane->queue->txq);

	devlink_fmsg_u32_pair_put(fmsg, "mtu", lane->mtu);
	devlink_fmsg_u32_pair_put(fmsg, "in_flight", in_flight);
	devlink_fmsg_u32_pair_put(fmsg, "backlog", backlog);
	devlink_fmsg_bool_pair_put(fmsg, "parked", parked);
	if (lane->transport == IBDUO_EXPRESS)
		devlink_fmsg_u32_pair_put(fmsg, "credit", max(credit, 0));
}

static void ibduo_diagnose_conn(struct devlink_fmsg *fmsg,
				const struct ibduo_conn *conn)
{
	devlink_fmsg_obj_nest_start(fmsg);
	ibduo_put_addr(fmsg, &conn->remote);
	ibduo_put(fmsg, "direction", conn->sender ? "send" : "receive");
	ibduo_put(fmsg, "transport", "%s", ibduo_transport_name(conn->transport));
	ibduo_put(fmsg, "state", "%s", ibduo_conn_state_name(conn->state));
	devlink_fmsg_u32_pair_put(fmsg, "queue", conn->queue);
	ibduo_put(fmsg, "local_qpn", "0x%06x", conn->endpoint->qp->qp_num);
	devlink_fmsg_u32_pair_put(fmsg, "idle_ms",
				  jiffies_to_msecs(jiffies -
						   ibduo_conn_last_used(conn)));

	if (conn->sender && conn->started)
		ibduo_diagnose_sender(fmsg, &conn->sender->lane);
	if (conn->receiver)
		devlink_fmsg_u32_pair_put(fmsg, "posted_buffers",
					  READ_ONCE(conn->receiver->pool->posted));
	if (conn->receiver && conn->transport == IBDUO_EXPRESS)
		devlink_fmsg_u32_pair_put(fmsg, "window",
					  READ_ONCE(conn->receiver->window));
	ibduo_put(fmsg, "last_error", "%s", ibduo_conn_end_name(conn->end));
	devlink_fmsg_obj_nest_end(fmsg);
}

static void ibduo_diagnose_link(struct devlink_fmsg *fmsg,
				struct ibduo_link *link)
{
	struct ibduo_route *route;
	struct ibduo_peer *peer;
	struct ibduo_conn *conn;

	devlink_fmsg_obj_nest_start(fmsg);
	ibduo_put(fmsg, "name", "%s", link->dp.env.dev->name);
	ibduo_put(fmsg, "pkey", "0x%04x", link->identity.pkey);
	ibduo_put(fmsg, "state", "%s", ibduo_link_state_name(link->state));
	if (link->state != IBDUO_LINK_UP)
		ibduo_put(fmsg, "no_carrier", "%s", ibduo_link_explain(link));
	if (ibduo_ethernet_mtu_advice(link))
		ibduo_put(fmsg, "advice", "%s", ibduo_ethernet_mtu_advice(link));
	ibduo_diagnose_routes(fmsg, "groups", &link->routes.groups);
	ibduo_diagnose_routes(fmsg, "paths", &link->routes.paths);

	devlink_fmsg_arr_pair_nest_start(fmsg, "peers");
	list_for_each_entry(route, &link->routes.paths, node)
		list_for_each_entry(peer, &route->peers, route_node)
			ibduo_diagnose_peer(fmsg, link, peer);
	devlink_fmsg_arr_pair_nest_end(fmsg);

	devlink_fmsg_arr_pair_nest_start(fmsg, "connections");
	list_for_each_entry(conn, &link->service.conns, node)
		if (conn->endpoint)
			ibduo_diagnose_conn(fmsg, conn);
	devlink_fmsg_arr_pair_nest_end(fmsg);
	devlink_fmsg_obj_nest_end(fmsg);
}

static int ibduo_diagnose(struct devlink_health_reporter *reporter,
			  struct devlink_fmsg *fmsg,
			  struct netlink_ext_ack *extack)
{
	struct ibduo_port *port = devlink_health_reporter_priv(reporter);
	struct ibduo_link *link;

	ibduo_owner_lock(&port->owner);
	ibduo_put(fmsg, "adapter", "%s", dev_name(&port->ibdev->dev));
	devlink_fmsg_u32_pair_put(fmsg, "port", port->num);
	devlink_fmsg_u32_pair_put(fmsg, "lid", port->attr.lid);
	devlink_fmsg_u32_pair_put(fmsg, "connections_in_use", port->conns.count);

	devlink_fmsg_arr_pair_nest_start(fmsg, "interfaces");
	list_for_each_entry(link, &port->links, node)
		ibduo_diagnose_link(fmsg, link);
	devlink_fmsg_arr_pair_nest_end(fmsg);
	ibduo_owner_unlock(&port->owner);
	return 0;
}

const struct devlink_health_reporter_ops ibduo_reporter_ops = {
	.name = "fabric",
	.diagnose = ibduo_diagnose,
};
