// SPDX-License-Identifier: GPL-2.0
/* The count of live verbs objects, which also enforces an adapter's limits. */

#include <linux/seq_file.h>

#include "breakage.h"
#include "ledger.h"

struct hcasim_ledger hcasim_subnet_ledger;

static const char * const object_names[HCASIM_OBJECT_KINDS] = {
	[HCASIM_PD] = "pd",
	[HCASIM_MR] = "mr",
	[HCASIM_CQ] = "cq",
	[HCASIM_QP] = "qp",
	[HCASIM_SRQ] = "srq",
	[HCASIM_AH] = "ah",
	[HCASIM_MCAST] = "mcast",
};

int hcasim_ledger_add(struct hcasim_ledger *ledger, enum hcasim_object kind)
{
	if (hcasim_verb_fails(container_of(ledger, struct hcasim_adapter, ledger)) ||
	    !atomic_add_unless(&ledger->live[kind], 1, ledger->limit[kind]))
		return -ENOMEM;
	atomic_inc(&hcasim_subnet_ledger.live[kind]);
	return 0;
}

void hcasim_ledger_remove(struct hcasim_ledger *ledger, enum hcasim_object kind)
{
	atomic_dec(&hcasim_subnet_ledger.live[kind]);
	WARN_ON(atomic_dec_return(&ledger->live[kind]) < 0);
}

bool hcasim_ledger_empty(const struct hcasim_ledger *ledger)
{
	int kind;

	for (kind = 0; kind < HCASIM_OBJECT_KINDS; kind++)
		if (atomic_read(&ledger->live[kind]))
			return false;
	return true;
}

int hcasim_ledger_show(struct seq_file *seq, void *unused)
{
	const struct hcasim_ledger *ledger = seq->private;
	int kind;

	for (kind = 0; kind < HCASIM_OBJECT_KINDS; kind++)
		seq_printf(seq, "%s %d\n", object_names[kind],
			   atomic_read(&ledger->live[kind]));
	return 0;
}
