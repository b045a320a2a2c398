/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_ETHERNET_H
#define _IBDUO_ETHERNET_H

#include "netdev.h"

extern struct notifier_block ibduo_ethernet_notifier;

void ibduo_ethernet_add_port(struct ibduo_adapter_port *aport);
void ibduo_ethernet_remove_port(struct ibduo_adapter_port *aport);
int ibduo_ethernet_register(struct net_device *lower, struct net_device *dev,
			    u16 pkey, struct netlink_ext_ack *extack);
const char *ibduo_ethernet_mtu_advice(const struct ibduo_link *link);

#endif /* _IBDUO_ETHERNET_H */
