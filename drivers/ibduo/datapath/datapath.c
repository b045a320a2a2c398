// SPDX-License-Identifier: GPL-2.0
/* Assembles an interface's data path, and starts and stops it as a whole. */

#include "datapath.h"
#include "sender.h"

static unsigned int ibduo_datapath_pollers(const struct ibduo_datapath *dp)
{
	return 2 * (dp->max_queues + 1);
}

static struct ibduo_poller *ibduo_datapath_poller(struct ibduo_datapath *dp,
						  unsigned int index)
{
	unsigned int queue = index / 2;

	if (queue == dp->max_queues)
		return index % 2 ? &dp->datagram.rx.poller :
				   &dp->datagram.reaper.poller;
	return index % 2 ? &dp->receivers[queue].rx.poller :
			   &dp->queues[queue].reaper.poller;
}

static void ibduo_datapath_each(struct ibduo_datapath *dp,
				void (*action)(struct ibduo_poller *poller))
{
	unsigned int i;

	for (i = 0; i < ibduo_datapath_pollers(dp); i++)
		action(ibduo_datapath_poller(dp, i));
}

static void ibduo_datapath_init_queue(struct ibduo_datapath *dp,
				      unsigned int index)
{
	struct ibduo_datagram *datagram = &dp->datagram;
	struct ibduo_queue *queue = &dp->queues[index];
	struct ibduo_lane *lane = &queue->datagram_lane;

	ibduo_receivers_init(&dp->receivers[index], &dp->env, index);
	ibduo_queue_init(queue, &dp->env, index);
	queue->datagram_totals = &datagram->totals[index];
	ibduo_lane_init(lane, queue, &datagram->ring, IBDUO_DATAGRAM);
	lane->producer_lock = &datagram->producer_lock;
	lane->adapter_offloads = datagram->adapter_lso;
}

/* The caller has filled in the pointers and the port in @dp->env. */
int ibduo_datapath_create(struct ibduo_datapath *dp,
			  const struct ibduo_datagram_sizes *sizes,
			  void (*run_peer)(struct ibduo_task *task))
{
	struct net_device *dev = dp->env.dev;
	int err = -ENOMEM;
	unsigned int i;

	dp->max_queues = min3(dev->num_tx_queues, dev->num_rx_queues,
			      IBDUO_MAX_QUEUES);
	dp->env.events = alloc_percpu(struct ibduo_events);
	dp->queues = kvcalloc(dp->max_queues, sizeof(*dp->queues), GFP_KERNEL);
	dp->receivers = kvcalloc(dp->max_queues, sizeof(*dp->receivers),
				 GFP_KERNEL);
	if (!dp->env.events || !dp->queues || !dp->receivers)
		goto free_memory;
	err = ibduo_peers_init(&dp->peers, run_peer);
	if (err)
		goto free_memory;

	ibduo_pmtu_init(&dp->pmtu, &dp->env);
	ibduo_silence_init(&dp->silence);
	ibduo_datagram_init(&dp->datagram, &dp->env, dp->queues);
	for (i = 0; i < dp->max_queues; i++)
		ibduo_datapath_init_queue(dp, i);
	err = ibduo_datagram_create(&dp->datagram, sizes);
	if (err)
		goto exit_pollers;

	dp->env.tx_copybreak = IBDUO_CELL_SIZE;
	dp->env.rx_copybreak = IBDUO_CELL_SIZE;
	dp->env.coalesce_streams = dp->env.ibdev->ops.modify_cq;
	dp->env.tx_ring = dp->datagram.sizes.tx;
	dp->env.rx_ring = dp->datagram.sizes.rx;
	return 0;

exit_pollers:
	ibduo_datapath_each(dp, ibduo_poller_exit);
	synchronize_net();
	ibduo_peers_exit(&dp->peers);
free_memory:
	ibduo_datapath_free(dp);
	return err;
}

/* Gives up the adapter. Counters stay readable until ibduo_datapath_free(). */
void ibduo_datapath_destroy(struct ibduo_datapath *dp)
{
	ibduo_datagram_destroy(&dp->datagram);
	ibduo_datapath_each(dp, ibduo_poller_exit);
	ibduo_peers_exit(&dp->peers);
}

/* An RCU grace period has passed since ibduo_datapath_destroy(). */
void ibduo_datapath_free(struct ibduo_datapath *dp)
{
	kvfree(dp->receivers);
	kvfree(dp->queues);
	free_percpu(dp->env.events);
}

void ibduo_datapath_open(struct ibduo_datapath *dp)
{
	ibduo_datapath_each(dp, ibduo_poller_resume);
}

static void ibduo_datapath_trim(struct ibduo_datapath *dp)
{
	unsigned int i;

	for (i = 0; i < dp->max_queues; i++) {
		ibduo_senders_trim(&dp->queues[i]);
		ibduo_receivers_trim(&dp->receivers[i]);
	}
}

/* Sending is off, and there is no connection or peer left. */
void ibduo_datapath_close(struct ibduo_datapath *dp)
{
	unsigned int i;

	ibduo_datapath_trim(dp);
	ibduo_datapath_each(dp, ibduo_poller_pause);
	for (i = 0; i < dp->max_queues; i++)
		ibduo_queue_quiesce(&dp->queues[i]);
	ibduo_pmtu_flush(&dp->pmtu);
	ibduo_silence_flush(&dp->silence);
}

/* Once sending is off, transmit creates no peer and queues no packet. */
void ibduo_datapath_set_sending(struct ibduo_datapath *dp, bool sending)
{
	struct sk_buff_head unsent;
	struct sk_buff *skb;
	unsigned int i;

	WRITE_ONCE(dp->sending, sending);
	if (sending)
		return;

	__skb_queue_head_init(&unsent);
	for (i = 0; i < dp->max_queues; i++) {
		struct ibduo_queue *queue = &dp->queues[i];

		__netif_tx_lock_bh(queue->txq);
		ibduo_lane_evacuate(&queue->datagram_lane, &unsent);
		ibduo_queue_flush(queue);
		__netif_tx_unlock_bh(queue->txq);
	}
	while ((skb = __skb_dequeue(&unsent)))
		ibduo_drop(dp->env.events, skb, IBDUO_TX_DROP_NO_LINK);
}

/*
 * The owner's regular round. Polling without cause makes up for a lost
 * interrupt, and lets idle connections see their grants and lapse.
 */
void ibduo_datapath_tend(struct ibduo_datapath *dp)
{
	ibduo_datapath_trim(dp);
	ibduo_ah_collect(&dp->datagram);
	ibduo_datapath_each(dp, ibduo_poller_kick);
}

bool ibduo_datapath_has_broken_cq(struct ibduo_datapath *dp)
{
	unsigned int i;

	for (i = 0; i < ibduo_datapath_pollers(dp); i++)
		if (READ_ONCE(ibduo_datapath_poller(dp, i)->broken))
			return true;
	return false;
}

/* Gives every CQ the moderation in @dp->env. */
int ibduo_datapath_moderate(struct ibduo_datapath *dp)
{
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < ibduo_datapath_pollers(dp); i++)
		err = ibduo_poller_moderate(ibduo_datapath_poller(dp, i));
	return err;
}

/* Adds one queue's counts to @totals. Datagrams arrive on the first. */
void ibduo_datapath_rx_totals(struct ibduo_datapath *dp, unsigned int queue,
			      struct ibduo_traffic_totals *totals)
{
	ibduo_traffic_fold(&dp->receivers[queue].rx.traffic, totals);
	if (!queue)
		ibduo_traffic_fold(&dp->datagram.rx.traffic, totals);
}

/* A running total of the interface's send requests. */
u32 ibduo_env_sent(const struct ibduo_env *env)
{
	const struct ibduo_datapath *dp = container_of(env, typeof(*dp), env);
	u32 i, sent = READ_ONCE(dp->datagram.reaper.posted);

	for (i = 0; i < dp->max_queues; i++)
		sent += READ_ONCE(dp->queues[i].reaper.posted);
	return sent;
}
