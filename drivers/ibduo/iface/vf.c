// SPDX-License-Identifier: GPL-2.0
/* Passes "ip link set ... vf" on to the adapter's driver. */

#include "netdev.h"
#include "vf.h"

int ibduo_vf_set_link_state(struct net_device *dev, int vf, int state)
{
	const struct ibduo_env *env = &ibduo_dev_datapath(dev)->env;

	return ib_set_vf_link_state(env->ibdev, vf, env->port_num, state);
}

int ibduo_vf_get_config(struct net_device *dev, int vf,
			struct ifla_vf_info *info)
{
	const struct ibduo_env *env = &ibduo_dev_datapath(dev)->env;
	int err = ib_get_vf_config(env->ibdev, vf, env->port_num, info);

	info->vf = vf;
	/* iproute2 prints an address here, and providers give none. */
	memcpy(info->mac, dev->dev_addr, dev->addr_len);
	return err;
}

int ibduo_vf_get_stats(struct net_device *dev, int vf,
		       struct ifla_vf_stats *stats)
{
	const struct ibduo_env *env = &ibduo_dev_datapath(dev)->env;

	return ib_get_vf_stats(env->ibdev, vf, env->port_num, stats);
}

int ibduo_vf_get_guid(struct net_device *dev, int vf,
		      struct ifla_vf_guid *node, struct ifla_vf_guid *port)
{
	const struct ibduo_env *env = &ibduo_dev_datapath(dev)->env;

	return ib_get_vf_guid(env->ibdev, vf, env->port_num, node, port);
}

int ibduo_vf_set_guid(struct net_device *dev, int vf, u64 guid, int type)
{
	const struct ibduo_env *env = &ibduo_dev_datapath(dev)->env;

	return ib_set_vf_guid(env->ibdev, vf, env->port_num, guid, type);
}
