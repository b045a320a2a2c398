/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_STREAM_H
#define _IBDUO_STREAM_H

#include <linux/ktime.h>

struct ibduo_env;

/* Watches one receive CQ for a one-way stream. It belongs to the NAPI. */
struct ibduo_stream {
	/* The run of packets so far, and the clock and our sends as it began. */
	u32 packets;
	u32 sent;
	ktime_t since;
	/* Polls in a row that found one packet, although interrupts are held. */
	u8 lone;
	bool found;
	/* The CQ has followed @found. A work item writes this. */
	bool moderated;
	/* This poll met TCP, whose sender may be waiting for our answer. */
	bool answerable;
};

#define IBDUO_STREAM_USECS	100
#define IBDUO_STREAM_FRAMES	16

void ibduo_stream_forget(struct ibduo_stream *stream);
bool ibduo_stream_watch(struct ibduo_stream *stream,
			const struct ibduo_env *env, u32 packets);

#endif /* _IBDUO_STREAM_H */
