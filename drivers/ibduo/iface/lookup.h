/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_LOOKUP_H
#define _IBDUO_LOOKUP_H

#include "fabric/port.h"

struct net_device *ibduo_lookup_netdev(struct ibduo_port *port, u16 pkey,
				       const union ib_gid *gid,
				       const struct sockaddr *addr);

#endif /* _IBDUO_LOOKUP_H */
