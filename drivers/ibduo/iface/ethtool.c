// SPDX-License-Identifier: GPL-2.0
/* ethtool. Every setting applies live, and none changes the address. */

#include "counters.h"
#include "netdev.h"

#define IBDUO_PRIV_EXPRESS	BIT(0)
#define IBDUO_PRIV_STREAMS	BIT(1)
#define IBDUO_MIN_RING		32

static const char ibduo_priv_flags[][ETH_GSTRING_LEN] = {
	"express", "coalesce-streams"
};

static void ibduo_get_drvinfo(struct net_device *dev,
			      struct ethtool_drvinfo *info)
{
	struct ib_device *ibdev = ibduo_dev_datapath(dev)->env.ibdev;

	strscpy(info->driver, KBUILD_MODNAME, sizeof(info->driver));
	ib_get_device_fw_str(ibdev, info->fw_version);
	strscpy(info->bus_info, dev_name(ibdev->dev.parent ?: &ibdev->dev),
		sizeof(info->bus_info));
}

static int ibduo_get_link_ksettings(struct net_device *dev,
				    struct ethtool_link_ksettings *settings)
{
	struct ibduo_iface *iface = netdev_priv(dev);

	settings->base.speed = SPEED_UNKNOWN;
	settings->base.duplex = DUPLEX_UNKNOWN;
	if (!netif_carrier_ok(dev))
		return 0;

	ibduo_iface_lock(iface);
	settings->base.speed = ibduo_port_mbps(&iface->aport->port);
	ibduo_iface_unlock(iface);
	settings->base.duplex = DUPLEX_FULL;
	settings->base.port = PORT_OTHER;
	settings->base.autoneg = AUTONEG_ENABLE;
	settings->base.phy_address = U8_MAX;
	return 0;
}

/* The nearest of Ethernet's reasons. devlink health has the exact one. */
static int ibduo_get_link_ext_state(struct net_device *dev,
				    struct ethtool_link_ext_state_info *info)
{
	struct ibduo_iface *iface = netdev_priv(dev);

	switch (READ_ONCE(iface->link.state)) {
	case IBDUO_LINK_PORT_DOWN:
		info->link_ext_state = ETHTOOL_LINK_EXT_STATE_NO_CABLE;
		return 0;
	case IBDUO_LINK_NO_MANAGER:
		info->link_ext_state = ETHTOOL_LINK_EXT_STATE_AUTONEG;
		info->autoneg = ETHTOOL_LINK_EXT_SUBSTATE_AN_NO_PARTNER_DETECTED;
		return 0;
	case IBDUO_LINK_JOINING:
		info->link_ext_state = ETHTOOL_LINK_EXT_STATE_AUTONEG;
		info->autoneg = ETHTOOL_LINK_EXT_SUBSTATE_AN_ACK_NOT_RECEIVED;
		return 0;
	case IBDUO_LINK_NO_PKEY:
	case IBDUO_LINK_NO_GID:
		info->link_ext_state =
			ETHTOOL_LINK_EXT_STATE_LINK_LOGICAL_MISMATCH;
		return 0;
	case IBDUO_LINK_ADAPTER_FAILED:
	case IBDUO_LINK_STARTING:
		info->link_ext_state = ETHTOOL_LINK_EXT_STATE_MODULE;
		return 0;
	default:
		return -ENODATA;
	}
}

static int ibduo_get_sset_count(struct net_device *dev, int set)
{
	if (set == ETH_SS_STATS)
		return ibduo_counters_count(dev);
	return set == ETH_SS_PRIV_FLAGS ? ARRAY_SIZE(ibduo_priv_flags) :
					  -EOPNOTSUPP;
}

static void ibduo_get_strings(struct net_device *dev, u32 set, u8 *names)
{
	if (set == ETH_SS_STATS)
		ibduo_counters_names(dev, names);
	else if (set == ETH_SS_PRIV_FLAGS)
		memcpy(names, ibduo_priv_flags, sizeof(ibduo_priv_flags));
}

static u32 ibduo_get_priv_flags(struct net_device *dev)
{
	struct ibduo_iface *iface = netdev_priv(dev);

	return (iface->link.service.express ? IBDUO_PRIV_EXPRESS : 0) |
	       (iface->link.dp.env.coalesce_streams ? IBDUO_PRIV_STREAMS : 0);
}

static int ibduo_set_priv_flags(struct net_device *dev, u32 flags)
{
	struct ibduo_iface *iface = netdev_priv(dev);
	int err;

	if (flags & ~(IBDUO_PRIV_EXPRESS | IBDUO_PRIV_STREAMS))
		return -EINVAL;
	if (flags & IBDUO_PRIV_STREAMS &&
	    !iface->link.dp.env.ibdev->ops.modify_cq) {
		netdev_err(dev, "the adapter cannot moderate interrupts\n");
		return -EOPNOTSUPP;
	}
	ibduo_iface_lock(iface);
	err = ibduo_service_set_express(&iface->link.service,
					flags & IBDUO_PRIV_EXPRESS);
	if (!err)
		WRITE_ONCE(iface->link.dp.env.coalesce_streams,
			   flags & IBDUO_PRIV_STREAMS);
	ibduo_iface_unlock(iface);
	if (err)
		netdev_err(dev, "cannot listen for express connections: %pe\n",
			   ERR_PTR(err));
	return err;
}

static void ibduo_get_ringparam(struct net_device *dev,
				struct ethtool_ringparam *rings,
				struct kernel_ethtool_ringparam *more,
				struct netlink_ext_ack *extack)
{
	struct ibduo_datapath *dp = ibduo_dev_datapath(dev);

	rings->rx_max_pending = dp->datagram.sizes.rx;
	rings->tx_max_pending = dp->datagram.sizes.tx;
	rings->rx_pending = dp->env.rx_ring;
	rings->tx_pending = dp->env.tx_ring;
}

/* The rings keep their size. This only limits how much of them is used. */
static int ibduo_set_ringparam(struct net_device *dev,
			       struct ethtool_ringparam *rings,
			       struct kernel_ethtool_ringparam *more,
			       struct netlink_ext_ack *extack)
{
	struct ibduo_env *env = &ibduo_dev_datapath(dev)->env;

	if (min(rings->rx_pending, rings->tx_pending) < IBDUO_MIN_RING) {
		NL_SET_ERR_MSG_MOD(extack, "A ring needs at least "
				   __stringify(IBDUO_MIN_RING) " entries");
		return -EINVAL;
	}
	WRITE_ONCE(env->rx_ring, rings->rx_pending);
	WRITE_ONCE(env->tx_ring, rings->tx_pending);
	return 0;
}

static void ibduo_get_channels(struct net_device *dev,
			       struct ethtool_channels *channels)
{
	channels->max_combined = ibduo_dev_datapath(dev)->max_queues;
	channels->combined_count = dev->real_num_tx_queues;
}

static int ibduo_set_channels(struct net_device *dev,
			      struct ethtool_channels *channels)
{
	struct ibduo_iface *iface = netdev_priv(dev);
	int err;

	err = netif_set_real_num_queues(dev, channels->combined_count,
					channels->combined_count);
	if (err) {
		netdev_err(dev, "cannot use %u queues: %pe\n",
			   channels->combined_count, ERR_PTR(err));
		return err;
	}
	ibduo_iface_lock(iface);
	ibduo_service_check_queues(&iface->link.service);
	ibduo_iface_unlock(iface);
	return 0;
}

static int ibduo_get_coalesce(struct net_device *dev,
			      struct ethtool_coalesce *coalesce,
			      struct kernel_ethtool_coalesce *more,
			      struct netlink_ext_ack *extack)
{
	const struct ibduo_env *env = &ibduo_dev_datapath(dev)->env;

	coalesce->rx_coalesce_usecs = env->rx_moderation.usecs;
	coalesce->rx_max_coalesced_frames = env->rx_moderation.frames;
	coalesce->use_adaptive_rx_coalesce = env->rx_moderation.adaptive;
	coalesce->tx_coalesce_usecs = env->tx_moderation.usecs;
	coalesce->tx_max_coalesced_frames = env->tx_moderation.frames;
	coalesce->use_adaptive_tx_coalesce = env->tx_moderation.adaptive;
	return 0;
}

static void ibduo_store_moderation(struct ibduo_moderation *moderation,
				   u16 usecs, u16 frames, bool adaptive)
{
	WRITE_ONCE(moderation->usecs, usecs);
	WRITE_ONCE(moderation->frames, frames);
	WRITE_ONCE(moderation->adaptive, adaptive);
}

static int ibduo_moderate(struct ibduo_datapath *dp,
			  const struct ethtool_coalesce *coalesce)
{
	ibduo_store_moderation(&dp->env.rx_moderation,
			       coalesce->rx_coalesce_usecs,
			       coalesce->rx_max_coalesced_frames,
			       coalesce->use_adaptive_rx_coalesce);
	ibduo_store_moderation(&dp->env.tx_moderation,
			       coalesce->tx_coalesce_usecs,
			       coalesce->tx_max_coalesced_frames,
			       coalesce->use_adaptive_tx_coalesce);
	return ibduo_datapath_moderate(dp);
}

static int ibduo_set_coalesce(struct net_device *dev,
			      struct ethtool_coalesce *coalesce,
			      struct kernel_ethtool_coalesce *more,
			      struct netlink_ext_ack *extack)
{
	struct ibduo_iface *iface = netdev_priv(dev);
	struct ethtool_coalesce old = {};
	int err;

	if ((coalesce->rx_coalesce_usecs | coalesce->rx_max_coalesced_frames |
	     coalesce->tx_coalesce_usecs | coalesce->tx_max_coalesced_frames) >
	    U16_MAX) {
		NL_SET_ERR_MSG_MOD(extack, "usecs and frames go up to 65535");
		return -EINVAL;
	}

	ibduo_get_coalesce(dev, &old, more, extack);
	ibduo_iface_lock(iface);
	err = ibduo_moderate(&iface->link.dp, coalesce);
	if (err) {
		NL_SET_ERR_MSG_MOD(extack, "The adapter refuses this moderation");
		ibduo_moderate(&iface->link.dp, &old);
	}
	ibduo_iface_unlock(iface);
	return err;
}

static u32 *ibduo_copybreak(struct net_device *dev, u32 id)
{
	struct ibduo_env *env = &ibduo_dev_datapath(dev)->env;

	if (id == ETHTOOL_RX_COPYBREAK)
		return &env->rx_copybreak;
	return id == ETHTOOL_TX_COPYBREAK ? &env->tx_copybreak : NULL;
}

static int ibduo_get_tunable(struct net_device *dev,
			     const struct ethtool_tunable *tunable, void *data)
{
	const u32 *copybreak = ibduo_copybreak(dev, tunable->id);

	if (!copybreak)
		return -EOPNOTSUPP;
	*(u32 *)data = *copybreak;
	return 0;
}

static int ibduo_set_tunable(struct net_device *dev,
			     const struct ethtool_tunable *tunable,
			     const void *data)
{
	u32 most = tunable->id == ETHTOOL_RX_COPYBREAK ?
		   IBDUO_MAX_RX_COPYBREAK : IBDUO_CELL_SIZE;
	u32 *copybreak = ibduo_copybreak(dev, tunable->id);

	if (!copybreak)
		return -EOPNOTSUPP;
	if (*(const u32 *)data > most) {
		netdev_err(dev, "this copybreak goes up to %u bytes\n", most);
		return -ERANGE;
	}
	WRITE_ONCE(*copybreak, *(const u32 *)data);
	return 0;
}

const struct ethtool_ops ibduo_ethtool_ops = {
	.supported_coalesce_params = ETHTOOL_COALESCE_USECS |
				     ETHTOOL_COALESCE_MAX_FRAMES |
				     ETHTOOL_COALESCE_USE_ADAPTIVE,
	.get_drvinfo = ibduo_get_drvinfo,
	.get_link = ethtool_op_get_link,
	.get_link_ksettings = ibduo_get_link_ksettings,
	.get_link_ext_state = ibduo_get_link_ext_state,
	.get_ts_info = ethtool_op_get_ts_info,
	.get_sset_count = ibduo_get_sset_count,
	.get_strings = ibduo_get_strings,
	.get_ethtool_stats = ibduo_counters_read,
	.get_priv_flags = ibduo_get_priv_flags,
	.set_priv_flags = ibduo_set_priv_flags,
	.get_ringparam = ibduo_get_ringparam,
	.set_ringparam = ibduo_set_ringparam,
	.get_channels = ibduo_get_channels,
	.set_channels = ibduo_set_channels,
	.get_coalesce = ibduo_get_coalesce,
	.set_coalesce = ibduo_set_coalesce,
	.get_tunable = ibduo_get_tunable,
	.set_tunable = ibduo_set_tunable,
};
