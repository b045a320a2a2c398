/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_HOLD_H
#define HCASIM_HOLD_H

#include <linux/hrtimer.h>

struct hcasim_qp;
struct seq_file;

/* One send that the adapter sits on. Under its QP's send lock. */
struct hcasim_hold {
	u32 next_ms;		/* how long the next send is to be held */
	bool owed;		/* a reset took the send, but not its completion */
	u64 wr_id;
	u32 digest;
	struct hrtimer timer;
};

void hcasim_hold_init(struct hcasim_hold *hold);
void hcasim_hold_begin(struct hcasim_qp *qp);
void hcasim_hold_reset(struct hcasim_qp *qp);
void hcasim_hold_cancel(struct hcasim_qp *qp);
int hcasim_hold_store(void *data, char *text);
int hcasim_hold_show(struct seq_file *seq, void *unused);

#endif /* HCASIM_HOLD_H */
