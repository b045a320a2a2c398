/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_DATAPATH_H
#define _IBDUO_DATAPATH_H

#include "datagram.h"
#include "peer.h"
#include "pmtu.h"
#include "receiver.h"

#define IBDUO_FLOW_SLOTS 1024

enum ibduo_dial_policy {
	IBDUO_DIAL_NEVER,
	IBDUO_DIAL_ON_DEMAND,
	IBDUO_DIAL_AT_ONCE,
};

/* Everything that a packet of one interface passes through. */
struct ibduo_datapath {
	struct ibduo_env env;
	unsigned int max_queues;
	struct ibduo_queue *queues;
	struct ibduo_receivers *receivers;

	/* Published by the owner. */
	bool sending;
	enum ibduo_dial_policy dial_policy;

	struct ibduo_peers peers;
	struct ibduo_pmtu pmtu;
	struct ibduo_silence silence;
	struct ibduo_datagram datagram;
	atomic_t next_queue;
	u32 flows[IBDUO_FLOW_SLOTS] ____cacheline_aligned_in_smp;
};

int ibduo_datapath_create(struct ibduo_datapath *dp,
			  const struct ibduo_datagram_sizes *sizes,
			  void (*run_peer)(struct ibduo_task *task));
void ibduo_datapath_destroy(struct ibduo_datapath *dp);
void ibduo_datapath_free(struct ibduo_datapath *dp);
void ibduo_datapath_open(struct ibduo_datapath *dp);
void ibduo_datapath_close(struct ibduo_datapath *dp);
void ibduo_datapath_set_sending(struct ibduo_datapath *dp, bool sending);
void ibduo_datapath_tend(struct ibduo_datapath *dp);
bool ibduo_datapath_has_broken_cq(struct ibduo_datapath *dp);
int ibduo_datapath_moderate(struct ibduo_datapath *dp);
void ibduo_datapath_rx_totals(struct ibduo_datapath *dp, unsigned int queue,
			      struct ibduo_traffic_totals *totals);

#endif /* _IBDUO_DATAPATH_H */
