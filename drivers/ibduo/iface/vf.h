/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_VF_H
#define _IBDUO_VF_H

#include <linux/netdevice.h>

int ibduo_vf_set_link_state(struct net_device *dev, int vf, int state);
int ibduo_vf_get_config(struct net_device *dev, int vf,
			struct ifla_vf_info *info);
int ibduo_vf_get_stats(struct net_device *dev, int vf,
		       struct ifla_vf_stats *stats);
int ibduo_vf_get_guid(struct net_device *dev, int vf,
		      struct ifla_vf_guid *node, struct ifla_vf_guid *port);
int ibduo_vf_set_guid(struct net_device *dev, int vf, u64 guid, int type);

#endif /* _IBDUO_VF_H */
