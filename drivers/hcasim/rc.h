/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_RC_H
#define HCASIM_RC_H

#include <rdma/ib_verbs.h>

#define HCASIM_RC_FAILURES_KEPT 16

struct hcasim_qp;
struct hcasim_send_wqe;
struct seq_file;

/* What the oldest request of an RC QP has been through. */
struct hcasim_rc_attempt {
	ktime_t first_miss;
	u32 rnr_naks;
	u32 timeouts;
	bool unanswered;	/* the wait in progress is an ACK timeout */
	bool admitted;		/* it has waited its turn at a slow receiver */
};

struct hcasim_rc_failure {
	u32 qpn;
	u32 peer_qpn;
	u16 peer_lid;
	enum ib_wc_status status;
	u32 rnr_naks;
	u32 timeouts;
	s64 elapsed_us;
};

struct hcasim_rc_log {
	spinlock_t lock;	/* the entries and their count */
	u32 count;
	struct hcasim_rc_failure entries[HCASIM_RC_FAILURES_KEPT];
};

enum ib_wc_status hcasim_rc_send(struct hcasim_qp *qp, const struct hcasim_send_wqe *wqe);
void hcasim_rc_log_failure(struct hcasim_qp *qp, enum ib_wc_status status);
int hcasim_rc_failures_show(struct seq_file *seq, void *unused);

#endif /* HCASIM_RC_H */
