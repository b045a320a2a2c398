/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_STATS_H
#define HCASIM_STATS_H

#include <linux/percpu.h>

struct hcasim_adapter;
struct seq_file;

/* Documentation/simulator.rst says what each one counts. */
struct hcasim_stats {
	u64 doorbells;
	u64 send_requests;
	u64 recv_posts;
	u64 recv_requests;
	u64 posts_refused;
	u64 chains_cut;
	u64 send_completions;
	u64 recv_completions;
	u64 error_completions;
	u64 interrupts;
	u64 cq_overruns;
	u64 ud_sent;
	u64 ud_received;
	u64 rc_sent;
	u64 rc_received;
	u64 bytes_sent;
	u64 bytes_received;
	u64 rnr_naks_sent;
	u64 rnr_naks_received;
	u64 retries;
	u64 rc_duplicates;
	u64 rc_failures;
	u64 mads_sent;
	u64 cm_mads_sent;
	u64 cm_reqs_sent;
	u64 sa_requests;
	u64 sa_path_requests;
	u64 port_events;
	u64 phantom_arps;
	u64 phantom_queries;
	u64 phantom_packets;
	u64 phantom_answers;
	u64 tx_checksums;
	u64 rx_checksums;
	u64 lso_requests;
	u64 paced_sends;
	u64 shuffled_completions;
	u64 drop_link_down;
	u64 drop_no_route;
	u64 drop_no_qp;
	u64 drop_pkey;
	u64 drop_qkey;
	u64 drop_mtu;
	u64 drop_no_buffer;
	u64 drop_sequence;
	u64 fault_sa_silent;
	u64 fault_sa_delay;
	u64 fault_sa_loss;
	u64 fault_sa_rate;
	u64 fault_reregister;
	u64 fault_attach_limit;
	u64 fault_dark;
	u64 fault_rc_gap;
	u64 fault_rc_no_buffers;
	u64 fault_rc_drop;
	u64 fault_rx_irq;
	u64 fault_cm_req;
	u64 fault_port_down;
	u64 fault_break;
	u64 fault_verb;
	u64 fault_send_refused;
	u64 fault_race;
	u64 fault_dead;
	u64 fault_held_send;
	u64 held_sends_read;
	u64 held_sends_changed;
	u64 stale_completions;
	u64 fault_lost_completion;
	u64 fault_lost_interrupt;
};

#define HCASIM_STAT(name) offsetof(struct hcasim_stats, name)

#define hcasim_count_add(adapter, name, n) \
	hcasim_stats_add((adapter)->stats, HCASIM_STAT(name), n)
#define hcasim_count(adapter, name) hcasim_count_add(adapter, name, 1)

static __always_inline void hcasim_stats_add(void __percpu *stats, size_t stat, u64 n)
{
	this_cpu_add(*(u64 __percpu *)(stats + stat), n);
}

u64 hcasim_stats_read(const struct hcasim_adapter *adapter, size_t stat);
int hcasim_stats_show(struct seq_file *seq, void *unused);

#endif /* HCASIM_STATS_H */
