/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_REAPER_H
#define _IBDUO_REAPER_H

#include "poller.h"

/* Sends that may gather before a poll is asked for. */
#define IBDUO_LAZY_SENDS 16

/*
 * The poller of a send CQ. It takes interrupts only while a completion is
 * awaited: one that a socket or a stopped sender waits for. The others are
 * reaped in passing, or by the queue's tick.
 */
struct ibduo_reaper {
	struct ibduo_poller poller;
	/* Sends of all its rings that the CQ has room for. */
	u32 capacity;

	/* Written by the producer. */
	u32 posted ____cacheline_aligned_in_smp;
	u32 awaited;

	/* Written by the NAPI. */
	u32 reaped ____cacheline_aligned_in_smp;
	u32 arrived;
	u32 bytes;
	bool armed;
};

void ibduo_reaper_prod(struct ibduo_reaper *reaper);
int ibduo_reaper_finish(struct ibduo_reaper *reaper, int done, int budget,
			const bool *eager);

static inline u32 ibduo_reaper_outstanding(const struct ibduo_reaper *reaper)
{
	return READ_ONCE(reaper->posted) - READ_ONCE(reaper->reaped);
}

static inline bool ibduo_reaper_awaits(const struct ibduo_reaper *reaper)
{
	return READ_ONCE(reaper->awaited) != READ_ONCE(reaper->arrived);
}

#endif /* _IBDUO_REAPER_H */
