// SPDX-License-Identifier: GPL-2.0
/* Decides when a send CQ is worth an interrupt. */

#include "reaper.h"

/* The producer has just recorded that it waits for a completion. */
void ibduo_reaper_prod(struct ibduo_reaper *reaper)
{
	/* Pairs with ibduo_reaper_finish(): one side sees the other's write. */
	smp_mb();
	if (!READ_ONCE(reaper->armed))
		napi_schedule(&reaper->poller.napi);
}

/*
 * Ends a transmit poll. @eager, if given, is a flag of the producer's that asks
 * for every completion. All of this happens before the NAPI completes, so
 * @armed has one writer.
 */
int ibduo_reaper_finish(struct ibduo_reaper *reaper, int done, int budget,
			const bool *eager)
{
	struct ibduo_poller *poller = &reaper->poller;
	struct ib_cq *cq = ibduo_poller_cq(poller);

	if (done >= budget)
		return budget;
	if (READ_ONCE(poller->env->tx_moderation.adaptive))
		ibduo_poller_sample(poller, reaper->reaped, reaper->bytes);

	WRITE_ONCE(reaper->armed, false);
	/* Pairs with ibduo_reaper_prod(). */
	smp_mb();
	if (cq && (ibduo_reaper_awaits(reaper) || (eager && READ_ONCE(*eager)))) {
		WRITE_ONCE(reaper->armed, true);
		if (ibduo_poller_arm(cq))
			return budget;
	}
	napi_complete_done(&poller->napi, 0);
	return 0;
}
