// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the neighbours that we are back. Our QPN or LID may be new, which they
 * would otherwise learn only by timing out.
 */

#include <linux/if_arp.h>
#include <linux/inetdevice.h>
#include <linux/rtnetlink.h>
#include <net/addrconf.h>

#include "netdev.h"

/* The manager answers a join before it programs the switches. */
#define IBDUO_ANNOUNCE_REPEATS	3
#define IBDUO_ANNOUNCE_ROUND	(HZ / 8)
/* The whole partition hears each announcement, so children take turns. */
#define IBDUO_ANNOUNCERS	4

/* May be called in any context. */
void ibduo_announce(struct ibduo_iface *iface)
{
	WRITE_ONCE(iface->announcer.wanted, 1);
	schedule_delayed_work(&iface->aport->announce, IBDUO_ANNOUNCE_ROUND);
}

static unsigned int ibduo_announce_count_tentative(struct net_device *dev)
{
	struct inet6_dev *idev = __in6_dev_get(dev);
	struct inet6_ifaddr *address;
	unsigned int count = 0;

	if (!idev)
		return 0;

	read_lock_bh(&idev->lock);
	list_for_each_entry(address, &idev->addr_list, if_list)
		count += (READ_ONCE(address->flags) &
			  (IFA_F_TENTATIVE | IFA_F_DADFAILED)) == IFA_F_TENTATIVE;
	read_unlock_bh(&idev->lock);
	return count;
}

/* Returns true if the interface has more to say later. */
static bool ibduo_announce_step(struct ibduo_iface *iface, unsigned int *turns)
{
	struct ibduo_announcer *announcer = &iface->announcer;
	struct net_device *dev = ibduo_iface_dev(iface);
	bool wanted = xchg(&announcer->wanted, 0);
	unsigned int tentative;

	if (!netif_carrier_ok(dev)) {
		announcer->repeats = 0;
		return false;
	}

	if (netif_is_bond_slave(dev))
		dev = netdev_master_upper_dev_get(dev);

	tentative = ibduo_announce_count_tentative(dev);
	if (wanted || tentative < announcer->tentative) {
		announcer->repeats = IBDUO_ANNOUNCE_REPEATS;
		announcer->next = jiffies;
	}
	announcer->tentative = tentative;

	if (announcer->repeats && *turns &&
	    time_after_eq(jiffies, announcer->next)) {
		(*turns)--;
		announcer->repeats--;
		announcer->next = jiffies + 2 * IBDUO_ANNOUNCE_ROUND;
		call_netdevice_notifiers(NETDEV_NOTIFY_PEERS, dev);
	}
	return announcer->repeats || tentative;
}

void ibduo_announce_work(struct work_struct *work)
{
	struct ibduo_adapter_port *aport = container_of(work, typeof(*aport),
							announce.work);
	unsigned int turns = IBDUO_ANNOUNCERS;
	struct ibduo_link *link;
	bool again = false;

	rtnl_lock();
	list_for_each_entry(link, &aport->port.links, node)
		again |= ibduo_announce_step(ibduo_link_iface(link), &turns);
	rtnl_unlock();

	if (again)
		schedule_delayed_work(&aport->announce, IBDUO_ANNOUNCE_ROUND);
}

static int ibduo_announce_if_ours(struct net_device *dev,
				  struct netdev_nested_priv *unused)
{
	if (dev->netdev_ops == &ibduo_netdev_ops && netif_carrier_ok(dev))
		ibduo_announce(netdev_priv(dev));
	return 0;
}

/* DHCP and most managers add the address well after the carrier. */
static int ibduo_announce_address(struct net_device *dev, unsigned long event)
{
	struct netdev_nested_priv unused = {};

	if (event != NETDEV_UP || dev->type != ARPHRD_INFINIBAND)
		return NOTIFY_DONE;

	rcu_read_lock();
	ibduo_announce_if_ours(dev, &unused);
	netdev_walk_all_lower_dev_rcu(dev, ibduo_announce_if_ours, &unused);
	rcu_read_unlock();
	return NOTIFY_DONE;
}

static int ibduo_announce_ipv4(struct notifier_block *block,
			       unsigned long event, void *data)
{
	struct in_ifaddr *address = data;

	return ibduo_announce_address(address->ifa_dev->dev, event);
}

static int ibduo_announce_ipv6(struct notifier_block *block,
			       unsigned long event, void *data)
{
	struct inet6_ifaddr *address = data;

	return ibduo_announce_address(address->idev->dev, event);
}

static struct notifier_block ibduo_ipv4_notifier = {
	.notifier_call = ibduo_announce_ipv4,
};

static struct notifier_block ibduo_ipv6_notifier = {
	.notifier_call = ibduo_announce_ipv6,
};

/* A notifier is refused only if it is there already. */
void ibduo_announce_init(void)
{
	register_inetaddr_notifier(&ibduo_ipv4_notifier);
	register_inet6addr_notifier(&ibduo_ipv6_notifier);
}

void ibduo_announce_exit(void)
{
	unregister_inet6addr_notifier(&ibduo_ipv6_notifier);
	unregister_inetaddr_notifier(&ibduo_ipv4_notifier);
}
