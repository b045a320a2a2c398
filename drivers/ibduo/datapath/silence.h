/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_SILENCE_H
#define _IBDUO_SILENCE_H

#include <linux/hash.h>
#include <linux/skbuff.h>
#include <linux/workqueue.h>

#define IBDUO_HEARD_BITS 10

struct ibduo_peer;

/* Nothing here is locked. A race or a shared slot only moves a probe. */
struct ibduo_silence {
	/* When a packet last came, by a hash of its sender. */
	u32 heard[BIT(IBDUO_HEARD_BITS)];
	unsigned long last_probe;
	/* The probe that the worker has yet to send. */
	struct neighbour *wanted;
	bool by_broadcast;
	struct work_struct work;
};

/* How long one peer has left our packets unanswered. */
struct ibduo_watch {
	u32 since;
	u32 probes;
};

void ibduo_silence_init(struct ibduo_silence *silence);
void ibduo_silence_flush(struct ibduo_silence *silence);
void ibduo_silence_check(struct ibduo_peer *peer, struct sk_buff *skb,
			 bool resolution);

static inline u32 *ibduo_silence_slot(struct ibduo_silence *silence, u32 lid,
				      u32 qpn)
{
	return &silence->heard[hash_32(lid << 16 ^ qpn, IBDUO_HEARD_BITS)];
}

#endif /* _IBDUO_SILENCE_H */
