/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_CHILD_H
#define _IBDUO_CHILD_H

#include "netdev.h"

#define IBDUO_MAX_CHILDREN 4096

int ibduo_child_add(struct ibduo_adapter_port *aport, struct net_device *lower,
		    struct net_device *dev, struct netlink_ext_ack *extack);
int ibduo_child_register(struct ibduo_iface *parent, struct net_device *dev,
			 u16 pkey, struct netlink_ext_ack *extack);
int ibduo_child_create_named(struct ibduo_iface *parent, u16 pkey,
			     struct netlink_ext_ack *extack);
int ibduo_child_delete_named(struct ibduo_iface *parent, u16 pkey,
			     struct netlink_ext_ack *extack);
void ibduo_children_set_up(struct ibduo_adapter_port *aport, bool up);
void ibduo_children_remove(struct ibduo_adapter_port *aport);

#endif /* _IBDUO_CHILD_H */
