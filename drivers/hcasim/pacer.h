/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_PACER_H
#define HCASIM_PACER_H

#include <linux/hrtimer.h>
#include <linux/list.h>
#include <linux/spinlock.h>

#include "knobs.h"

struct hcasim_qp;

struct hcasim_pacer {
	spinlock_t lock;	/* all of this, and each QP's turn */
	struct list_head turns;	/* by start, earliest first */
	u64 clock;		/* the start of the turn served last */
	ktime_t link_free;
	bool running;
	struct hrtimer timer;
};

/* A QP's place in line. Time is counted in the bytes that it has sent. */
struct hcasim_turn {
	struct list_head node;
	u64 start;
};

static inline bool hcasim_pacer_in_use(const struct hcasim_knob *knobs)
{
	return unlikely(hcasim_knob_value(&knobs[HCASIM_RATE_MBPS])) ||
	       hcasim_knob_on(&knobs[HCASIM_DEFERRED]);
}

void hcasim_pacer_init(struct hcasim_pacer *pacer);
void hcasim_pacer_add(struct hcasim_qp *qp);
void hcasim_pacer_remove(struct hcasim_qp *qp);

#endif /* HCASIM_PACER_H */
