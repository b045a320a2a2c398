/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_COMPAT_H
#define HCASIM_COMPAT_H

#include <linux/hrtimer.h>

#ifdef HAVE_CREATE_CQ_BUNDLE
#define hcasim_create_cq_user uverbs_attr_bundle
#else
#define hcasim_create_cq_user ib_udata
#endif

/* Timers run in hard-irq context: an adapter does not wait for softirqs. */
static inline void
hcasim_timer_init(struct hrtimer *timer,
		  enum hrtimer_restart (*expired)(struct hrtimer *))
{
#ifdef HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, expired, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	timer->function = expired;
#endif
}

#endif /* HCASIM_COMPAT_H */
