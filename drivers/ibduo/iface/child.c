// SPDX-License-Identifier: GPL-2.0
/* Child interfaces: more than one on a port, each in a partition. */

#include <linux/rtnetlink.h>

#include "child.h"

/* Registers @dev above @lower. If this fails, it is the caller's to free. */
int ibduo_child_add(struct ibduo_adapter_port *aport, struct net_device *lower,
		    struct net_device *dev, struct netlink_ext_ack *extack)
{
	struct ibduo_iface *child = netdev_priv(dev);
	int err;

	ASSERT_RTNL();

	if (aport->port.nr_links - !!aport->parent >= IBDUO_MAX_CHILDREN) {
		NL_SET_ERR_MSG_MOD(extack, "A port has at most "
				   __stringify(IBDUO_MAX_CHILDREN) " children");
		return -ENOSPC;
	}

	child->aport = aport;
	child->parent = lower;
	err = register_netdevice(dev);
	if (err == -EEXIST)
		NL_SET_ERR_MSG_MOD(extack, "An interface of that name exists");
	else if (err)
		NL_SET_ERR_MSG_MOD(extack, "Cannot get memory or a queue pair for the child");
	return err;
}

int ibduo_child_register(struct ibduo_iface *parent, struct net_device *dev,
			 u16 pkey, struct netlink_ext_ack *extack)
{
	struct ibduo_iface *child = netdev_priv(dev);

	if (ibduo_iface_is_child(parent)) {
		NL_SET_ERR_MSG_MOD(extack, "A child cannot have children");
		return -EINVAL;
	}
	if (ibduo_same_partition(pkey, 0)) {
		NL_SET_ERR_MSG_MOD(extack, "P_Keys 0 and 0x8000 are invalid");
		return -EINVAL;
	}

	child->link.wanted_pkey = pkey | IBDUO_PKEY_FULL_MEMBER;
	child->link.wanted_guid = parent->link.wanted_guid;
	return ibduo_child_add(parent->aport, ibduo_iface_dev(parent), dev,
			       extack);
}

static struct ibduo_iface *ibduo_child_find_named(struct ibduo_iface *parent,
						  u16 pkey)
{
	struct ibduo_link *link;

	ASSERT_RTNL();
	list_for_each_entry(link, &parent->aport->port.links, node)
		if (ibduo_link_iface(link)->sysfs_child &&
		    ibduo_same_partition(link->wanted_pkey, pkey))
			return ibduo_link_iface(link);
	return NULL;
}

/* The name has the P_Key as it was given, since that is what tools look for. */
int ibduo_child_create_named(struct ibduo_iface *parent, u16 pkey,
			     struct netlink_ext_ack *extack)
{
	struct ibduo_iface *child;
	struct net_device *dev;
	char name[IFNAMSIZ];
	int err;

	if (pkey == ibduo_iface_pkey(parent) ||
	    ibduo_child_find_named(parent, pkey)) {
		NL_SET_ERR_MSG_MOD(extack, "That P_Key has an interface already");
		return -ENOTUNIQ;
	}

	snprintf(name, sizeof(name), "%.10s.%04x",
		 ibduo_iface_dev(parent)->name, pkey);
	dev = ibduo_iface_alloc(name);
	if (!dev)
		return -ENOMEM;
	child = netdev_priv(dev);
	child->sysfs_child = true;

	err = ibduo_child_register(parent, dev, pkey, extack);
	if (err)
		free_netdev(dev);
	return err;
}

int ibduo_child_delete_named(struct ibduo_iface *parent, u16 pkey,
			     struct netlink_ext_ack *extack)
{
	struct ibduo_iface *child = ibduo_child_find_named(parent, pkey);

	if (!child) {
		NL_SET_ERR_MSG_MOD(extack, "create_child made no child with that P_Key");
		return -ENODEV;
	}
	unregister_netdevice(ibduo_iface_dev(child));
	return 0;
}

void ibduo_children_set_up(struct ibduo_adapter_port *aport, bool up)
{
	struct ibduo_link *link;

	ASSERT_RTNL();
	list_for_each_entry(link, &aport->port.links, node) {
		struct net_device *dev = link->dp.env.dev;

		if (dev == aport->parent)
			continue;
		if (up)
			dev_open(dev, NULL);
		else
			dev_close(dev);
	}
}

void ibduo_children_remove(struct ibduo_adapter_port *aport)
{
	struct ibduo_link *link;
	LIST_HEAD(children);

	ASSERT_RTNL();
	list_for_each_entry(link, &aport->port.links, node)
		if (link->dp.env.dev != aport->parent)
			unregister_netdevice_queue(link->dp.env.dev, &children);
	unregister_netdevice_many(&children);
}
