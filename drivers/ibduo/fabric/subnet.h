/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_SUBNET_H
#define _IBDUO_SUBNET_H

#include "link.h"

#define IBDUO_JOIN_MASK (IB_SA_MCMEMBER_REC_MGID | \
			 IB_SA_MCMEMBER_REC_PORT_GID | \
			 IB_SA_MCMEMBER_REC_PKEY | \
			 IB_SA_MCMEMBER_REC_JOIN_STATE)

extern const struct ibduo_route_ops ibduo_query_ops;
extern const struct ibduo_route_ops ibduo_join_ops;

void ibduo_query_group(struct ibduo_route *route);

#endif /* _IBDUO_SUBNET_H */
