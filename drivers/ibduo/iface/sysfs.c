// SPDX-License-Identifier: GPL-2.0
/* The files that each interface has in /sys/class/net. */

#include <linux/rtnetlink.h>
#include <linux/sched/signal.h>

#include "child.h"
#include "devlink.h"

static struct ibduo_iface *ibduo_sysfs_iface(struct device *device)
{
	return netdev_priv(to_net_dev(device));
}

/* Runs @apply under RTNL. sysfs has no extack, so a refusal is logged. */
static ssize_t ibduo_sysfs_store(struct device *device, const char *text,
				 size_t len,
				 int (*apply)(struct ibduo_iface *iface,
					      const char *text,
					      struct netlink_ext_ack *extack))
{
	struct net_device *dev = to_net_dev(device);
	struct netlink_ext_ack extack = {};
	int err = -ENODEV;

	/* Unregistering holds RTNL while it waits for this file's users. */
	if (!rtnl_trylock())
		return restart_syscall();
	if (dev->reg_state == NETREG_REGISTERED)
		err = apply(netdev_priv(dev), skip_spaces(text), &extack);
	if (extack._msg)
		netdev_err(dev, "%s\n", extack._msg);
	rtnl_unlock();
	return err ?: len;
}

static ssize_t pkey_show(struct device *device, struct device_attribute *attr,
			 char *buf)
{
	return sysfs_emit(buf, "0x%04x\n",
			  ibduo_iface_pkey(ibduo_sysfs_iface(device)));
}
static DEVICE_ATTR_RO(pkey);

static ssize_t parent_show(struct device *device, struct device_attribute *attr,
			   char *buf)
{
	return sysfs_emit(buf, "%s\n", ibduo_sysfs_iface(device)->parent->name);
}
static DEVICE_ATTR_RO(parent);

static ssize_t devlink_handle_show(struct device *device,
				   struct device_attribute *attr, char *buf)
{
	struct device *owner;

	owner = ibduo_devlink_device(ibduo_sysfs_iface(device)->aport);
	return sysfs_emit(buf, "%s/%s\n", owner->bus->name, dev_name(owner));
}
static DEVICE_ATTR_RO(devlink_handle);

static const char * const ibduo_modes[] = { "datagram", "connected" };

static ssize_t mode_show(struct device *device, struct device_attribute *attr,
			 char *buf)
{
	struct ibduo_service *service = &ibduo_sysfs_iface(device)->link.service;

	return sysfs_emit(buf, "%s\n",
			  ibduo_modes[READ_ONCE(service->connected_mode)]);
}

static int ibduo_sysfs_mode(struct ibduo_iface *iface, const char *text,
			    struct netlink_ext_ack *extack)
{
	int mode = sysfs_match_string(ibduo_modes, text);

	if (mode < 0) {
		NL_SET_ERR_MSG(extack, "mode is \"datagram\" or \"connected\"");
		return mode;
	}
	return ibduo_iface_set_mode(iface, mode);
}

static ssize_t mode_store(struct device *device, struct device_attribute *attr,
			  const char *buf, size_t len)
{
	return ibduo_sysfs_store(device, buf, len, ibduo_sysfs_mode);
}
static DEVICE_ATTR_RW(mode);

static ssize_t umcast_show(struct device *device, struct device_attribute *attr,
			   char *buf)
{
	return sysfs_emit(buf, "%d\n",
			  READ_ONCE(ibduo_sysfs_iface(device)->link.umcast));
}

static int ibduo_sysfs_umcast(struct ibduo_iface *iface, const char *text,
			      struct netlink_ext_ack *extack)
{
	unsigned int value;

	if (kstrtouint(text, 0, &value)) {
		NL_SET_ERR_MSG(extack, "umcast is 0 or 1");
		return -EINVAL;
	}
	ibduo_iface_set_umcast(iface, value);
	return 0;
}

static ssize_t umcast_store(struct device *device, struct device_attribute *attr,
			    const char *buf, size_t len)
{
	return ibduo_sysfs_store(device, buf, len, ibduo_sysfs_umcast);
}
static DEVICE_ATTR_RW(umcast);

/* Returns the P_Key, or an error. */
static int ibduo_sysfs_parse_pkey(const char *text,
				  struct netlink_ext_ack *extack)
{
	u16 pkey;

	if (!capable(CAP_NET_ADMIN))
		return -EPERM;
	if (kstrtou16(text, 0, &pkey) || ibduo_same_partition(pkey, 0)) {
		NL_SET_ERR_MSG(extack, "a P_Key is a number from 1 to 0xffff other than 0x8000");
		return -EINVAL;
	}
	return pkey;
}

static int ibduo_sysfs_create(struct ibduo_iface *iface, const char *text,
			      struct netlink_ext_ack *extack)
{
	int pkey = ibduo_sysfs_parse_pkey(text, extack);

	return pkey < 0 ? pkey : ibduo_child_create_named(iface, pkey, extack);
}

static ssize_t create_child_store(struct device *device,
				  struct device_attribute *attr,
				  const char *buf, size_t len)
{
	return ibduo_sysfs_store(device, buf, len, ibduo_sysfs_create);
}
static DEVICE_ATTR_WO(create_child);

static int ibduo_sysfs_delete(struct ibduo_iface *iface, const char *text,
			      struct netlink_ext_ack *extack)
{
	int pkey = ibduo_sysfs_parse_pkey(text, extack);

	return pkey < 0 ? pkey : ibduo_child_delete_named(iface, pkey, extack);
}

static ssize_t delete_child_store(struct device *device,
				  struct device_attribute *attr,
				  const char *buf, size_t len)
{
	return ibduo_sysfs_store(device, buf, len, ibduo_sysfs_delete);
}
static DEVICE_ATTR_WO(delete_child);

static struct attribute *ibduo_sysfs_attrs[] = {
	&dev_attr_pkey.attr,
	&dev_attr_parent.attr,
	&dev_attr_devlink_handle.attr,
	&dev_attr_mode.attr,
	&dev_attr_umcast.attr,
	&dev_attr_create_child.attr,
	&dev_attr_delete_child.attr,
	NULL
};

static umode_t ibduo_sysfs_visible(struct kobject *kobj, struct attribute *attr,
				   int index)
{
	bool child = ibduo_iface_is_child(ibduo_sysfs_iface(kobj_to_dev(kobj)));

	if (attr == &dev_attr_parent.attr)
		return child ? attr->mode : 0;
	if (attr == &dev_attr_create_child.attr ||
	    attr == &dev_attr_delete_child.attr)
		return child ? 0 : attr->mode;
	return attr->mode;
}

const struct attribute_group ibduo_sysfs_group = {
	.attrs = ibduo_sysfs_attrs,
	.is_visible = ibduo_sysfs_visible,
};
