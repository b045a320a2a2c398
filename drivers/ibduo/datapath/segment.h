/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_SEGMENT_H
#define _IBDUO_SEGMENT_H

#include <linux/skbuff.h>

void ibduo_segment_fix(void *packet, const struct sk_buff *skb, u32 index,
		       u32 len);

#endif /* _IBDUO_SEGMENT_H */
