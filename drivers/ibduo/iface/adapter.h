/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_ADAPTER_H
#define _IBDUO_ADAPTER_H

#include "fabric/port.h"

/* A port as the administrator sees it: interfaces and a devlink instance. */
struct ibduo_adapter_port {
	struct ibduo_port port;
	struct list_head node;
	/* A RoCE port has no parent, and is on a list in its place. */
	struct net_device *parent;
	struct list_head roce_node;
	struct ibduo_devlink *devlink;
	struct work_struct publish;
	struct delayed_work announce;
};

extern struct ib_client ibduo_client;

#endif /* _IBDUO_ADAPTER_H */
