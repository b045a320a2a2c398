/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_LANE_H
#define _IBDUO_LANE_H

#include "ring.h"

/* Keeps dead connections from using up the CQ that they share. */
#define IBDUO_PARKED_SLOTS	16
/* A parked lane resumes when this few are left. */
#define IBDUO_PARKED_REFILL	2

struct ibduo_queue;

/*
 * The way from one transmit queue into one ring. Every packet passes through
 * the backlog, and stays there only while the ring or the window is full.
 * The queue's transmit lock guards all of it, except where noted.
 */
struct ibduo_lane {
	struct ibduo_queue *queue;
	struct ibduo_ring *ring;
	/* Only for a ring that several queues share. */
	spinlock_t *producer_lock;
	enum ibduo_transport transport;

	/* What the far end of a connection takes. */
	u32 mtu;
	u32 message_size;
	u32 max_packet;
	/* These two come from grants, so the completion path writes them. */
	u32 credit_limit;
	u8 features;

	/* The adapter segments and sums. mlx5 sums only on a QP made for LSO. */
	bool adapter_offloads;

	struct sk_buff_head backlog;
	u32 backlog_bytes;
	/* On the queue's ready or blocked list while there is a backlog. */
	struct list_head pending;
	/* On the queue's active list while anything is under way. */
	struct list_head active;
	/* Slots used, against which the completed totals are held. */
	u32 slots;

	bool parked;
	unsigned long last_late;
	unsigned long last_progress;
	u32 last_tail;
};

void ibduo_lane_init(struct ibduo_lane *lane, struct ibduo_queue *queue,
		     struct ibduo_ring *ring, enum ibduo_transport transport);
void ibduo_lane_enqueue(struct ibduo_lane *lane, struct sk_buff *skb);
void ibduo_lane_unlink(struct ibduo_lane *lane, struct sk_buff *skb);
void ibduo_lane_push(struct ibduo_lane *lane);
void ibduo_lane_tick(struct ibduo_lane *lane);
void ibduo_lane_evacuate(struct ibduo_lane *lane, struct sk_buff_head *list);
bool ibduo_lane_is_idle(const struct ibduo_lane *lane);
bool ibduo_lane_is_congested(const struct ibduo_lane *lane);
int ibduo_lane_credit(const struct ibduo_lane *lane);

#endif /* _IBDUO_LANE_H */
