/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_KNOBS_H
#define HCASIM_KNOBS_H

#include <linux/atomic.h>
#include <linux/ktime.h>

struct seq_file;

enum hcasim_knob_id {
	HCASIM_SEED,
	HCASIM_DEFERRED,
	HCASIM_RATE_MBPS,
	HCASIM_SA_SILENT,
	HCASIM_SA_DELAY_MS,
	HCASIM_SA_LOSS_PPM,
	HCASIM_SA_RATE,
	HCASIM_ATTACH_LIMIT,
	HCASIM_DARK,
	HCASIM_RC_GAP_US,
	HCASIM_RC_NO_BUFFERS,
	HCASIM_RC_DROP_NEXT,
	HCASIM_RC_DROP_PPM,
	HCASIM_HOLD_RX_IRQ,
	HCASIM_RX_IRQ_DELAY_US,
	HCASIM_IGNORE_CM_REQ,
	HCASIM_REFUSE_SENDS_PPM,
	HCASIM_LOSE_COMPLETIONS,
	HCASIM_LOSE_INTERRUPTS,
	HCASIM_RACE_POINT,
	HCASIM_DEAD,
	HCASIM_FAIL_VERB,
	HCASIM_KNOB_COUNT
};

/* Where in a consumer's calls the newest completion of a CQ turns up. */
enum hcasim_race_point {
	HCASIM_RACE_NONE,
	HCASIM_RACE_AFTER_POLL,
	HCASIM_RACE_BEFORE_ARM,
	HCASIM_RACE_AFTER_ARM,
	HCASIM_RACE_IN_POST,
};

#define HCASIM_PPM 1000000

/* A run-time setting: a number, or a switch that holds the time it turns off. */
struct hcasim_knob {
	atomic64_t value;
	const char *name;
	u32 max;		/* 0 for a switch */
};

static inline u32 hcasim_knob_value(const struct hcasim_knob *knob)
{
	return atomic64_read(&knob->value);
}

static inline bool hcasim_knob_on(const struct hcasim_knob *knob)
{
	ktime_t until = atomic64_read(&knob->value);

	return unlikely(until) && ktime_before(ktime_get(), until);
}

/* Uses up one of a knob's count, if any is left. */
static inline bool hcasim_knob_take(struct hcasim_knob *knob)
{
	return unlikely(hcasim_knob_value(knob)) &&
	       atomic64_dec_if_positive(&knob->value) >= 0;
}

void hcasim_knobs_init(struct hcasim_knob *knobs);
u32 hcasim_knobs_random(struct hcasim_knob *knobs, u32 ceiling);
int hcasim_parse_on_off(const char *text, bool *on);
int hcasim_knob_store(void *data, char *text);
int hcasim_knob_show(struct seq_file *seq, void *unused);

#endif /* HCASIM_KNOBS_H */
