/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_SUBNET_H
#define _IBDUO_SUBNET_H

#include "link.h"

extern const struct ibduo_route_ops ibduo_query_ops;
extern const struct ibduo_route_ops ibduo_join_ops;

void ibduo_query_group(struct ibduo_route *route);
void ibduo_query_cancel(struct ibduo_route *route);

#endif /* _IBDUO_SUBNET_H */
