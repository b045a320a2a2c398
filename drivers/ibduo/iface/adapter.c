// SPDX-License-Identifier: GPL-2.0
/* Adapters come and go, and each InfiniBand port gets an interface. */

#include <linux/rtnetlink.h>

#include "announce.h"
#include "child.h"
#include "devlink.h"
#include "ethernet.h"
#include "lookup.h"

/* The owner may not take RTNL, since its lock is waited for under RTNL. */
static void ibduo_adapter_publish(struct work_struct *work)
{
	struct ibduo_adapter_port *aport = container_of(work, typeof(*aport),
							publish);
	struct ibduo_link *link;

	rtnl_lock();
	list_for_each_entry(link, &aport->port.links, node)
		ibduo_iface_publish(ibduo_link_iface(link));
	rtnl_unlock();
}

static int ibduo_adapter_add_parent(struct ibduo_adapter_port *aport)
{
	struct net_device *dev = ibduo_iface_alloc("ib%d");
	struct ibduo_iface *iface;
	int err;

	if (!dev)
		return -ENOMEM;
	iface = netdev_priv(dev);
	iface->aport = aport;
	aport->parent = dev;

	/* udev derives the predictable name from these. */
	SET_NETDEV_DEV(dev, aport->port.ibdev->dev.parent);
	dev->dev_port = aport->port.num - 1;
	dev->dev_id = dev->dev_port;

	err = register_netdev(dev);
	if (err)
		free_netdev(dev);
	return err;
}

static void ibduo_adapter_exit_port(struct ibduo_adapter_port *aport)
{
	cancel_work_sync(&aport->publish);
	cancel_delayed_work_sync(&aport->announce);
	ibduo_port_exit(&aport->port);
}

static int ibduo_adapter_add_port(struct ib_device *ibdev, u32 num,
				  struct list_head *ports)
{
	struct ibduo_adapter_port *aport = kzalloc(sizeof(*aport), GFP_KERNEL);
	int err;

	if (!aport)
		return -ENOMEM;
	INIT_WORK(&aport->publish, ibduo_adapter_publish);
	INIT_DELAYED_WORK(&aport->announce, ibduo_announce_work);
	err = ibduo_port_init(&aport->port, ibdev, num, &aport->publish);
	if (err)
		goto free_port;
	err = ibduo_devlink_add(aport);
	if (err)
		goto exit_port;
	if (ibduo_port_is_roce(&aport->port))
		ibduo_ethernet_add_port(aport);
	else
		err = ibduo_adapter_add_parent(aport);
	if (err)
		goto remove_devlink;
	list_add_tail(&aport->node, ports);
	return 0;

remove_devlink:
	ibduo_devlink_remove(aport);
exit_port:
	ibduo_adapter_exit_port(aport);
free_port:
	kfree(aport);
	return err;
}

static void ibduo_adapter_remove_port(struct ibduo_adapter_port *aport)
{
	rtnl_lock();
	ibduo_children_remove(aport);
	if (aport->parent)
		unregister_netdevice(aport->parent);
	else
		ibduo_ethernet_remove_port(aport);
	rtnl_unlock();

	ibduo_devlink_remove(aport);
	ibduo_adapter_exit_port(aport);
	kfree(aport);
}

static int ibduo_adapter_add(struct ib_device *ibdev)
{
	struct list_head *ports = kmalloc(sizeof(*ports), GFP_KERNEL);
	u32 num;
	int err;

	if (!ports)
		return -ENOMEM;
	INIT_LIST_HEAD(ports);

	rdma_for_each_port(ibdev, num) {
		if (!rdma_protocol_ib(ibdev, num) &&
		    !rdma_protocol_roce_udp_encap(ibdev, num))
			continue;
		err = ibduo_adapter_add_port(ibdev, num, ports);
		if (err)
			ibdev_err(ibdev, "ibduo: no interface for port %u: %pe\n",
				  num, ERR_PTR(err));
	}
	if (list_empty(ports)) {
		kfree(ports);
		return -EOPNOTSUPP;
	}
	ib_set_client_data(ibdev, &ibduo_client, ports);
	return 0;
}

static void ibduo_adapter_remove(struct ib_device *ibdev, void *client_data)
{
	struct ibduo_adapter_port *aport, *next;
	struct list_head *ports = client_data;

	list_for_each_entry_safe(aport, next, ports, node)
		ibduo_adapter_remove_port(aport);
	kfree(ports);
}

static struct net_device *
ibduo_adapter_find_netdev(struct ib_device *ibdev, u32 num, u16 pkey,
			  const union ib_gid *gid, const struct sockaddr *addr,
			  void *client_data)
{
	struct list_head *ports = client_data;
	struct ibduo_adapter_port *aport;

	list_for_each_entry(aport, ports, node)
		if (aport->port.num == num)
			return ibduo_lookup_netdev(&aport->port, pkey, gid,
						   addr);
	return NULL;
}

struct ib_client ibduo_client = {
	.name = KBUILD_MODNAME,
	.add = ibduo_adapter_add,
	.remove = ibduo_adapter_remove,
	.get_net_dev_by_params = ibduo_adapter_find_netdev,
};
