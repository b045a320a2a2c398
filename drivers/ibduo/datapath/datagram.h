/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_DATAGRAM_H
#define _IBDUO_DATAGRAM_H

#include "pool.h"
#include "queue.h"
#include "rx.h"

struct ibduo_ah {
	struct ib_ah *handle;
	/* On RoCE. Not every provider can be asked for it. */
	u8 mac[ETH_ALEN];
	/* Under the ring's producer lock. */
	u32 last_send;
	struct list_head retired;
};

struct ibduo_datagram_sizes {
	u32 tx;
	u32 rx;
	u32 rx_idle;
	/* The longest datagram that the port could ever deliver. */
	u32 port_mtu;
};

/* The UD QP. Its number is in the link address, so it outlives down and up. */
struct ibduo_datagram {
	struct ibduo_env *env;
	struct ibduo_queue *queues;
	struct ibduo_datagram_sizes sizes;
	struct ibduo_endpoint endpoint;
	u32 qpn;
	bool adapter_csum;
	bool adapter_lso;
	/* The adapter may hold buffers. */
	bool live;
	enum rdma_network_type network;
	struct list_head retired_ahs;

	spinlock_t producer_lock;	/* all queues post to the one ring */
	struct ibduo_ring ring;
	struct ibduo_reaper reaper;
	struct ibduo_tx_totals totals[IBDUO_MAX_QUEUES];
	/* Queues with completions to report. The send NAPI's. */
	unsigned long completed;

	struct ibduo_rx rx;
	struct ibduo_pool pool;
};

void ibduo_datagram_init(struct ibduo_datagram *datagram, struct ibduo_env *env,
			 struct ibduo_queue *queues);
int ibduo_datagram_create(struct ibduo_datagram *datagram,
			  const struct ibduo_datagram_sizes *sizes);
void ibduo_datagram_destroy(struct ibduo_datagram *datagram);
int ibduo_datagram_start(struct ibduo_datagram *datagram);
int ibduo_datagram_halt(struct ibduo_datagram *datagram);
bool ibduo_datagram_is_lost(const struct ibduo_datagram *datagram);
int ibduo_datagram_repair(struct ibduo_datagram *datagram);
int ibduo_datagram_set_qkey(struct ibduo_datagram *datagram, u32 qkey);

struct ibduo_ah *ibduo_ah_create(struct ibduo_datagram *datagram,
				 struct rdma_ah_attr *attr);
void ibduo_ah_retire(struct ibduo_datagram *datagram, struct ibduo_ah *ah);
void ibduo_ah_collect(struct ibduo_datagram *datagram);

#endif /* _IBDUO_DATAGRAM_H */
