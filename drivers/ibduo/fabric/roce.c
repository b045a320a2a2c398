// SPDX-License-Identifier: GPL-2.0
/* The RoCE fabric, where we work out what a subnet administrator would say. */

#include <linux/log2.h>
#include <net/route.h>
#include <rdma/ib_cache.h>

#include "group.h"

/* Long enough for the stack to ask a second time. */
#define IBDUO_RESOLVE_TIMEOUT_MS	1500
/* OpenSM's default of a second. packet_lifetime_us lowers it. */
#define IBDUO_ROCE_LIFETIME		18
#define IBDUO_ROCE_MIN_MTU		256

/* The IP group that carries @mgid among hosts with addresses like @source. */
static void ibduo_roce_map_group(union ib_gid *wire, const union ib_gid *mgid,
				 const union ib_gid *source)
{
	u32 sum = ntohl((__force __be32)ipv6_addr_hash((const void *)mgid));

	*wire = *mgid;
	if (!ipv6_addr_v4mapped((const void *)source))
		return;

	sum ^= sum >> IBDUO_ROCE_GROUP_BITS;
	ipv6_addr_set_v4mapped(htonl(IBDUO_ROCE_GROUP_BASE |
				     sum % BIT(IBDUO_ROCE_GROUP_BITS)),
			       (void *)wire);
}

/* A VLAN's MTU may be below that of its port. Zero if nothing fits. */
static u16 ibduo_roce_mtu(const struct ibduo_link *link)
{
	int room = READ_ONCE(link->underlay.dev->mtu) - IBDUO_ROCE_OVERHEAD;

	room = min(room, ib_mtu_enum_to_int(link->port->attr.active_mtu));
	return room < IBDUO_ROCE_MIN_MTU ? 0 : rounddown_pow_of_two(room);
}

static enum ibduo_link_state
ibduo_roce_identify(struct ibduo_link *link, struct ibduo_identity *identity)
{
	struct net_device *dev = link->underlay.dev;
	union ib_gid broadcast;

	identity->pkey = IBDUO_ROCE_PKEY;
	identity->vlan = is_vlan_dev(dev) ? vlan_dev_vlan_id(dev) : 0;
	identity->mtu = ibduo_roce_mtu(link);
	identity->source = ibduo_underlay_source(&link->underlay);
	if (identity->source)
		identity->gid = identity->source->gid;
	ibduo_group_broadcast_gid(&broadcast, identity->pkey);
	ibduo_roce_map_group(&identity->broadcast, &broadcast, &identity->gid);

	if (!netif_running(dev) || !netif_carrier_ok(dev) || !identity->mtu)
		return IBDUO_LINK_PORT_DOWN;
	return identity->source ? IBDUO_LINK_STARTING : IBDUO_LINK_NO_GID;
}

static const char *ibduo_roce_explain(const struct ibduo_link *link)
{
	if (link->state == IBDUO_LINK_NO_GID)
		return "the Ethernet device has no IP address";
	if (link->state != IBDUO_LINK_PORT_DOWN)
		return NULL;
	if (!netif_running(link->underlay.dev))
		return "the Ethernet device is down";
	return link->identity.mtu ? "the Ethernet device has no carrier" :
				    "the Ethernet device's MTU is too small for RoCE";
}

static u8 ibduo_roce_class(const struct ibduo_link *link)
{
	return ibduo_tunable(&link->service, IBDUO_TRAFFIC_CLASS);
}

/* The 802.1p priority that the stack would give a packet of our class. */
static u8 ibduo_roce_priority(const struct ibduo_link *link)
{
	u32 priority = rt_tos2priority(ibduo_roce_class(link));
	struct net_device *dev = link->underlay.dev;

	if (is_vlan_dev(dev))
		return vlan_dev_get_egress_qos_mask(dev, priority) >>
		       VLAN_PRIO_SHIFT;
	return netdev_get_prio_tc_map(dev, priority);
}

static void ibduo_roce_resolved(int status, struct sockaddr *source,
				struct rdma_dev_addr *addr, void *context)
{
	struct ibduo_route *route = context;

	/* IPv6 takes the best route, even one through our own interface. */
	if (addr->bound_dev_if != route->link->underlay.dev->ifindex)
		status = -ELOOP;
	else if (status)
		status = -EHOSTUNREACH;
	ibduo_route_answer(route, status, addr, 0);
}

static int ibduo_roce_resolve(struct ibduo_route *route)
{
	struct net_device *dev = route->link->underlay.dev;
	struct sockaddr_in6 source, dest;
	int err;

	if (rdma_is_multicast_addr((void *)&route->gid))
		return -EHOSTUNREACH;

	rdma_gid2ip((struct sockaddr *)&source, &route->link->identity.gid);
	rdma_gid2ip((struct sockaddr *)&dest, &route->gid);
	route->ethernet = (struct rdma_dev_addr) {
		.net = dev_net(dev),
		.bound_dev_if = dev->ifindex,
	};
	err = rdma_resolve_ip((struct sockaddr *)&source,
			      (struct sockaddr *)&dest, &route->ethernet,
			      IBDUO_RESOLVE_TIMEOUT_MS, ibduo_roce_resolved,
			      false, route);
	return err && err != -ENOMEM ? -EHOSTUNREACH : err;
}

static void ibduo_roce_cancel(struct ibduo_route *route)
{
	rdma_addr_cancel(&route->ethernet);
}

static int ibduo_roce_apply_path(struct ibduo_route *route,
				 const union ibduo_route_record *unused)
{
	const struct ibduo_link *link = route->link;
	union ibduo_route_record record = { .path = {
		.rec_type = SA_PATH_REC_TYPE_ROCE_V2,
		.sgid = link->identity.gid,
		.dgid = route->gid,
		.pkey = cpu_to_be16(link->identity.pkey),
		.reversible = 1,
		.hop_limit = route->ethernet.hoplimit,
		.traffic_class = ibduo_roce_class(link),
		.sl = ibduo_roce_priority(link),
		.mtu = ib_mtu_int_to_enum(link->identity.mtu),
		.rate = IB_RATE_PORT_CURRENT,
		.packet_life_time = IBDUO_ROCE_LIFETIME,
		.roce.route_resolved = true,
	} };

	sa_path_set_dmac(&record.path, route->ethernet.dst_dev_addr);
	return ibduo_path_apply(route, &record);
}

static const struct ibduo_route_ops ibduo_roce_path_ops = {
	.kind = "path",
	.ask = ibduo_roce_resolve,
	.withdraw = ibduo_roce_cancel,
	.apply = ibduo_roce_apply_path,
};

static int ibduo_roce_join(struct ibduo_route *route)
{
	const struct ibduo_link *link = route->link;
	struct ib_sa_mcmember_rec group = {
		.port_gid = link->identity.gid,
		.qkey = cpu_to_be32(IBDUO_ROCE_QKEY),
		.rate = IB_RATE_PORT_CURRENT,
		.hop_limit = 1,
		.traffic_class = ibduo_roce_class(link),
		.sl = ibduo_roce_priority(link),
	};

	ibduo_roce_map_group(&group.mgid, &route->gid, &link->identity.gid);
	ibduo_route_answer(route, 0, &group, sizeof(group));
	return 0;
}

static int ibduo_roce_apply_group(struct ibduo_route *route,
				  const union ibduo_route_record *answer)
{
	struct ib_sa_mcmember_rec *group = &route->record.group;
	struct in6_addr *addr = (struct in6_addr *)&group->mgid;
	struct ibduo_link *link = route->link;
	struct rdma_ah_attr attr;
	int err;

	*group = answer->group;
	err = ib_init_ah_from_mcmember(link->port->ibdev, link->port->num, group,
				       link->underlay.dev,
				       IB_GID_TYPE_ROCE_UDP_ENCAP, &attr);
	if (err)
		return err;

	/* The core fills this in for user space alone. */
	if (ipv6_addr_v4mapped(addr))
		ip_eth_mc_map(addr->s6_addr32[3], attr.roce.dmac);
	else
		ipv6_eth_mc_map(addr, attr.roce.dmac);

	err = ibduo_route_publish(route, &attr, link->identity.mtu);
	if (err || !route->member || route->attached)
		return err;

	err = ibduo_underlay_subscribe(&link->underlay, &group->mgid);
	route->attached = !err;
	return err;
}

static void ibduo_roce_leave(struct ibduo_route *route)
{
	if (route->attached)
		ibduo_underlay_unsubscribe(&route->link->underlay,
					   &route->record.group.mgid);
	route->attached = false;
}

static const struct ibduo_route_ops ibduo_roce_group_ops = {
	.kind = "group",
	.ask = ibduo_roce_join,
	.apply = ibduo_roce_apply_group,
	.revoke = ibduo_roce_leave,
};

const struct ibduo_fabric ibduo_roce = {
	.path = &ibduo_roce_path_ops,
	.group = &ibduo_roce_group_ops,
	.identify = ibduo_roce_identify,
	.explain = ibduo_roce_explain,
};
