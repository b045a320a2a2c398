// SPDX-License-Identifier: GPL-2.0
/* Routes to single ports: path records. */

#include "link.h"

/* ib_sa repeats the request ten times within this. */
#define IBDUO_PATH_TIMEOUT_MS 4000

static void ibduo_path_answered(int status, struct sa_path_rec *record,
				ibduo_path_count_t count, void *context)
{
	struct ibduo_route *route = context;

	ibduo_route_answer(route, status, record, sizeof(*record));
	complete(&route->query_done);
}

static int ibduo_path_ask(struct ibduo_route *route)
{
	struct ibduo_link *link = route->link;
	struct ibduo_port *port = link->port;
	struct sa_path_rec wanted = {
		.rec_type = rdma_cap_opa_ah(port->ibdev, port->num) ?
			    SA_PATH_REC_TYPE_OPA : SA_PATH_REC_TYPE_IB,
		.dgid = route->gid,
		.sgid = link->identity.gid,
		.pkey = cpu_to_be16(link->identity.pkey),
		.numb_path = 1,
		/* A connection is acknowledged along the same path. */
		.reversible = 1,
		.traffic_class = link->broadcast->record.group.traffic_class,
	};

	ibduo_count(link->dp.env.events, IBDUO_SA_PATH_QUERIES);
	init_completion(&route->query_done);
	route->query_id = ib_sa_path_rec_get(&port->sa.client, port->ibdev,
					     port->num, &wanted,
					     IB_SA_PATH_REC_DGID |
					     IB_SA_PATH_REC_SGID |
					     IB_SA_PATH_REC_PKEY |
					     IB_SA_PATH_REC_NUMB_PATH |
					     IB_SA_PATH_REC_REVERSIBLE |
					     IB_SA_PATH_REC_TRAFFIC_CLASS,
					     IBDUO_PATH_TIMEOUT_MS, GFP_KERNEL,
					     ibduo_path_answered, route,
					     &route->query);
	return min(route->query_id, 0);
}

static void ibduo_path_withdraw(struct ibduo_route *route)
{
	/* The ID of a finished query may already be somebody else's. */
	if (!completion_done(&route->query_done))
		ib_sa_cancel_query(route->query_id, route->query);
	wait_for_completion(&route->query_done);
}

static bool ibduo_path_same(struct sa_path_rec *a, struct sa_path_rec *b)
{
	return sa_path_get_dlid(a) == sa_path_get_dlid(b) &&
	       sa_path_get_slid(a) == sa_path_get_slid(b) &&
	       a->sl == b->sl && a->mtu == b->mtu && a->rate == b->rate &&
	       a->traffic_class == b->traffic_class &&
	       a->flow_label == b->flow_label && a->hop_limit == b->hop_limit;
}

static int ibduo_path_apply(struct ibduo_route *route,
			    const union ibduo_route_record *answer)
{
	struct sa_path_rec old = route->record.path, path = answer->path;
	struct ibduo_link *link = route->link;
	struct ibduo_port *port = link->port;
	int mtu = rdma_mtu_enum_to_int(port->ibdev, port->num, path.mtu);
	struct rdma_ah_attr attr;
	int err;

	if (mtu < 0)
		return -EPROTO;
	route->record.path = path;
	if (route->ah && ibduo_path_same(&old, &path))
		return 0;

	err = ib_init_ah_attr_from_path(port->ibdev, port->num, &path, &attr,
					NULL) ?:
	      ibduo_route_publish(route, &attr, min_t(u32, mtu, link->group_mtu));
	if (err)
		route->record.path = old;
	return err;
}

const struct ibduo_route_ops ibduo_path_ops = {
	.kind = "path",
	.ask = ibduo_path_ask,
	.withdraw = ibduo_path_withdraw,
	.apply = ibduo_path_apply,
};
