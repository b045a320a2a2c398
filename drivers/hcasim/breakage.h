/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_BREAKAGE_H
#define HCASIM_BREAKAGE_H

#include "adapter.h"

int hcasim_break_store(void *data, char *text);
int hcasim_break_show(struct seq_file *seq, void *unused);
bool hcasim_verb_countdown(struct hcasim_adapter *adapter);

/* Whether a fault takes this post. Those to a dead adapter just get no answer. */
static inline bool hcasim_post_fails(struct hcasim_adapter *adapter)
{
	return unlikely(hcasim_knob_value(&adapter->knobs[HCASIM_FAIL_VERB])) &&
	       hcasim_verb_countdown(adapter);
}

/* The same for a verb that waits for the adapter's answer. */
static inline bool hcasim_verb_fails(struct hcasim_adapter *adapter)
{
	return hcasim_adapter_is_dead(adapter) || hcasim_post_fails(adapter);
}

extern const struct ib_device_ops hcasim_breakage_ops;

#endif /* HCASIM_BREAKAGE_H */
