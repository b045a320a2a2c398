/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_RECEIVER_H
#define _IBDUO_RECEIVER_H

#include "endpoint.h"
#include "pool.h"
#include "rx.h"

/* The receive half of a queue. Its CQ and pools exist while connections do. */
struct ibduo_receivers {
	struct ibduo_rx rx;
	/* Standard senders know no window, so they must not eat express's. */
	struct ibduo_pool *connected_srq;
	struct ibduo_pool *express_srq;
	unsigned int count;
	/* Receivers whose window is above the base size. The NAPI's. */
	struct list_head holders;
	unsigned long next_lapse;
	/* Receivers that are in the middle of a packet, oldest first. */
	struct list_head unfinished;
	u32 unfinished_bytes;
};

/* The data path of a connection that we accepted. It belongs to the NAPI. */
struct ibduo_receiver {
	struct ibduo_endpoint endpoint;
	struct ibduo_receivers *receivers;
	struct ibduo_pool *pool;
	enum ibduo_transport transport;
	/* Where to note the time of each message. */
	u32 *heard;

	/* The express packet that is being joined, or skipped if it has no skb. */
	struct ibduo_packet packet;
	struct ibduo_sequence sequence;
	struct list_head unfinished;
	u32 unfinished_bytes;

	u32 received;
	u32 limit;
	u32 window;
	unsigned long last_grant;
	struct list_head holder;
	bool grant_owed;
};

void ibduo_receivers_init(struct ibduo_receivers *receivers,
			  struct ibduo_env *env, unsigned int queue);
void ibduo_receivers_trim(struct ibduo_receivers *receivers);

struct ibduo_receiver *ibduo_receiver_create(struct ibduo_receivers *receivers,
					     enum ibduo_transport transport,
					     struct ibduo_task *task);
void ibduo_receiver_start(struct ibduo_receiver *receiver, u32 *heard);
void ibduo_receiver_announce(struct ibduo_receiver *receiver);
void ibduo_receiver_stop(struct ibduo_receiver *receiver);
bool ibduo_receiver_holds_buffers(const struct ibduo_receiver *receiver);
void ibduo_receiver_destroy(struct ibduo_receiver *receiver, bool drained);

#endif /* _IBDUO_RECEIVER_H */
