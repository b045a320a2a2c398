/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_TX_H
#define _IBDUO_TX_H

#include <linux/netdevice.h>

struct ibduo_datapath;

void ibduo_tx(struct ibduo_datapath *dp, struct sk_buff *skb);
void ibduo_tx_again(struct ibduo_datapath *dp, struct sk_buff_head *list);
u16 ibduo_tx_select_queue(struct ibduo_datapath *dp, struct sk_buff *skb);

#endif /* _IBDUO_TX_H */
