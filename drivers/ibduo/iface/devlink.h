/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_DEVLINK_H
#define _IBDUO_DEVLINK_H

#include <net/devlink.h>

#include "adapter.h"

extern const struct devlink_health_reporter_ops ibduo_reporter_ops;

int ibduo_devlink_add(struct ibduo_adapter_port *aport);
void ibduo_devlink_remove(struct ibduo_adapter_port *aport);
void ibduo_devlinks_exit(void);
struct device *ibduo_devlink_device(struct ibduo_adapter_port *aport);

#endif /* _IBDUO_DEVLINK_H */
