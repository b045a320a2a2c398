/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_PMTU_H
#define _IBDUO_PMTU_H

#include "env.h"

/* Packets that were too large, on their way to telling the sender so. */
struct ibduo_pmtu {
	struct ibduo_env *env;
	struct sk_buff_head packets;
	struct work_struct work;
};

void ibduo_pmtu_init(struct ibduo_pmtu *pmtu, struct ibduo_env *env);
void ibduo_pmtu_report(struct ibduo_pmtu *pmtu, struct sk_buff *skb, u32 mtu);
void ibduo_pmtu_flush(struct ibduo_pmtu *pmtu);

#endif /* _IBDUO_PMTU_H */
