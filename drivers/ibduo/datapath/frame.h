/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_FRAME_H
#define _IBDUO_FRAME_H

#include <linux/skbuff.h>

#include "parse.h"

struct ibduo_lane;
struct ibduo_peer;

enum ibduo_method {
	/* As it is: one frame, or one express packet. */
	IBDUO_SEND_WHOLE,
	/* The driver makes a frame of each segment. */
	IBDUO_SEND_SEGMENTS,
	/* The adapter does. */
	IBDUO_SEND_LSO,
};

/* How a packet in a backlog is to be sent. Lives in skb->cb. */
struct ibduo_plan {
	struct ibduo_peer *peer;
	u32 tick;
	u32 truesize;
	struct ibduo_express_header state;
	struct ibduo_headers headers;
	u8 method;
	/* At most this many. */
	u16 requests;
	bool adapter_csum;
};

static inline struct ibduo_plan *ibduo_plan(const struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct ibduo_plan) > sizeof(skb->cb));
	return (struct ibduo_plan *)skb->cb;
}

static inline struct ibduo_hard_header *
ibduo_hard_header(const struct sk_buff *skb)
{
	return (struct ibduo_hard_header *)skb->data;
}

void ibduo_frame_submit(struct ibduo_lane *lane, struct ibduo_peer *peer,
			struct sk_buff *skb);
void ibduo_frame_stage(struct ibduo_lane *lane, struct sk_buff *skb);

#endif /* _IBDUO_FRAME_H */
