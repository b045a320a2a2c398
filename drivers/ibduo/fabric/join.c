// SPDX-License-Identifier: GPL-2.0
/* Asks the subnet administrator for memberships of groups. */

#include "farewell.h"
#include "group.h"
#include "subnet.h"

#define IBDUO_JOIN_FULL			BIT(0)
#define IBDUO_JOIN_SEND_ONLY_OLD	BIT(2)
#define IBDUO_JOIN_SEND_ONLY		BIT(3)

/* With these, the administrator creates a group that does not exist yet. */
#define IBDUO_CREATE_MASK (IB_SA_MCMEMBER_REC_QKEY | \
			   IB_SA_MCMEMBER_REC_MTU_SELECTOR | \
			   IB_SA_MCMEMBER_REC_MTU | \
			   IB_SA_MCMEMBER_REC_TRAFFIC_CLASS | \
			   IB_SA_MCMEMBER_REC_RATE_SELECTOR | \
			   IB_SA_MCMEMBER_REC_RATE | \
			   IB_SA_MCMEMBER_REC_SL | \
			   IB_SA_MCMEMBER_REC_FLOW_LABEL | \
			   IB_SA_MCMEMBER_REC_HOP_LIMIT)

static int ibduo_join_answered(int status, struct ib_sa_multicast *membership)
{
	ibduo_route_answer(membership->context, status, &membership->rec,
			   sizeof(membership->rec));
	return 0;
}

static u8 ibduo_join_state(const struct ibduo_route *route)
{
	if (route->member)
		return IBDUO_JOIN_FULL;
	/* An old manager refuses the first kind. */
	return route->refusals % 2 ? IBDUO_JOIN_SEND_ONLY_OLD :
				     IBDUO_JOIN_SEND_ONLY;
}

static int ibduo_join_ask(struct ibduo_route *route)
{
	ib_sa_comp_mask mask = IBDUO_JOIN_MASK;
	struct ibduo_link *link = route->link;
	struct ib_sa_mcmember_rec wanted = {};
	struct ibduo_port *port = link->port;

	if (route != link->broadcast) {
		wanted = link->broadcast->record.group;
		wanted.mtu_selector = IB_SA_EQ;
		wanted.rate_selector = IB_SA_EQ;
		wanted.mlid = 0;
		mask |= IBDUO_CREATE_MASK;
	}
	wanted.mgid = route->gid;
	wanted.port_gid = link->identity.gid;
	wanted.pkey = cpu_to_be16(link->identity.pkey);
	wanted.join_state = ibduo_join_state(route);
	if (!route->refusals)
		route->join_state |= wanted.join_state;

	ibduo_count(link->dp.env.events, IBDUO_SA_JOINS);
	route->membership = ib_sa_join_multicast(&port->sa.client, port->ibdev,
						 port->num, &wanted, mask,
						 GFP_KERNEL,
						 ibduo_join_answered, route);
	if (IS_ERR(route->membership))
		return PTR_ERR(route->membership);

	/* A refusal gives no reason, and without this group there is no link. */
	if (route == link->broadcast && route->refusals)
		ibduo_query_group(route);
	return 0;
}

static void ibduo_join_withdraw(struct ibduo_route *route)
{
	ib_sa_free_multicast(route->membership);
	ibduo_sa_cancel(&route->query);
}

static void ibduo_join_revoke(struct ibduo_route *route)
{
	if (route->attached)
		ibduo_group_detach(route->link, &route->gid,
				   be16_to_cpu(route->record.group.mlid));
	route->attached = false;
}

static bool ibduo_join_same(const struct ib_sa_mcmember_rec *a,
			    const struct ib_sa_mcmember_rec *b)
{
	return a->mlid == b->mlid && a->sl == b->sl && a->mtu == b->mtu &&
	       a->rate == b->rate && a->traffic_class == b->traffic_class &&
	       a->flow_label == b->flow_label && a->hop_limit == b->hop_limit;
}

static int ibduo_join_apply(struct ibduo_route *route,
			    const union ibduo_route_record *answer)
{
	struct ib_sa_mcmember_rec group = answer->group;
	struct ibduo_port *port = route->link->port;
	int mtu = rdma_mtu_enum_to_int(port->ibdev, port->num, group.mtu);
	struct rdma_ah_attr attr;
	int err;

	if (mtu < 0 || mtu > ibduo_port_max_mtu(port))
		return -EMSGSIZE;

	if (!route->ah || !ibduo_join_same(&route->record.group, &group)) {
		/* The core shares one record among all of a port's GIDs. */
		group.port_gid = route->link->identity.gid;
		err = ib_init_ah_from_mcmember(port->ibdev, port->num, &group,
					       NULL, IB_GID_TYPE_IB, &attr) ?:
		      ibduo_route_publish(route, &attr, mtu);
		if (err)
			return err;
		ibduo_join_revoke(route);
	}
	route->record.group = group;
	route->join_state = ibduo_join_state(route);
	if (!route->member || route->attached)
		return 0;

	err = ibduo_group_attach(route->link, &route->gid,
				 be16_to_cpu(group.mlid));
	route->attached = !err;
	return err;
}

static void ibduo_join_abandon(struct ibduo_route *route)
{
	const struct ibduo_identity *own = &route->link->identity;
	const struct ib_sa_mcmember_rec membership = {
		.mgid = route->gid,
		.port_gid = own->gid,
		.pkey = cpu_to_be16(own->pkey),
		.join_state = route->join_state,
	};

	ibduo_farewell_add(route->link->port, &membership);
}

const struct ibduo_route_ops ibduo_join_ops = {
	.kind = "group",
	.ask = ibduo_join_ask,
	.withdraw = ibduo_join_withdraw,
	.apply = ibduo_join_apply,
	.revoke = ibduo_join_revoke,
	.abandon = ibduo_join_abandon,
};
