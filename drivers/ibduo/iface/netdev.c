// SPDX-License-Identifier: GPL-2.0
/* The network device: its operations, address, MTU and carrier. */

#include <linux/if_arp.h>
#include <linux/rtnetlink.h>

#include "child.h"
#include "counters.h"
#include "datapath/tx.h"
#include "ethernet.h"
#include "fabric/group.h"
#include "rtnl.h"
#include "vf.h"

/* Peers times queues is the number of QPs that an adapter has to cache. */
#define IBDUO_DEFAULT_QUEUES	8U
#define IBDUO_TX_QUEUE_LEN	256

#define IBDUO_OFFLOADS (NETIF_F_SG | NETIF_F_HW_CSUM | NETIF_F_RXCSUM | \
			NETIF_F_RXHASH | NETIF_F_TSO | NETIF_F_TSO6 | \
			NETIF_F_TSO_ECN | NETIF_F_GSO_UDP_L4)

/* Bonding calls this with its own device, so it uses nothing of ours. */
static int ibduo_create_header(struct sk_buff *skb, struct net_device *dev,
			       unsigned short type, const void *daddr,
			       const void *saddr, unsigned int len)
{
	struct ibduo_hard_header *header;

	if (!daddr)
		return -EDESTADDRREQ;
	if (unlikely(skb_headroom(skb) < IBDUO_HARD_LEN) &&
	    (skb_shared(skb) || skb_cow_head(skb, IBDUO_HARD_LEN)))
		return -ENOMEM;

	header = skb_push(skb, IBDUO_HARD_LEN);
	memcpy(&header->dest, daddr, sizeof(header->dest));
	header->encap = (struct ibduo_encap) { .protocol = htons(type) };
	return IBDUO_HARD_LEN;
}

static const struct header_ops ibduo_header_ops = {
	.create = ibduo_create_header,
};

static netdev_tx_t ibduo_start_xmit(struct sk_buff *skb, struct net_device *dev)
{
	ibduo_tx(ibduo_dev_datapath(dev), skb);
	return NETDEV_TX_OK;
}

static u16 ibduo_select_queue(struct net_device *dev, struct sk_buff *skb,
			      struct net_device *sb_dev)
{
	return ibduo_tx_select_queue(ibduo_dev_datapath(dev), skb);
}

/* Returns true if the interface's address or broadcast address changed. */
static bool ibduo_iface_set_addresses(struct ibduo_iface *iface)
{
	const struct ibduo_link *link = &iface->link;
	struct net_device *dev = ibduo_iface_dev(iface);
	struct ibduo_addr own = { .flags = IBDUO_ADDR_ACCEPTS_RC };
	struct ibduo_addr broadcast = {};
	union ib_gid group;

	ibduo_addr_set_qpn(&own, link->dp.datagram.qpn);
	memcpy(own.gid, &link->identity.gid, sizeof(own.gid));
	ibduo_addr_set_qpn(&broadcast, IBDUO_MULTICAST_QPN);
	ibduo_group_broadcast_gid(&group, link->identity.pkey);
	memcpy(broadcast.gid, &group, sizeof(broadcast.gid));

	if (!memcmp(dev->dev_addr, &own, sizeof(own)) &&
	    !memcmp(dev->broadcast, &broadcast, sizeof(broadcast)))
		return false;
	netif_addr_lock_bh(dev);
	dev_addr_set(dev, (u8 *)&own);
	memcpy(dev->broadcast, &broadcast, sizeof(broadcast));
	netif_addr_unlock_bh(dev);
	return true;
}

u16 ibduo_iface_pkey(const struct ibduo_iface *iface)
{
	const struct ibduo_addr *broadcast;

	broadcast = (const void *)ibduo_iface_dev(iface)->broadcast;
	return ibduo_mgid_pkey(broadcast->gid);
}

static unsigned int ibduo_iface_port_mtu(const struct ibduo_iface *iface)
{
	return iface->link.dp.datagram.sizes.port_mtu - IBDUO_ENCAP_LEN;
}

static unsigned int ibduo_iface_group_mtu(const struct ibduo_iface *iface)
{
	return READ_ONCE(iface->link.group_mtu) - IBDUO_ENCAP_LEN;
}

/* Changes the MTU on the fabric's account, so the wish stays as it is. */
static void ibduo_iface_fit_mtu(struct ibduo_iface *iface)
{
	unsigned int wanted = iface->wanted_mtu;

	if (iface->link.service.connected_mode)
		return;
	dev_set_mtu(ibduo_iface_dev(iface),
		    min(wanted, ibduo_iface_group_mtu(iface)));
	iface->wanted_mtu = wanted;
}

static void ibduo_iface_advise(struct ibduo_iface *iface)
{
	const char *advice = ibduo_ethernet_mtu_advice(&iface->link);

	if (advice && !iface->mtu_advised)
		netdev_warn(ibduo_iface_dev(iface), "%s\n", advice);
	iface->mtu_advised = advice;
}

/* Shows what the link has learnt. The MTU is right before the carrier is on. */
void ibduo_iface_publish(struct ibduo_iface *iface)
{
	struct net_device *dev = ibduo_iface_dev(iface);
	bool moved, up;

	ASSERT_RTNL();
	ibduo_iface_lock(iface);
	moved = ibduo_iface_set_addresses(iface);
	up = iface->link.state == IBDUO_LINK_UP;
	ibduo_iface_unlock(iface);
	if (moved)
		call_netdevice_notifiers(NETDEV_CHANGEADDR, dev);
	ibduo_iface_fit_mtu(iface);
	ibduo_iface_advise(iface);

	ibduo_iface_lock(iface);
	if (iface->link.underlay.dev)
		ibduo_underlay_sync(&iface->link.underlay);
	if (up && iface->link.state == IBDUO_LINK_UP && !netif_carrier_ok(dev)) {
		netif_carrier_on(dev);
		ibduo_announce(iface);
	}
	ibduo_iface_unlock(iface);
}

static int ibduo_change_mtu(struct net_device *dev, int mtu)
{
	struct ibduo_iface *iface = netdev_priv(dev);
	u32 most = ibduo_iface_port_mtu(iface);

	if (iface->link.service.connected_mode) {
		WRITE_ONCE(dev->mtu, mtu);
		return 0;
	}
	if (mtu > most) {
		netdev_err(dev, "MTU %d needs connected mode; datagrams carry at most %u\n",
			   mtu, most);
		return -EINVAL;
	}
	iface->wanted_mtu = mtu;
	WRITE_ONCE(dev->mtu, min(iface->wanted_mtu, ibduo_iface_group_mtu(iface)));
	return 0;
}

int ibduo_iface_set_mode(struct ibduo_iface *iface, bool connected)
{
	struct net_device *dev = ibduo_iface_dev(iface);

	ASSERT_RTNL();
	if (connected == iface->link.service.connected_mode)
		return 0;
	ibduo_iface_lock(iface);
	ibduo_service_set_mode(&iface->link.service, connected);
	ibduo_iface_unlock(iface);

	if (connected)
		return dev_set_mtu(dev, IBDUO_CONNECTED_MTU);

	iface->wanted_mtu = min(dev->mtu, ibduo_iface_port_mtu(iface));
	ibduo_iface_fit_mtu(iface);
	return 0;
}

void ibduo_iface_set_umcast(struct ibduo_iface *iface, bool umcast)
{
	ibduo_iface_lock(iface);
	WRITE_ONCE(iface->link.umcast, umcast);
	ibduo_link_groups_changed(&iface->link);
	ibduo_iface_unlock(iface);
}

/* Express packets arrive merged and unsummed only where the host allows it. */
static int ibduo_set_features(struct net_device *dev, netdev_features_t features)
{
	struct ibduo_iface *iface = netdev_priv(dev);
	u8 offered = 0;

	if (features & NETIF_F_RXCSUM)
		offered = IBDUO_FEATURE_CSUM;
	if (offered && features & NETIF_F_GRO)
		offered |= IBDUO_FEATURE_TCPV4 | IBDUO_FEATURE_TCPV6 |
			   IBDUO_FEATURE_UDP | IBDUO_FEATURE_BIG_TCPV6 |
			   (IBDUO_BIG_TCP_IPV4 ? IBDUO_FEATURE_BIG_TCPV4 : 0);

	ibduo_iface_lock(iface);
	ibduo_service_set_features(&iface->link.service, offered);
	ibduo_iface_unlock(iface);
	return 0;
}

static void ibduo_iface_set_guid(struct ibduo_iface *iface, __be64 guid)
{
	ibduo_iface_lock(iface);
	iface->link.wanted_guid =
		guid == iface->aport->port.gid.global.interface_id ? 0 : guid;
	ibduo_link_review(&iface->link);
	ibduo_iface_unlock(iface);
}

/* The flags, QPN and subnet prefix are not ours to choose. */
static int ibduo_set_mac_address(struct net_device *dev, void *address)
{
	const unsigned int fixed = sizeof(struct ibduo_addr) - sizeof(__be64);
	const u8 *wanted = ((struct sockaddr_storage *)address)->__data;
	struct ibduo_iface *iface = netdev_priv(dev);
	struct ibduo_link *link;
	__be64 guid;

	memcpy(&guid, wanted + fixed, sizeof(guid));
	if (iface->link.underlay.dev) {
		netdev_err(dev, "on RoCE the address follows the Ethernet device's IP address\n");
		return -EOPNOTSUPP;
	}
	if (netif_running(dev)) {
		netdev_err(dev, "the address can change only while the interface is down\n");
		return -EBUSY;
	}
	if (memcmp(wanted, dev->dev_addr, fixed) || !guid) {
		netdev_err(dev, "only the last 8 bytes of the address can change, and not to zero\n");
		return -EINVAL;
	}

	/* Children follow their parent. */
	list_for_each_entry(link, &iface->aport->port.links, node)
		if (link == &iface->link || !ibduo_iface_is_child(iface))
			ibduo_iface_set_guid(ibduo_link_iface(link), guid);

	ibduo_iface_lock(iface);
	ibduo_iface_set_addresses(iface);
	ibduo_iface_unlock(iface);
	return 0;
}

static void ibduo_set_rx_mode(struct net_device *dev)
{
	struct ibduo_iface *iface = netdev_priv(dev);

	ibduo_link_groups_changed(&iface->link);
}

static int ibduo_open(struct net_device *dev)
{
	struct ibduo_iface *iface = netdev_priv(dev);

	ibduo_iface_lock(iface);
	ibduo_link_enable(&iface->link);
	ibduo_iface_unlock(iface);
	netif_tx_start_all_queues(dev);

	if (!ibduo_iface_is_child(iface))
		ibduo_children_set_up(iface->aport, true);
	return 0;
}

static int ibduo_stop(struct net_device *dev)
{
	struct ibduo_iface *iface = netdev_priv(dev);

	if (!ibduo_iface_is_child(iface))
		ibduo_children_set_up(iface->aport, false);

	ibduo_iface_lock(iface);
	ibduo_link_disable(&iface->link);
	ibduo_iface_unlock(iface);
	netif_tx_disable(dev);
	return 0;
}

static int ibduo_iface_init_queues(struct net_device *dev,
				   struct ibduo_datapath *dp)
{
	unsigned int i, queues = min3(dp->max_queues, num_online_cpus(),
				      IBDUO_DEFAULT_QUEUES);

	queues = min_t(unsigned int, queues, dp->env.ibdev->num_comp_vectors);
	for (i = 0; i < dp->max_queues; i++)
		ibduo_set_queue_napis(i, &dp->receivers[i].rx.poller.napi,
				      &dp->queues[i].reaper.poller.napi);
	return netif_set_real_num_queues(dev, queues, queues);
}

static int ibduo_init(struct net_device *dev)
{
	struct ibduo_iface *iface = netdev_priv(dev);
	int err;

	ibduo_iface_lock(iface);
	err = ibduo_link_create(&iface->link, &iface->aport->port, dev);
	if (!err)
		ibduo_iface_set_addresses(iface);
	ibduo_iface_unlock(iface);
	if (err)
		return err;

	/* Before registration this cannot fail. */
	WARN_ON(ibduo_iface_init_queues(dev, &iface->link.dp));
	iface->wanted_mtu = min(dev->mtu, ibduo_iface_port_mtu(iface));
	dev->mtu = min(dev->mtu, ibduo_iface_group_mtu(iface));
	netif_carrier_off(dev);
	netdev_hold(iface->parent, &iface->parent_tracker, GFP_KERNEL);
	return ibduo_set_features(dev, dev->features | NETIF_F_GRO);
}

static void ibduo_uninit(struct net_device *dev)
{
	struct ibduo_iface *iface = netdev_priv(dev);

	ibduo_iface_lock(iface);
	ibduo_link_destroy(&iface->link);
	ibduo_iface_unlock(iface);
	netdev_put(iface->parent, &iface->parent_tracker);
	/* A failed registration frees the device with no grace period. */
	if (dev->reg_state != NETREG_UNREGISTERING)
		synchronize_net();
}

static void ibduo_destructor(struct net_device *dev)
{
	ibduo_datapath_free(ibduo_dev_datapath(dev));
}

static int ibduo_get_iflink(const struct net_device *dev)
{
	const struct ibduo_iface *iface = netdev_priv(dev);

	return READ_ONCE((iface->parent ?: dev)->ifindex);
}

const struct net_device_ops ibduo_netdev_ops = {
	.ndo_init = ibduo_init,
	.ndo_uninit = ibduo_uninit,
	.ndo_open = ibduo_open,
	.ndo_stop = ibduo_stop,
	.ndo_start_xmit = ibduo_start_xmit,
	.ndo_select_queue = ibduo_select_queue,
	.ndo_set_rx_mode = ibduo_set_rx_mode,
	.ndo_set_mac_address = ibduo_set_mac_address,
	.ndo_change_mtu = ibduo_change_mtu,
	.ndo_set_features = ibduo_set_features,
	.ndo_get_stats64 = ibduo_get_stats64,
	.ndo_get_iflink = ibduo_get_iflink,
	.ndo_set_vf_link_state = ibduo_vf_set_link_state,
	.ndo_get_vf_config = ibduo_vf_get_config,
	.ndo_get_vf_stats = ibduo_vf_get_stats,
	.ndo_get_vf_guid = ibduo_vf_get_guid,
	.ndo_set_vf_guid = ibduo_vf_set_guid,
};

void ibduo_iface_setup(struct net_device *dev)
{
	dev->netdev_ops = &ibduo_netdev_ops;
	dev->header_ops = &ibduo_header_ops;
	dev->ethtool_ops = &ibduo_ethtool_ops;
	dev->sysfs_groups[0] = &ibduo_sysfs_group;
	ibduo_set_stat_ops(dev, &ibduo_stat_ops);
	dev->needs_free_netdev = true;
	dev->priv_destructor = ibduo_destructor;

	dev->type = ARPHRD_INFINIBAND;
	dev->flags = IFF_BROADCAST | IFF_MULTICAST;
	dev->priv_flags |= IFF_DISABLE_NETPOLL;
	dev->addr_len = sizeof(struct ibduo_addr);
	dev->hard_header_len = IBDUO_HARD_LEN;
	dev->tx_queue_len = IBDUO_TX_QUEUE_LEN;
	dev->min_mtu = ETH_MIN_MTU + IBDUO_ENCAP_LEN;
	dev->max_mtu = IBDUO_CONNECTED_MTU;
	dev->mtu = IBDUO_CONNECTED_MTU;

	dev->hw_features = IBDUO_OFFLOADS;
	dev->features = IBDUO_OFFLOADS | NETIF_F_HIGHDMA |
			NETIF_F_VLAN_CHALLENGED;
	/* A bond above us takes its offloads from these. */
	dev->vlan_features = IBDUO_OFFLOADS;
	netif_set_tso_max_size(dev, IBDUO_EXPRESS_MAX_PACKET);
	/* The route is how a sender learns a smaller MTU. */
	netif_keep_dst(dev);
}

unsigned int ibduo_iface_max_queues(void)
{
	return min(num_possible_cpus(), IBDUO_MAX_QUEUES);
}

struct net_device *ibduo_iface_alloc(const char *name)
{
	struct net_device *dev;

	dev = alloc_netdev_mq(sizeof(struct ibduo_iface), name, NET_NAME_UNKNOWN,
			      ibduo_iface_setup, ibduo_iface_max_queues());
	if (dev)
		dev->rtnl_link_ops = &ibduo_link_ops;
	return dev;
}
