/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_GROUP_H
#define _IBDUO_GROUP_H

#include "link.h"

int ibduo_group_attach(struct ibduo_link *link, union ib_gid *gid, u16 lid);
void ibduo_group_detach(struct ibduo_link *link, union ib_gid *gid, u16 lid);
void ibduo_group_broadcast_gid(union ib_gid *gid, u16 pkey);
int ibduo_group_join_broadcast(struct ibduo_link *link);
int ibduo_groups_sync(struct ibduo_link *link);

#endif /* _IBDUO_GROUP_H */
