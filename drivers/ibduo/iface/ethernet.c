// SPDX-License-Identifier: GPL-2.0
/* Interfaces on RoCE ports: made on an Ethernet device, which they follow. */

#include <linux/rtnetlink.h>

#include "child.h"
#include "ethernet.h"

/* Under RTNL. */
static LIST_HEAD(ibduo_roce_ports);

void ibduo_ethernet_add_port(struct ibduo_adapter_port *aport)
{
	rtnl_lock();
	list_add_tail(&aport->roce_node, &ibduo_roce_ports);
	rtnl_unlock();
}

void ibduo_ethernet_remove_port(struct ibduo_adapter_port *aport)
{
	ASSERT_RTNL();
	list_del(&aport->roce_node);
}

static struct ibduo_adapter_port *ibduo_ethernet_port(struct net_device *dev)
{
	struct ibduo_adapter_port *aport;

	list_for_each_entry(aport, &ibduo_roce_ports, roce_node)
		if (ibduo_underlay_is_on(dev, aport->port.ibdev, aport->port.num))
			return aport;
	return NULL;
}

/* Returns NULL unless the underlay's MTU costs the interface its IPv6. */
const char *ibduo_ethernet_mtu_advice(const struct ibduo_link *link)
{
	if (!link->underlay.dev || link->service.connected_mode ||
	    READ_ONCE(link->group_mtu) - IBDUO_ENCAP_LEN >= IPV6_MIN_MTU)
		return NULL;

	return "The MTU is too small for IPv6; raise the Ethernet device's to 2200";
}

/* If this fails, @dev is still the caller's to free. */
int ibduo_ethernet_register(struct net_device *lower, struct net_device *dev,
			    u16 pkey, struct netlink_ext_ack *extack)
{
	struct ibduo_adapter_port *aport = ibduo_ethernet_port(lower);
	struct ibduo_iface *iface = netdev_priv(dev);
	const struct ib_device *ibdev;

	ASSERT_RTNL();

	if (!aport) {
		NL_SET_ERR_MSG_MOD(extack,
				   "No RoCE v2 device is on that link; load the adapter's RDMA driver, or use \"rdma link add NAME type rxe netdev DEVICE\"");
		return -ENODEV;
	}
	ibdev = aport->port.ibdev;
	if (!ibdev->ops.attach_mcast || !ibdev->attrs.max_mcast_grp) {
		NL_SET_ERR_MSG_MOD(extack,
				   "The link's RDMA device has no multicast, which ARP needs; use another adapter, or rxe in its place");
		return -EOPNOTSUPP;
	}
	if (ibdev->ops.driver_id == RDMA_DRIVER_MLX4) {
		NL_SET_ERR_MSG_MOD(extack,
				   "mlx4 sends no datagrams as RoCE v2; use rxe in its place");
		return -EOPNOTSUPP;
	}
	if (!ibduo_same_partition(pkey, IBDUO_ROCE_PKEY)) {
		NL_SET_ERR_MSG_MOD(extack, "RoCE has no partitions; use a VLAN as the link");
		return -EINVAL;
	}

	iface->link.underlay.dev = lower;
	return ibduo_child_add(aport, lower, dev, extack);
}

static void ibduo_ethernet_follow(struct ibduo_link *link, unsigned long event,
				  struct list_head *doomed)
{
	switch (event) {
	case NETDEV_UNREGISTER:
		/* The two may be going in one batch. */
		if (link->dp.env.dev->reg_state == NETREG_REGISTERED)
			unregister_netdevice_queue(link->dp.env.dev, doomed);
		break;
	case NETDEV_UP:
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
	case NETDEV_CHANGEMTU:
		ibduo_task_wake(&link->task);
		break;
	}
}

static int ibduo_ethernet_event(struct notifier_block *block,
				unsigned long event, void *info)
{
	struct net_device *dev = netdev_notifier_info_to_dev(info);
	struct ibduo_adapter_port *aport;
	struct ibduo_link *link;
	LIST_HEAD(doomed);

	if (dev->type != ARPHRD_ETHER)
		return NOTIFY_DONE;

	list_for_each_entry(aport, &ibduo_roce_ports, roce_node) {
		/* No RDMA event tells of a new MTU, or of a new speed. */
		if ((event == NETDEV_CHANGEMTU || event == NETDEV_CHANGE) &&
		    ibduo_underlay_is_on(dev, aport->port.ibdev, aport->port.num))
			ibduo_port_changed(&aport->port);

		list_for_each_entry(link, &aport->port.links, node) {
			if (dev != link->underlay.dev)
				continue;
			/* An empty bond takes the type of its next slave. */
			if (event == NETDEV_PRE_TYPE_CHANGE)
				return NOTIFY_BAD;
			ibduo_ethernet_follow(link, event, &doomed);
		}
	}
	unregister_netdevice_many(&doomed);
	return NOTIFY_DONE;
}

struct notifier_block ibduo_ethernet_notifier = {
	.notifier_call = ibduo_ethernet_event,
	/* After the adapter's driver, which updates the port. */
	.priority = -1,
};
