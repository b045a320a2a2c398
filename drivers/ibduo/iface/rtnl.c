// SPDX-License-Identifier: GPL-2.0
/* The link kind "ipoib", as "ip link" knows it. */

#include "child.h"
#include "ethernet.h"
#include "rtnl.h"

static const struct nla_policy ibduo_policy[IFLA_IPOIB_MAX + 1] = {
	[IFLA_IPOIB_PKEY] = { .type = NLA_U16 },
	[IFLA_IPOIB_MODE] = NLA_POLICY_MAX(NLA_U16, IPOIB_MODE_CONNECTED),
	[IFLA_IPOIB_UMCAST] = { .type = NLA_U16 },
};

static int ibduo_changelink(struct net_device *dev, struct nlattr *tb[],
			    struct nlattr *data[],
			    struct netlink_ext_ack *extack)
{
	struct ibduo_iface *iface = netdev_priv(dev);

	if (!data)
		return 0;
	if (data[IFLA_IPOIB_PKEY] &&
	    !ibduo_same_partition(nla_get_u16(data[IFLA_IPOIB_PKEY]),
				  ibduo_iface_pkey(iface))) {
		NL_SET_ERR_MSG_MOD(extack, "The P_Key of an interface cannot change");
		return -EOPNOTSUPP;
	}
	if (data[IFLA_IPOIB_UMCAST])
		ibduo_iface_set_umcast(iface,
				       nla_get_u16(data[IFLA_IPOIB_UMCAST]));
	if (!data[IFLA_IPOIB_MODE])
		return 0;
	return ibduo_iface_set_mode(iface, nla_get_u16(data[IFLA_IPOIB_MODE]) ==
					   IPOIB_MODE_CONNECTED);
}

static u16 ibduo_wanted_pkey(struct nlattr *data[], u16 otherwise)
{
	return data && data[IFLA_IPOIB_PKEY] ?
	       nla_get_u16(data[IFLA_IPOIB_PKEY]) : otherwise;
}

static int ibduo_register_above(struct net_device *lower, struct net_device *dev,
				struct nlattr *data[],
				struct netlink_ext_ack *extack)
{
	struct ibduo_iface *parent;

	if (lower && lower->type == ARPHRD_ETHER)
		return ibduo_ethernet_register(lower, dev,
					       ibduo_wanted_pkey(data, IBDUO_ROCE_PKEY),
					       extack);

	/* The link type would not do, since a bond of ours has it too. */
	if (!lower || lower->netdev_ops != &ibduo_netdev_ops) {
		NL_SET_ERR_MSG_MOD(extack,
				   "The parent is not an ibduo interface or an Ethernet device");
		return -ENODEV;
	}

	parent = netdev_priv(lower);
	return ibduo_child_register(parent, dev,
				    ibduo_wanted_pkey(data, ibduo_iface_pkey(parent)),
				    extack);
}

static int ibduo_newlink(struct net *src_net, struct net_device *dev,
			 struct nlattr *tb[], struct nlattr *data[],
			 struct netlink_ext_ack *extack)
{
	struct ibduo_iface *child = netdev_priv(dev);
	struct net_device *lower;
	int err;

	if (!tb[IFLA_LINK]) {
		NL_SET_ERR_MSG_MOD(extack, "Name the parent interface with \"link\"");
		return -EINVAL;
	}

	lower = __dev_get_by_index(src_net, nla_get_u32(tb[IFLA_LINK]));
	err = ibduo_register_above(lower, dev, data, extack);
	if (err)
		return err;

	err = ibduo_changelink(dev, tb, data, extack);
	if (!err && tb[IFLA_MTU] && child->link.service.connected_mode)
		err = dev_set_mtu(dev, nla_get_u32(tb[IFLA_MTU]));
	if (err) {
		unregister_netdevice(dev);
		return err;
	}

	/* ip shows this as a warning. */
	if (extack)
		extack->_msg = ibduo_ethernet_mtu_advice(&child->link);
	return 0;
}

/* A parent lives as long as its port. */
static void ibduo_dellink(struct net_device *dev, struct list_head *head)
{
	if (ibduo_iface_is_child(netdev_priv(dev)))
		unregister_netdevice_queue(dev, head);
}

static size_t ibduo_get_size(const struct net_device *dev)
{
	return IFLA_IPOIB_MAX * nla_total_size(sizeof(u16));
}

static int ibduo_fill_info(struct sk_buff *skb, const struct net_device *dev)
{
	const struct ibduo_iface *iface = netdev_priv(dev);
	bool connected = READ_ONCE(iface->link.service.connected_mode);

	if (nla_put_u16(skb, IFLA_IPOIB_PKEY, ibduo_iface_pkey(iface)) ||
	    nla_put_u16(skb, IFLA_IPOIB_MODE, connected ? IPOIB_MODE_CONNECTED :
							  IPOIB_MODE_DATAGRAM) ||
	    nla_put_u16(skb, IFLA_IPOIB_UMCAST, READ_ONCE(iface->link.umcast)))
		return -EMSGSIZE;
	return 0;
}

static struct net *ibduo_get_link_net(const struct net_device *dev)
{
	const struct ibduo_iface *iface = netdev_priv(dev);

	return dev_net(iface->link.underlay.dev ?: dev);
}

struct rtnl_link_ops ibduo_link_ops __read_mostly = {
	.kind = "ipoib",
	.netns_refund = true,
	.priv_size = sizeof(struct ibduo_iface),
	.setup = ibduo_iface_setup,
	.maxtype = IFLA_IPOIB_MAX,
	.policy = ibduo_policy,
	.newlink = ibduo_newlink,
	.changelink = ibduo_changelink,
	.dellink = ibduo_dellink,
	.get_size = ibduo_get_size,
	.fill_info = ibduo_fill_info,
	.get_link_net = ibduo_get_link_net,
	.get_num_tx_queues = ibduo_iface_max_queues,
	.get_num_rx_queues = ibduo_iface_max_queues,
};
