// SPDX-License-Identifier: GPL-2.0
/* Counters and their names. */

#include "stats.h"

static const char * const ibduo_event_names[IBDUO_EVENTS] = {
	[IBDUO_TX_DROP_MALFORMED] = "tx_drop_malformed",
	[IBDUO_TX_DROP_NO_LINK] = "tx_drop_no_link",
	[IBDUO_TX_DROP_NO_PATH] = "tx_drop_no_path",
	[IBDUO_TX_DROP_PEER_LIMIT] = "tx_drop_peer_limit",
	[IBDUO_TX_DROP_WAIT_FULL] = "tx_drop_wait_full",
	[IBDUO_TX_DROP_NO_CONNECTION] = "tx_drop_no_connection",
	[IBDUO_TX_DROP_BACKLOG_FULL] = "tx_drop_backlog_full",
	[IBDUO_TX_DROP_TOO_BIG] = "tx_drop_too_big",
	[IBDUO_TX_DROP_LOOP] = "tx_drop_loop",
	[IBDUO_TX_DROP_NO_MEMORY] = "tx_drop_no_memory",
	[IBDUO_TX_DROP_DMA] = "tx_drop_dma",
	[IBDUO_TX_DROP_SEND_ERROR] = "tx_drop_send_error",
	[IBDUO_RX_DROP_MALFORMED] = "rx_drop_malformed",
	[IBDUO_RX_DROP_BAD_OFFLOAD] = "rx_drop_bad_offload",
	[IBDUO_RX_DROP_INCOMPLETE] = "rx_drop_incomplete",
	[IBDUO_RX_DROP_NO_MEMORY] = "rx_drop_no_memory",
	[IBDUO_RX_DROP_RECV_ERROR] = "rx_drop_recv_error",
	[IBDUO_TX_DOORBELLS] = "tx_doorbells",
	[IBDUO_TX_COMPLETIONS] = "tx_completions",
	[IBDUO_TX_INTERRUPTS] = "tx_interrupts",
	[IBDUO_TX_COPIED] = "tx_copied",
	[IBDUO_TX_GSO_WHOLE] = "tx_gso_whole",
	[IBDUO_TX_GSO_ADAPTER] = "tx_gso_adapter",
	[IBDUO_TX_GSO_DRIVER] = "tx_gso_driver",
	[IBDUO_TX_GSO_CORE] = "tx_gso_core",
	[IBDUO_TX_CSUM_ADAPTER] = "tx_csum_adapter",
	[IBDUO_TX_RING_FULL] = "tx_ring_full",
	[IBDUO_TX_WINDOW_FULL] = "tx_window_full",
	[IBDUO_TX_QUEUE_STOPS] = "tx_queue_stops",
	[IBDUO_TX_PARKED] = "tx_parked",
	[IBDUO_RX_POSTS] = "rx_posts",
	[IBDUO_RX_INTERRUPTS] = "rx_interrupts",
	[IBDUO_RX_COPIED] = "rx_copied",
	[IBDUO_RX_CSUM_ADAPTER] = "rx_csum_adapter",
	[IBDUO_RX_MULTICAST] = "rx_multicast",
	[IBDUO_RX_REFILL_FAILURES] = "rx_refill_failures",
	[IBDUO_RX_GRANTS] = "rx_grants",
	[IBDUO_RX_OTHER_VLAN] = "rx_other_vlan",
	[IBDUO_CONN_OPENED] = "conn_opened",
	[IBDUO_CONN_ACCEPTED] = "conn_accepted",
	[IBDUO_CONN_REFUSED] = "conn_refused",
	[IBDUO_CONN_WRONG_PARTITION] = "conn_wrong_partition",
	[IBDUO_CONN_EVICTED] = "conn_evicted",
	[IBDUO_CONN_REJECTED] = "conn_rejected",
	[IBDUO_CONN_TIMEOUTS] = "conn_timeouts",
	[IBDUO_CONN_RNR_EXCEEDED] = "conn_rnr_exceeded",
	[IBDUO_CONN_RETRY_EXCEEDED] = "conn_retry_exceeded",
	[IBDUO_CONN_STALLED] = "conn_stalled",
	[IBDUO_CONN_PROTOCOL_ERRORS] = "conn_protocol_errors",
	[IBDUO_CONN_LOCAL_ERRORS] = "conn_local_errors",
	[IBDUO_DATAGRAM_RESTARTS] = "datagram_restarts",
	[IBDUO_SA_PATH_QUERIES] = "sa_path_queries",
	[IBDUO_SA_JOINS] = "sa_joins",
	[IBDUO_SA_FAILURES] = "sa_failures",
	[IBDUO_GROUP_FAILURES] = "group_failures",
};

static const enum skb_drop_reason ibduo_drop_reasons[] = {
	[IBDUO_TX_DROP_MALFORMED] = SKB_DROP_REASON_DEV_HDR,
	[IBDUO_TX_DROP_NO_LINK] = SKB_DROP_REASON_DEV_READY,
	[IBDUO_TX_DROP_NO_PATH] = SKB_DROP_REASON_NEIGH_FAILED,
	[IBDUO_TX_DROP_PEER_LIMIT] = SKB_DROP_REASON_NEIGH_CREATEFAIL,
	[IBDUO_TX_DROP_WAIT_FULL] = SKB_DROP_REASON_NEIGH_QUEUEFULL,
	[IBDUO_TX_DROP_NO_CONNECTION] = SKB_DROP_REASON_NEIGH_FAILED,
	[IBDUO_TX_DROP_BACKLOG_FULL] = SKB_DROP_REASON_FULL_RING,
	[IBDUO_TX_DROP_TOO_BIG] = SKB_DROP_REASON_PKT_TOO_BIG,
	[IBDUO_TX_DROP_LOOP] = SKB_DROP_REASON_IP_OUTNOROUTES,
	[IBDUO_TX_DROP_NO_MEMORY] = SKB_DROP_REASON_NOMEM,
	[IBDUO_TX_DROP_DMA] = SKB_DROP_REASON_NOMEM,
	[IBDUO_TX_DROP_SEND_ERROR] = SKB_DROP_REASON_DEV_READY,
	[IBDUO_RX_DROP_MALFORMED] = SKB_DROP_REASON_DEV_HDR,
	[IBDUO_RX_DROP_BAD_OFFLOAD] = SKB_DROP_REASON_DEV_HDR,
	[IBDUO_RX_DROP_INCOMPLETE] = SKB_DROP_REASON_PKT_TOO_SMALL,
	[IBDUO_RX_DROP_NO_MEMORY] = SKB_DROP_REASON_NOMEM,
	[IBDUO_RX_DROP_RECV_ERROR] = SKB_DROP_REASON_DEV_READY,
};

/* @skb is NULL for a packet that never got one. */
void ibduo_drop(struct ibduo_events __percpu *events, struct sk_buff *skb,
		enum ibduo_event why)
{
	ibduo_count(events, why);
	kfree_skb_reason(skb, ibduo_drop_reasons[why]);
}

const char *ibduo_event_name(enum ibduo_event event)
{
	return ibduo_event_names[event];
}

const char *ibduo_transport_name(enum ibduo_transport transport)
{
	static const char * const names[] = {
		[IBDUO_DATAGRAM] = "datagram",
		[IBDUO_CONNECTED] = "connected",
		[IBDUO_EXPRESS] = "express",
	};

	return names[transport];
}

u64 ibduo_events_sum(struct ibduo_events __percpu *events,
		     enum ibduo_event first, enum ibduo_event last)
{
	u64 sum = 0;
	int cpu, i;

	for_each_possible_cpu(cpu)
		for (i = first; i <= last; i++)
			sum += READ_ONCE(per_cpu_ptr(events, cpu)->count[i]);
	return sum;
}

void ibduo_traffic_fold(const struct ibduo_traffic *traffic,
			struct ibduo_traffic_totals *totals)
{
	unsigned int start;
	u64 packets, bytes;
	int i;

	for (i = 0; i < IBDUO_TRANSPORTS; i++) {
		do {
			start = u64_stats_fetch_begin(&traffic->sync);
			packets = u64_stats_read(&traffic->packets[i]);
			bytes = u64_stats_read(&traffic->bytes[i]);
		} while (u64_stats_fetch_retry(&traffic->sync, start));
		totals->packets[i] += packets;
		totals->bytes[i] += bytes;
	}
}

u64 ibduo_traffic_sum(const u64 by_transport[IBDUO_TRANSPORTS])
{
	return by_transport[IBDUO_DATAGRAM] + by_transport[IBDUO_CONNECTED] +
	       by_transport[IBDUO_EXPRESS];
}
