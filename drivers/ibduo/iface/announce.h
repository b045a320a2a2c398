/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_ANNOUNCE_H
#define _IBDUO_ANNOUNCE_H

#include <linux/workqueue.h>

struct ibduo_iface;

/* Under RTNL, except for @wanted. */
struct ibduo_announcer {
	int wanted;
	/* Times that the neighbours have yet to hear it. */
	unsigned int repeats;
	unsigned long next;
	/* IPv6 addresses that could not be announced yet. */
	unsigned int tentative;
};

void ibduo_announce_init(void);
void ibduo_announce_exit(void);
void ibduo_announce(struct ibduo_iface *iface);
void ibduo_announce_work(struct work_struct *work);

#endif /* _IBDUO_ANNOUNCE_H */
