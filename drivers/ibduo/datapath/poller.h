/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_POLLER_H
#define _IBDUO_POLLER_H

#include <linux/dim.h>
#include <linux/irq_work.h>
#include <trace/events/ibduo.h>

#include "env.h"
#include "stream.h"

#define IBDUO_POLL_BATCH 16

/*
 * A NAPI instance and the CQ that it polls, if there is one yet. State that
 * belongs to the NAPI needs no lock: the owner pauses the NAPI to touch it.
 */
struct ibduo_poller {
	struct napi_struct napi;
	struct ibduo_env *env;
	struct ib_cq *cq;
	struct ib_wc *wcs;
	/* CQ entries that no QP or pool has claimed. The owner's. */
	unsigned int spare;
	unsigned int pauses;
	bool transmit;
	/* The CQ failed, or may hold entries of a dead QP. It is polled no more. */
	bool broken;
	u16 interrupts;
	struct irq_work relay;
	struct timer_list retry;
	struct dim dim;
	struct ibduo_stream stream;
};

void ibduo_poller_init(struct ibduo_poller *poller, struct ibduo_env *env,
		       int (*poll)(struct napi_struct *napi, int budget),
		       bool transmit);
void ibduo_poller_exit(struct ibduo_poller *poller);
int ibduo_poller_create_cq(struct ibduo_poller *poller, unsigned int entries,
			   unsigned int vector);
void ibduo_poller_destroy_cq(struct ibduo_poller *poller);
void ibduo_poller_break(struct ibduo_poller *poller);
void ibduo_poller_discard(struct ibduo_poller *poller);
int ibduo_poller_moderate(struct ibduo_poller *poller);
void ibduo_poller_sample(struct ibduo_poller *poller, u32 packets, u32 bytes);
void ibduo_poller_pause(struct ibduo_poller *poller);
void ibduo_poller_resume(struct ibduo_poller *poller);
void ibduo_poller_kick(struct ibduo_poller *poller);
int ibduo_poller_finish(struct ibduo_poller *poller, int done, int budget);

/* Polls again soon, although no completion may come. */
static inline void ibduo_poller_retry(struct ibduo_poller *poller)
{
	timer_reduce(&poller->retry, jiffies + 1);
}

static inline struct ib_cq *ibduo_poller_cq(const struct ibduo_poller *poller)
{
	return unlikely(READ_ONCE(poller->broken)) ? NULL : poller->cq;
}

/* Returns true if a completion came before the CQ was armed. */
static inline bool ibduo_poller_arm(struct ib_cq *cq)
{
	return ib_req_notify_cq(cq, IB_CQ_NEXT_COMP |
				    IB_CQ_REPORT_MISSED_EVENTS) > 0;
}

/* Inlined so that @handle is a direct call. */
static __always_inline int
ibduo_poller_run(struct ibduo_poller *poller, int budget,
		 void (*handle)(struct ibduo_poller *poller,
				const struct ib_wc *wc))
{
	struct ib_cq *cq = ibduo_poller_cq(poller);
	int done = 0;

	while (cq && done < budget) {
		int wanted = min(budget - done, IBDUO_POLL_BATCH);
		int i, got = ib_poll_cq(cq, wanted, poller->wcs);

		for (i = 0; i < got; i++, done++) {
			trace_ibduo_completion(&poller->wcs[i]);
			handle(poller, &poller->wcs[i]);
		}
		if (got < wanted)
			break;
	}
	return done;
}

#endif /* _IBDUO_POLLER_H */
