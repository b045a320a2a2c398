// SPDX-License-Identifier: GPL-2.0
/*
 * Tells a sender that a destination takes less than the interface's MTU. The
 * ICMP error may leave by this very queue, so it cannot be sent from transmit.
 */

#include <ibduo/wire.h>
#include <linux/icmpv6.h>
#include <net/dst_metadata.h>
#include <net/icmp.h>

#include "pmtu.h"

#define IBDUO_PMTU_PACKETS 256

static u32 *ibduo_pmtu_of(struct sk_buff *skb)
{
	return (u32 *)skb->cb;
}

static void ibduo_pmtu_tell(struct sk_buff *skb)
{
	u32 mtu = *ibduo_pmtu_of(skb);

	/* Without a route it came from a raw socket, which nobody can tell. */
	if (!skb_valid_dst(skb))
		return;

	skb_pull(skb, IBDUO_HARD_LEN);
	memset(skb->cb, 0, sizeof(skb->cb));
	/* ICMP alone would not reach those who send to a group. */
	skb_dst_update_pmtu_no_confirm(skb, mtu);
	if (skb->protocol == htons(ETH_P_IP))
		icmp_ndo_send(skb, ICMP_DEST_UNREACH, ICMP_FRAG_NEEDED,
			      htonl(mtu));
	else if (skb->protocol == htons(ETH_P_IPV6))
		icmpv6_ndo_send(skb, ICMPV6_PKT_TOOBIG, 0, mtu);
}

static void ibduo_pmtu_work(struct work_struct *work)
{
	struct ibduo_pmtu *pmtu = container_of(work, typeof(*pmtu), work);
	struct sk_buff *skb;

	while ((skb = skb_dequeue(&pmtu->packets))) {
		local_bh_disable();
		rcu_read_lock();
		ibduo_pmtu_tell(skb);
		rcu_read_unlock();
		ibduo_drop(pmtu->env->events, skb, IBDUO_TX_DROP_TOO_BIG);
		local_bh_enable();
		cond_resched();
	}
}

void ibduo_pmtu_init(struct ibduo_pmtu *pmtu, struct ibduo_env *env)
{
	pmtu->env = env;
	skb_queue_head_init(&pmtu->packets);
	INIT_WORK(&pmtu->work, ibduo_pmtu_work);
}

/* Takes over @skb. */
void ibduo_pmtu_report(struct ibduo_pmtu *pmtu, struct sk_buff *skb, u32 mtu)
{
	if (skb_queue_len_lockless(&pmtu->packets) >= IBDUO_PMTU_PACKETS) {
		ibduo_drop(pmtu->env->events, skb, IBDUO_TX_DROP_TOO_BIG);
		return;
	}
	*ibduo_pmtu_of(skb) = mtu;
	skb_queue_tail(&pmtu->packets, skb);
	schedule_work(&pmtu->work);
}

/* Nothing transmits any more. */
void ibduo_pmtu_flush(struct ibduo_pmtu *pmtu)
{
	struct sk_buff *skb;

	cancel_work_sync(&pmtu->work);
	while ((skb = skb_dequeue(&pmtu->packets)))
		ibduo_drop(pmtu->env->events, skb, IBDUO_TX_DROP_TOO_BIG);
}
