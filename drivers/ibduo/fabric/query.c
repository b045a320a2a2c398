// SPDX-License-Identifier: GPL-2.0
/* Asks the subnet administrator for path records. */

#include "subnet.h"

static int ibduo_query_send(struct ibduo_route *route, ib_sa_comp_mask mask,
			    ibduo_sa_answered *answered)
{
	struct ibduo_link *link = route->link;
	struct sa_path_rec wanted = {
		.dgid = route->gid,
		.sgid = link->identity.gid,
		.pkey = cpu_to_be16(link->identity.pkey),
		/* A connection is acknowledged along the same path. */
		.reversible = 1,
		.traffic_class = link->broadcast->record.group.traffic_class,
	};

	ibduo_count(link->dp.env.events, IBDUO_SA_PATH_QUERIES);
	return ibduo_sa_query(&link->port->sa, &route->query, &wanted, mask,
			      answered, route);
}

static void ibduo_query_cancel(struct ibduo_route *route)
{
	ibduo_sa_cancel(&route->query);
}

static void ibduo_query_path_answered(int status, struct sa_path_rec *record,
				      ibduo_path_count_t count, void *context)
{
	struct ibduo_route *route = context;

	ibduo_route_answer(route, status, record, sizeof(*record));
	complete(&route->query.done);
}

static int ibduo_query_path(struct ibduo_route *route)
{
	return ibduo_query_send(route, IB_SA_PATH_REC_SGID |
				IB_SA_PATH_REC_PKEY | IB_SA_PATH_REC_REVERSIBLE |
				IB_SA_PATH_REC_TRAFFIC_CLASS,
				ibduo_query_path_answered);
}

const struct ibduo_route_ops ibduo_query_ops = {
	.kind = "path",
	.ask = ibduo_query_path,
	.withdraw = ibduo_query_cancel,
	.apply = ibduo_path_apply,
};

static void ibduo_query_group_answered(int status, struct sa_path_rec *record,
				       ibduo_path_count_t count, void *context)
{
	struct ibduo_route *route = context;

	if (!status) {
		WRITE_ONCE(route->found_mbps, ib_rate_to_mbps(record->rate));
		WRITE_ONCE(route->found_mtu, opa_mtu_enum_to_int(record->mtu));
	} else if (status == -EINVAL) {
		WRITE_ONCE(route->found_mtu, -ENOENT);
	}
	complete(&route->query.done);
}

/* The path to a group describes it, and may be had without joining. */
void ibduo_query_group(struct ibduo_route *route)
{
	ibduo_query_send(route, 0, ibduo_query_group_answered);
}
