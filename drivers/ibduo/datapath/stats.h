/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_STATS_H
#define _IBDUO_STATS_H

#include <linux/percpu.h>
#include <linux/skbuff.h>
#include <linux/u64_stats_sync.h>

enum ibduo_transport {
	IBDUO_DATAGRAM,
	IBDUO_CONNECTED,
	IBDUO_EXPRESS,
	IBDUO_TRANSPORTS
};

/* The link statistics sum runs of these, so keep drops and errors together. */
enum ibduo_event {
	IBDUO_TX_DROP_MALFORMED,
	IBDUO_TX_DROP_NO_LINK,
	IBDUO_TX_DROP_NO_PATH,
	IBDUO_TX_DROP_PEER_LIMIT,
	IBDUO_TX_DROP_WAIT_FULL,
	IBDUO_TX_DROP_NO_CONNECTION,
	IBDUO_TX_DROP_BACKLOG_FULL,
	IBDUO_TX_DROP_TOO_BIG,
	IBDUO_TX_DROP_LOOP,
	IBDUO_TX_DROP_NO_MEMORY,
	IBDUO_TX_DROP_DMA,
	IBDUO_TX_DROP_SEND_ERROR,
	IBDUO_RX_DROP_MALFORMED,
	IBDUO_RX_DROP_BAD_OFFLOAD,
	IBDUO_RX_DROP_INCOMPLETE,
	IBDUO_RX_DROP_RECV_ERROR,
	IBDUO_RX_DROP_NO_MEMORY,
	IBDUO_TX_DOORBELLS,
	IBDUO_TX_COMPLETIONS,
	IBDUO_TX_INTERRUPTS,
	IBDUO_TX_COPIED,
	IBDUO_TX_GSO_WHOLE,
	IBDUO_TX_GSO_ADAPTER,
	IBDUO_TX_GSO_DRIVER,
	IBDUO_TX_GSO_CORE,
	IBDUO_TX_CSUM_ADAPTER,
	IBDUO_TX_RING_FULL,
	IBDUO_TX_WINDOW_FULL,
	IBDUO_TX_QUEUE_STOPS,
	IBDUO_TX_PARKED,
	IBDUO_RX_POSTS,
	IBDUO_RX_INTERRUPTS,
	IBDUO_RX_COPIED,
	IBDUO_RX_CSUM_ADAPTER,
	IBDUO_RX_MULTICAST,
	IBDUO_RX_REFILL_FAILURES,
	IBDUO_RX_GRANTS,
	IBDUO_RX_OTHER_VLAN,
	IBDUO_CONN_OPENED,
	IBDUO_CONN_ACCEPTED,
	IBDUO_CONN_REFUSED,
	IBDUO_CONN_WRONG_PARTITION,
	IBDUO_CONN_EVICTED,
	IBDUO_CONN_REJECTED,
	IBDUO_CONN_TIMEOUTS,
	IBDUO_CONN_RNR_EXCEEDED,
	IBDUO_CONN_RETRY_EXCEEDED,
	IBDUO_CONN_STALLED,
	IBDUO_CONN_PROTOCOL_ERRORS,
	IBDUO_CONN_LOCAL_ERRORS,
	IBDUO_DATAGRAM_RESTARTS,
	IBDUO_SA_PATH_QUERIES,
	IBDUO_SA_JOINS,
	IBDUO_SA_FAILURES,
	IBDUO_GROUP_FAILURES,
	IBDUO_EVENTS
};

/* One for each CPU. */
struct ibduo_events {
	unsigned long count[IBDUO_EVENTS];
};

struct ibduo_traffic_totals {
	u64 packets[IBDUO_TRANSPORTS];
	u64 bytes[IBDUO_TRANSPORTS];
};

/* Has one writer at a time, and lives as long as the interface. */
struct ibduo_traffic {
	u64_stats_t packets[IBDUO_TRANSPORTS];
	u64_stats_t bytes[IBDUO_TRANSPORTS];
	struct u64_stats_sync sync;
};

static inline void ibduo_count(struct ibduo_events __percpu *events,
			       enum ibduo_event event)
{
	this_cpu_inc(events->count[event]);
}

static inline void ibduo_traffic_add(struct ibduo_traffic *traffic,
				     enum ibduo_transport transport,
				     unsigned int packets, unsigned int bytes)
{
	u64_stats_update_begin(&traffic->sync);
	u64_stats_add(&traffic->packets[transport], packets);
	u64_stats_add(&traffic->bytes[transport], bytes);
	u64_stats_update_end(&traffic->sync);
}

void ibduo_drop(struct ibduo_events __percpu *events, struct sk_buff *skb,
		enum ibduo_event why);
const char *ibduo_event_name(enum ibduo_event event);
const char *ibduo_transport_name(enum ibduo_transport transport);
u64 ibduo_events_sum(struct ibduo_events __percpu *events,
		     enum ibduo_event first, enum ibduo_event last);
void ibduo_traffic_fold(const struct ibduo_traffic *traffic,
			struct ibduo_traffic_totals *totals);
u64 ibduo_traffic_sum(const u64 by_transport[IBDUO_TRANSPORTS]);

#endif /* _IBDUO_STATS_H */
