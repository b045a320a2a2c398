/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_COMPAT_H
#define HCASIM_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
#define hcasim_create_cq_user ib_udata
#else
#define hcasim_create_cq_user uverbs_attr_bundle
#endif

/* Timers run in hard-irq context: an adapter does not wait for softirqs. */
static inline void
hcasim_timer_init(struct hrtimer *timer,
		  enum hrtimer_restart (*expired)(struct hrtimer *))
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	timer->function = expired;
#else
	hrtimer_setup(timer, expired, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
#endif
}

#endif /* HCASIM_COMPAT_H */
