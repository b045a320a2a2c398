/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_LEDGER_H
#define HCASIM_LEDGER_H

#include <linux/atomic.h>

struct seq_file;

enum hcasim_object {
	HCASIM_PD,
	HCASIM_MR,
	HCASIM_CQ,
	HCASIM_QP,
	HCASIM_SRQ,
	HCASIM_AH,
	HCASIM_MCAST,
	HCASIM_OBJECT_KINDS
};

struct hcasim_ledger {
	atomic_t live[HCASIM_OBJECT_KINDS];
	const u32 *limit;
};

/* Covers removed adapters too, so that a leak outlives its adapter. */
extern struct hcasim_ledger hcasim_subnet_ledger;

int hcasim_ledger_add(struct hcasim_ledger *ledger, enum hcasim_object kind);
void hcasim_ledger_remove(struct hcasim_ledger *ledger, enum hcasim_object kind);
bool hcasim_ledger_empty(const struct hcasim_ledger *ledger);
int hcasim_ledger_show(struct seq_file *seq, void *unused);

#endif /* HCASIM_LEDGER_H */
