/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_BREAKAGE_H
#define HCASIM_BREAKAGE_H

#include "adapter.h"

int hcasim_break_store(void *data, char *text);
int hcasim_break_show(struct seq_file *seq, void *unused);
bool hcasim_verb_fails(struct hcasim_adapter *adapter);

#endif /* HCASIM_BREAKAGE_H */
