// SPDX-License-Identifier: GPL-2.0
/* Reports the counters: to "ip -s link", to "ethtool -S" and for each queue. */

#include "counters.h"
#include "netdev.h"

struct ibduo_totals {
	struct ibduo_traffic_totals rx;
	struct ibduo_traffic_totals tx;
};

static struct ibduo_totals ibduo_totals(struct ibduo_datapath *dp,
					unsigned int first, unsigned int end)
{
	struct ibduo_totals totals = {};

	for (; first < end; first++) {
		ibduo_datapath_rx_totals(dp, first, &totals.rx);
		ibduo_traffic_fold(&dp->queues[first].traffic, &totals.tx);
	}
	return totals;
}

static u64 ibduo_event_total(struct ibduo_datapath *dp, enum ibduo_event event)
{
	return ibduo_events_sum(dp->env.events, event, event);
}

void ibduo_get_stats64(struct net_device *dev, struct rtnl_link_stats64 *stats)
{
	struct ibduo_datapath *dp = ibduo_dev_datapath(dev);
	struct ibduo_totals totals = ibduo_totals(dp, 0, dp->max_queues);
	struct ibduo_events __percpu *events = dp->env.events;

	stats->rx_packets = ibduo_traffic_sum(totals.rx.packets);
	stats->rx_bytes = ibduo_traffic_sum(totals.rx.bytes);
	stats->tx_packets = ibduo_traffic_sum(totals.tx.packets);
	stats->tx_bytes = ibduo_traffic_sum(totals.tx.bytes);
	stats->multicast = ibduo_event_total(dp, IBDUO_RX_MULTICAST);
	stats->tx_dropped = ibduo_events_sum(events, IBDUO_TX_DROP_MALFORMED,
					     IBDUO_TX_DROP_NO_MEMORY);
	stats->tx_errors = ibduo_events_sum(events, IBDUO_TX_DROP_DMA,
					    IBDUO_TX_DROP_SEND_ERROR);
	stats->rx_errors = ibduo_events_sum(events, IBDUO_RX_DROP_MALFORMED,
					    IBDUO_RX_DROP_RECV_ERROR);
	stats->rx_dropped = ibduo_event_total(dp, IBDUO_RX_DROP_NO_MEMORY);
}

/* One walk counts, names or reads the counters, so the three cannot differ. */
struct ibduo_walk {
	unsigned int count;
	u8 *names;
	u64 *values;
};

static __printf(3, 4) void ibduo_walk_put(struct ibduo_walk *walk, u64 value,
					  const char *format, ...)
{
	va_list args;

	if (walk->values)
		walk->values[walk->count] = value;
	if (walk->names) {
		va_start(args, format);
		vsnprintf(walk->names + walk->count * ETH_GSTRING_LEN,
			  ETH_GSTRING_LEN, format, args);
		va_end(args);
	}
	walk->count++;
}

static void ibduo_walk_link(struct ibduo_walk *walk, struct net_device *dev)
{
	struct rtnl_link_stats64 stats = {};

	ibduo_get_stats64(dev, &stats);
	ibduo_walk_put(walk, stats.rx_packets, "rx_packets");
	ibduo_walk_put(walk, stats.tx_packets, "tx_packets");
	ibduo_walk_put(walk, stats.rx_bytes, "rx_bytes");
	ibduo_walk_put(walk, stats.tx_bytes, "tx_bytes");
	ibduo_walk_put(walk, stats.tx_errors, "tx_errors");
	ibduo_walk_put(walk, stats.rx_dropped, "rx_dropped");
	ibduo_walk_put(walk, stats.tx_dropped, "tx_dropped");
	ibduo_walk_put(walk, stats.multicast, "multicast");
}

static void ibduo_walk_transports(struct ibduo_walk *walk, const char *way,
				  const struct ibduo_traffic_totals *totals)
{
	int i;

	for (i = 0; i < IBDUO_TRANSPORTS; i++) {
		ibduo_walk_put(walk, totals->packets[i], "%s_%s_packets", way,
			       ibduo_transport_name(i));
		ibduo_walk_put(walk, totals->bytes[i], "%s_%s_bytes", way,
			       ibduo_transport_name(i));
	}
}

static void ibduo_walk_queue(struct ibduo_walk *walk, const char *way,
			     unsigned int queue,
			     const struct ibduo_traffic_totals *totals)
{
	ibduo_walk_put(walk, ibduo_traffic_sum(totals->packets),
		       "%s_queue_%u_packets", way, queue);
	ibduo_walk_put(walk, ibduo_traffic_sum(totals->bytes),
		       "%s_queue_%u_bytes", way, queue);
}

static unsigned int ibduo_walk(struct net_device *dev, u8 *names, u64 *values)
{
	struct ibduo_walk walk = { .names = names, .values = values };
	struct ibduo_datapath *dp = ibduo_dev_datapath(dev);
	struct ibduo_totals totals = ibduo_totals(dp, 0, dp->max_queues);
	unsigned int i;

	ibduo_walk_link(&walk, dev);
	ibduo_walk_transports(&walk, "tx", &totals.tx);
	ibduo_walk_transports(&walk, "rx", &totals.rx);
	for (i = 0; i < IBDUO_EVENTS; i++)
		ibduo_walk_put(&walk, ibduo_event_total(dp, i), "%s",
			       ibduo_event_name(i));

	/* All queues, so that the list does not change with ethtool -L. */
	for (i = 0; i < dp->max_queues; i++) {
		totals = ibduo_totals(dp, i, i + 1);
		ibduo_walk_queue(&walk, "tx", i, &totals.tx);
		ibduo_walk_queue(&walk, "rx", i, &totals.rx);
	}
	return walk.count;
}

int ibduo_counters_count(struct net_device *dev)
{
	return ibduo_walk(dev, NULL, NULL);
}

void ibduo_counters_names(struct net_device *dev, u8 *names)
{
	ibduo_walk(dev, names, NULL);
}

void ibduo_counters_read(struct net_device *dev, struct ethtool_stats *unused,
			 u64 *values)
{
	ibduo_walk(dev, NULL, values);
}

static void ibduo_fill_queue_stats(const struct ibduo_totals *totals,
				   struct netdev_queue_stats_rx *rx,
				   struct netdev_queue_stats_tx *tx)
{
	if (rx) {
		rx->packets = ibduo_traffic_sum(totals->rx.packets);
		rx->bytes = ibduo_traffic_sum(totals->rx.bytes);
	}
	if (tx) {
		tx->packets = ibduo_traffic_sum(totals->tx.packets);
		tx->bytes = ibduo_traffic_sum(totals->tx.bytes);
	}
}

static void ibduo_get_queue_stats_rx(struct net_device *dev, int queue,
				     struct netdev_queue_stats_rx *stats)
{
	struct ibduo_datapath *dp = ibduo_dev_datapath(dev);
	struct ibduo_totals totals = ibduo_totals(dp, queue, queue + 1);

	ibduo_fill_queue_stats(&totals, stats, NULL);
	stats->alloc_fail = READ_ONCE(dp->receivers[queue].rx.alloc_failures);
	if (!queue)
		stats->alloc_fail += READ_ONCE(dp->datagram.rx.alloc_failures);
}

static void ibduo_get_queue_stats_tx(struct net_device *dev, int queue,
				     struct netdev_queue_stats_tx *stats)
{
	struct ibduo_totals totals = ibduo_totals(ibduo_dev_datapath(dev), queue,
						  queue + 1);

	ibduo_fill_queue_stats(&totals, NULL, stats);
}

/* What the queues that are out of use have counted. */
static void ibduo_get_base_stats(struct net_device *dev,
				 struct netdev_queue_stats_rx *rx,
				 struct netdev_queue_stats_tx *tx)
{
	struct ibduo_datapath *dp = ibduo_dev_datapath(dev);
	unsigned int i = dev->real_num_rx_queues;
	struct ibduo_totals totals = ibduo_totals(dp, i, dp->max_queues);

	ibduo_fill_queue_stats(&totals, rx, tx);
	for (rx->alloc_fail = 0; i < dp->max_queues; i++)
		rx->alloc_fail += READ_ONCE(dp->receivers[i].rx.alloc_failures);
}

const struct netdev_stat_ops ibduo_stat_ops = {
	.get_queue_stats_rx = ibduo_get_queue_stats_rx,
	.get_queue_stats_tx = ibduo_get_queue_stats_tx,
	.get_base_stats = ibduo_get_base_stats,
};
