// SPDX-License-Identifier: GPL-2.0
/* An adapter's run-time settings and fault switches. */

#include <linux/jhash.h>
#include <linux/seq_file.h>

#include "knobs.h"

#define MAX_DELAY_US (10 * USEC_PER_SEC)

static const struct hcasim_knob defaults[HCASIM_KNOB_COUNT] = {
	[HCASIM_SEED] = { .name = "seed", .max = U32_MAX },
	[HCASIM_DEFERRED] = { .name = "deferred" },
	[HCASIM_RATE_MBPS] = { .name = "rate_mbps", .max = 1000000 },
	[HCASIM_SA_SILENT] = { .name = "sa_silent" },
	[HCASIM_SA_DELAY_MS] = { .name = "sa_delay_ms", .max = MAX_DELAY_US / USEC_PER_MSEC },
	[HCASIM_SA_LOSS_PPM] = { .name = "sa_loss_ppm", .max = HCASIM_PPM },
	[HCASIM_SA_RATE] = { .name = "sa_rate", .max = 1000000 },
	[HCASIM_ATTACH_LIMIT] = { .name = "attach_limit", .max = U32_MAX },
	[HCASIM_DARK] = { .name = "dark" },
	[HCASIM_RC_GAP_US] = { .name = "rc_gap_us", .max = MAX_DELAY_US },
	[HCASIM_RC_NO_BUFFERS] = { .name = "rc_no_buffers" },
	[HCASIM_RC_DROP_NEXT] = { .name = "rc_drop_next", .max = U32_MAX },
	[HCASIM_RC_DROP_PPM] = { .name = "rc_drop_ppm", .max = HCASIM_PPM },
	[HCASIM_HOLD_RX_IRQ] = { .name = "hold_rx_irq" },
	[HCASIM_RX_IRQ_DELAY_US] = { .name = "rx_irq_delay_us", .max = MAX_DELAY_US },
	[HCASIM_IGNORE_CM_REQ] = { .name = "ignore_cm_req" },
	[HCASIM_REFUSE_SENDS_PPM] = { .name = "refuse_sends_ppm", .max = HCASIM_PPM },
	[HCASIM_LOSE_COMPLETIONS] = { .name = "lose_completions" },
	[HCASIM_LOSE_INTERRUPTS] = { .name = "lose_interrupts", .max = U32_MAX },
	[HCASIM_RACE_POINT] = { .name = "race_point", .max = HCASIM_RACE_IN_POST },
	[HCASIM_DEAD] = { .name = "dead" },
	[HCASIM_FAIL_VERB] = { .name = "fail_verb", .max = U32_MAX },
};

void hcasim_knobs_init(struct hcasim_knob *knobs)
{
	memcpy(knobs, defaults, sizeof(defaults));
}

/*
 * Draws a number below @ceiling. The upper half of the seed's knob counts the
 * draws, so no lock is needed and writing a seed restarts its sequence.
 */
u32 hcasim_knobs_random(struct hcasim_knob *knobs, u32 ceiling)
{
	u64 state = atomic64_add_return(BIT_ULL(32), &knobs[HCASIM_SEED].value);

	return reciprocal_scale(jhash_1word(upper_32_bits(state),
					    lower_32_bits(state)), ceiling);
}

/* Stricter than kstrtobool(), which would take "10" for on. */
int hcasim_parse_on_off(const char *text, bool *on)
{
	*on = !strcmp(text, "on") || !strcmp(text, "1");
	return *on || !strcmp(text, "off") || !strcmp(text, "0") ? 0 : -EINVAL;
}

static int store_switch(struct hcasim_knob *knob, char *text)
{
	char *unit = strstr(text, "ms");
	bool on;
	u32 ms;

	if (!hcasim_parse_on_off(text, &on)) {
		atomic64_set(&knob->value, on ? KTIME_MAX : 0);
		return 0;
	}
	if (unit && !strcmp(unit, "ms")) {
		*unit = '\0';
		if (!kstrtou32(text, 10, &ms)) {
			atomic64_set(&knob->value, ktime_add_ms(ktime_get(), ms));
			return 0;
		}
	}
	pr_err("%s takes on, off or a time such as 50ms\n", knob->name);
	return -EINVAL;
}

int hcasim_knob_store(void *data, char *text)
{
	struct hcasim_knob *knob = data;
	u32 value;

	if (!knob->max)
		return store_switch(knob, text);

	if (kstrtou32(text, 10, &value) || value > knob->max) {
		pr_err("%s takes a number from 0 to %u\n", knob->name, knob->max);
		return -EINVAL;
	}
	atomic64_set(&knob->value, value);
	return 0;
}

int hcasim_knob_show(struct seq_file *seq, void *unused)
{
	const struct hcasim_knob *knob = seq->private;

	if (knob->max)
		seq_printf(seq, "%u\n", hcasim_knob_value(knob));
	else
		seq_puts(seq, hcasim_knob_on(knob) ? "on\n" : "off\n");
	return 0;
}
