// SPDX-License-Identifier: GPL-2.0
/* An adapter's counters, summed over the CPUs. */

#include <linux/seq_file.h>

#include "adapter.h"

#define COUNTER(name) { #name, HCASIM_STAT(name) }

static const struct {
	const char *name;
	size_t stat;
} counters[] = {
	COUNTER(doorbells),
	COUNTER(send_requests),
	COUNTER(recv_posts),
	COUNTER(recv_requests),
	COUNTER(posts_refused),
	COUNTER(chains_cut),
	COUNTER(send_completions),
	COUNTER(recv_completions),
	COUNTER(error_completions),
	COUNTER(interrupts),
	COUNTER(cq_overruns),
	COUNTER(ud_sent),
	COUNTER(ud_received),
	COUNTER(rc_sent),
	COUNTER(rc_received),
	COUNTER(bytes_sent),
	COUNTER(bytes_received),
	COUNTER(rnr_naks_sent),
	COUNTER(rnr_naks_received),
	COUNTER(retries),
	COUNTER(rc_duplicates),
	COUNTER(rc_failures),
	COUNTER(mads_sent),
	COUNTER(cm_mads_sent),
	COUNTER(cm_reqs_sent),
	COUNTER(sa_requests),
	COUNTER(sa_path_requests),
	COUNTER(port_events),
	COUNTER(phantom_arps),
	COUNTER(phantom_queries),
	COUNTER(phantom_packets),
	COUNTER(phantom_answers),
	COUNTER(tx_checksums),
	COUNTER(rx_checksums),
	COUNTER(lso_requests),
	COUNTER(paced_sends),
	COUNTER(shuffled_completions),
	COUNTER(drop_link_down),
	COUNTER(drop_no_route),
	COUNTER(drop_no_qp),
	COUNTER(drop_pkey),
	COUNTER(drop_qkey),
	COUNTER(drop_mtu),
	COUNTER(drop_no_buffer),
	COUNTER(drop_sequence),
	COUNTER(fault_sa_silent),
	COUNTER(fault_sa_delay),
	COUNTER(fault_sa_loss),
	COUNTER(fault_sa_rate),
	COUNTER(fault_reregister),
	COUNTER(fault_attach_limit),
	COUNTER(fault_dark),
	COUNTER(fault_rc_gap),
	COUNTER(fault_rc_no_buffers),
	COUNTER(fault_rc_drop),
	COUNTER(fault_rx_irq),
	COUNTER(fault_cm_req),
	COUNTER(fault_port_down),
	COUNTER(fault_break),
	COUNTER(fault_verb),
	COUNTER(fault_send_refused),
	COUNTER(fault_race),
	COUNTER(fault_dead),
	COUNTER(fault_held_send),
	COUNTER(held_sends_read),
	COUNTER(held_sends_changed),
	COUNTER(stale_completions),
	COUNTER(fault_lost_completion),
	COUNTER(fault_lost_interrupt),
};

static_assert(ARRAY_SIZE(counters) == sizeof(struct hcasim_stats) / sizeof(u64));

u64 hcasim_stats_read(const struct hcasim_adapter *adapter, size_t stat)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		const void *stats = per_cpu_ptr(adapter->stats, cpu);

		sum += READ_ONCE(*(const u64 *)(stats + stat));
	}
	return sum;
}

int hcasim_stats_show(struct seq_file *seq, void *unused)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(counters); i++)
		seq_printf(seq, "%s %llu\n", counters[i].name,
			   hcasim_stats_read(seq->private, counters[i].stat));
	return 0;
}
