/* SPDX-License-Identifier: GPL-2.0 */
/* From times in plain units to InfiniBand's codes. */
#ifndef _IBDUO_TIMING_H
#define _IBDUO_TIMING_H

#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/types.h>

#define IBDUO_RNR_TIMER_MAX_US		655360U
#define IBDUO_RNR_RETRY_FOREVER		7U
#define IBDUO_RETRY_MAX			7U
#define IBDUO_CM_RETRIES_MAX		15U
/* A standard sender has no watchdog, so its patience must be finite. */
#define IBDUO_STANDARD_RNR_RETRY	6U
#define IBDUO_STANDARD_RNR_TIMER_US	10240U

/* Code 0 is the longest wait. From 2 up, every second code doubles it. */
static inline u32 ibduo_rnr_timer_us(u8 code)
{
	if (!code)
		return IBDUO_RNR_TIMER_MAX_US;
	if (code == 1)
		return 10;
	return (code % 2 ? 15 : 10) << (code / 2);
}

/* The shortest wait of at least @us. */
static inline u8 ibduo_rnr_timer_code(u32 us)
{
	u8 code;

	for (code = 1; code < 32; code++)
		if (ibduo_rnr_timer_us(code) >= us)
			return code;
	return 0;
}

/* Time code n is 4.096 us << n. This is the longest within @us, or 0. */
static inline u8 ibduo_time_code(u32 us)
{
	u64 units = ((u64)us * 1000) >> 12;

	return units ? ilog2(units) : 0;
}

/* How ib_cm rounds a time code. */
static inline u32 ibduo_cm_ms(u8 code)
{
	return 1U << (code > 8 ? code - 8 : 0);
}

struct ibduo_cm_timing {
	u8 response_code;
	u8 retries;
};

/*
 * Spreads several requests over @total_ms, and never runs out of them sooner.
 * ib_cm waits two packet lifetimes and the response time for each.
 */
static inline struct ibduo_cm_timing ibduo_cm_timing(u32 total_ms, u8 lifetime)
{
	struct ibduo_cm_timing timing;
	u32 each;

	timing.response_code = 8 + ilog2(max(total_ms / 4, 1U));
	each = 2 * ibduo_cm_ms(lifetime) + ibduo_cm_ms(timing.response_code);
	timing.retries = min(total_ms / each, IBDUO_CM_RETRIES_MAX);
	return timing;
}

#endif /* _IBDUO_TIMING_H */
