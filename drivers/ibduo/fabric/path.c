// SPDX-License-Identifier: GPL-2.0
/* Puts a path record to use. */

#include <linux/etherdevice.h>

#include "link.h"

static bool ibduo_path_same(struct sa_path_rec *a, struct sa_path_rec *b)
{
	if (sa_path_is_roce(a) &&
	    !ether_addr_equal_unaligned(a->roce.dmac, b->roce.dmac))
		return false;

	return sa_path_get_dlid(a) == sa_path_get_dlid(b) &&
	       sa_path_get_slid(a) == sa_path_get_slid(b) &&
	       a->sl == b->sl && a->mtu == b->mtu && a->rate == b->rate &&
	       a->traffic_class == b->traffic_class &&
	       a->flow_label == b->flow_label && a->hop_limit == b->hop_limit;
}

int ibduo_path_apply(struct ibduo_route *route,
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
					link->identity.source) ?:
	      ibduo_route_publish(route, &attr, min_t(u32, mtu, link->group_mtu));
	if (err)
		route->record.path = old;
	return err;
}
