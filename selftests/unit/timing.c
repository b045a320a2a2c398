// SPDX-License-Identifier: GPL-2.0
/* The conversions from plain times to InfiniBand's codes. */

#include <property.h>

#include "../../drivers/ibduo/conn/timing.h"

/* The RNR NAK timer's values, as enum ib_rnr_timeout names them. */
static const u32 rnr_timers_us[32] = {
	655360, 10, 20, 30, 40, 60, 80, 120, 160, 240, 320, 480, 640, 960, 1280, 1920,
	2560, 3840, 5120, 7680, 10240, 15360, 20480, 30720, 40960, 61440, 81920, 122880,
	163840, 245760, 327680, 491520,
};

static void rnr_codes_are_standard(u32 code)
{
	CHECK(ibduo_rnr_timer_us(code) == rnr_timers_us[code]);
}

static void rnr_code_is_shortest_enough(u32 us)
{
	u8 code = ibduo_rnr_timer_code(us);

	if (!CHECK(code < 32 && rnr_timers_us[code] >= us))
		return;
	for (int other = 0; other < 32; other++)
		CHECK(rnr_timers_us[other] < us || rnr_timers_us[other] >= rnr_timers_us[code]);
}

/* Over all magnitudes, which a uniform choice would not be. */
static u32 any_size(u32 least, u32 most)
{
	u32 top = most >> uniform(0, 31);

	return between(least, top > least ? top : least);
}

static void time_code_is_longest_within(u32 number)
{
	u32 us = number < 70000 ? number : any_size(0, ~0U);
	u8 code = ibduo_time_code(us);

	if (!CHECK(code < 32))
		return;
	CHECK(!code || 4096ULL << code <= us * 1000ULL);
	CHECK(4096ULL << (code + 1) > us * 1000ULL);
}

/* The range is that of connect_timeout_ms. */
static void requests_outlast_timeout(u32 number)
{
	u32 total_ms = any_size(50, 600000);
	u8 lifetime = between(0, 31);
	struct ibduo_cm_timing timing = ibduo_cm_timing(total_ms, lifetime);
	u64 each = 2 * (1ULL << (lifetime > 8 ? lifetime - 8 : 0)) +
		   (1ULL << (timing.response_code - 8));

	/* The fields have five bits and four. */
	CHECK(timing.response_code < 32 && timing.retries < 16);
	CHECK((timing.retries + 1) * each >= total_ms);
	CHECK(timing.retries * each <= total_ms);
	/* On a fabric that is quick beside the timeout, a lost request is repeated. */
	if (ibduo_cm_ms(lifetime) <= total_ms / 8)
		CHECK(timing.retries >= 2);
}

int main(void)
{
	static const struct property properties[] = {
		{ "RNR timer codes are the standard's", rnr_codes_are_standard, 32 },
		{ "a wait gets the shortest code that is long enough", rnr_code_is_shortest_enough,
		  IBDUO_RNR_TIMER_MAX_US + 1 },
		{ "a time gets the longest code within it", time_code_is_longest_within, 300000 },
		{ "CM requests last as long as the timeout", requests_outlast_timeout, 300000 },
	};

	return run_properties(properties, COUNT_OF(properties));
}
