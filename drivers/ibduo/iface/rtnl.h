/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_RTNL_H
#define _IBDUO_RTNL_H

#include <net/rtnetlink.h>

extern struct rtnl_link_ops ibduo_link_ops;

#endif /* _IBDUO_RTNL_H */
