// SPDX-License-Identifier: GPL-2.0
/* Asks the subnet administrator for path records. */

#include "subnet.h"

/* ib_sa repeats the request ten times within this. */
#define IBDUO_QUERY_TIMEOUT_MS 4000

static int ibduo_query_send(struct ibduo_route *route, ib_sa_comp_mask mask,
			    void (*answered)(int status,
					     struct sa_path_rec *record,
					     ibduo_path_count_t count,
					     void *context))
{
	struct ibduo_path_query *query = &route->query;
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
	init_completion(&query->done);
	query->id = ib_sa_path_rec_get(&port->sa.client, port->ibdev, port->num,
				       &wanted, mask | IB_SA_PATH_REC_DGID |
				       IB_SA_PATH_REC_NUMB_PATH,
				       IBDUO_QUERY_TIMEOUT_MS, GFP_KERNEL,
				       answered, route, &query->handle);
	query->sent = query->id >= 0;
	return min(query->id, 0);
}

void ibduo_query_cancel(struct ibduo_route *route)
{
	struct ibduo_path_query *query = &route->query;

	if (!query->sent)
		return;

	/* The ID of a finished query may already be somebody else's. */
	if (!completion_done(&query->done))
		ib_sa_cancel_query(query->id, query->handle);
	wait_for_completion(&query->done);
	query->sent = false;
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
	struct ibduo_path_query *query = &route->query;

	if (!status) {
		WRITE_ONCE(query->group_mbps, ib_rate_to_mbps(record->rate));
		WRITE_ONCE(query->group_mtu, opa_mtu_enum_to_int((int)record->mtu));
	} else if (status == -EINVAL) {
		WRITE_ONCE(query->group_mtu, -ENOENT);
	}
	complete(&query->done);
}

/* The path to a group describes it, and may be had without joining. */
void ibduo_query_group(struct ibduo_route *route)
{
	ibduo_query_send(route, 0, ibduo_query_group_answered);
}
