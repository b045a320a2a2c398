/* SPDX-License-Identifier: GPL-2.0 */
/* One receive queue of the real driver, between a model adapter and a model stack. */
#ifndef _RIG_H
#define _RIG_H

#include "datapath/receiver.h"
#include "input.h"

#define RIG_MAX_MESSAGE 0x20000

/* What may happen before a message. */
enum {
	RIG_OTHER_CONNECTION = BIT(0),
	RIG_HOLD_GRANTS = BIT(1),
	RIG_TIME_PASSES = BIT(2),
	RIG_NO_LARGE_PAGES = BIT(3),
	RIG_NO_SKB = BIT(4),
	RIG_NO_PAGE = BIT(5),
	RIG_RECONNECT = BIT(6),
	/* An RDMA write with immediate data, which fills no buffer. */
	RIG_WRITE = BIT(7),
};

struct message {
	u8 events;
	u32 len;
	u8 bytes[RIG_MAX_MESSAGE];
};

/* What one message led to. */
struct outcome {
	struct ibduo_events events;
	/* The buffer was too short, so the adapter reported an error. */
	bool overflowed;
	/* The skb, if one was delivered: its fields, and a flat copy of its bytes. */
	bool delivered;
	struct sk_buff skb;
	u32 head_len, csum_start;
	u8 *bytes;
};

extern struct outcome outcome;

/* rig.c */
void rig_start(struct input *input);
void rig_stop(void);
struct ibduo_receiver *rig_connect(enum ibduo_transport transport);
void rig_disconnect(struct ibduo_receiver *receiver);
void rig_poll(void);
const struct message *rig_take_message(struct input *input);
void rig_send(struct ibduo_receiver *receiver, const struct message *message);
u32 rig_drops(void);
void rig_check_delivery(const u8 *protocol, const u8 *packet, u32 len);

/* seeds.c */
size_t rig_mutate(u8 *data, size_t size, size_t most, unsigned int seed, bool express);

/* stack.c */
extern u8 stack_shortages;
void stack_check_empty(void);

/* adapter.c */
bool adapter_receive(struct ib_qp *qp, const struct message *message);
void adapter_complete_sends(struct ib_qp *qp);

#endif
