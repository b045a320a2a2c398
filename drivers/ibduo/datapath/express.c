// SPDX-License-Identifier: GPL-2.0
/* The express receiver: joins messages into packets, and grants windows. */

#include <linux/bitfield.h>

#include "express.h"

/* A window grows if half of it is used within this time. */
#define IBDUO_WINDOW_BUSY	(HZ / 25)
/* It lapses to the base size if that takes longer than this. */
#define IBDUO_WINDOW_IDLE	(HZ / 2)
/* The memory that one queue's unfinished packets may hold. */
#define IBDUO_UNFINISHED_BYTES	SZ_32M

static struct ibduo_env *ibduo_express_env(struct ibduo_receiver *receiver)
{
	return receiver->endpoint.poller->env;
}

/* @state has passed ibduo_offload_valid(). */
static void ibduo_express_apply(const struct ibduo_express_header *state,
				struct ibduo_packet *packet)
{
	static const unsigned int gso_types[] = {
		[IBDUO_GSO_TCPV4] = SKB_GSO_TCPV4,
		[IBDUO_GSO_TCPV6] = SKB_GSO_TCPV6,
		[IBDUO_GSO_UDP] = SKB_GSO_UDP_L4,
	};
	struct skb_shared_info *shinfo = skb_shinfo(packet->skb);

	if (!(state->flags & IBDUO_EXPRESS_CSUM))
		return;
	skb_partial_csum_set(packet->skb, ntohs(state->csum_start),
			     ntohs(state->csum_offset));
	if (!state->gso_type)
		return;

	shinfo->gso_type = gso_types[state->gso_type] | SKB_GSO_DODGY;
	if (state->flags & IBDUO_EXPRESS_ECN)
		shinfo->gso_type |= SKB_GSO_TCP_ECN;
	shinfo->gso_size = ntohs(state->gso_size);
	shinfo->gso_segs = DIV_ROUND_UP(ntohl(state->length) -
					packet->headers.payload,
					shinfo->gso_size);
}

static bool ibduo_express_first(struct ibduo_receiver *receiver,
				struct ibduo_buffer *buffer, u32 len)
{
	struct ibduo_packet *packet = &receiver->packet;
	struct ibduo_rx *rx = &receiver->receivers->rx;
	const struct ibduo_express_header *state;

	state = ibduo_buffer_open(buffer, &rx->pages, len);
	if (!ibduo_sequence_first(&receiver->sequence, state, len))
		return false;

	packet->headers = ibduo_parse(state + 1,
				      buffer->opened - IBDUO_EXPRESS_LEN,
				      state->protocol);
	if (!ibduo_offload_valid(state, state + 1, packet->headers))
		ibduo_drop(rx->poller.env->events, NULL,
			   IBDUO_RX_DROP_BAD_OFFLOAD);
	else if (ibduo_rx_start(rx, packet, buffer, IBDUO_EXPRESS_LEN, len,
				state->protocol))
		ibduo_express_apply(state, packet);
	return true;
}

static bool ibduo_express_further(struct ibduo_receiver *receiver,
				  struct ibduo_buffer *buffer, u32 len)
{
	if (!ibduo_sequence_further(&receiver->sequence, len))
		return false;

	if (receiver->packet.skb)
		ibduo_rx_append(&receiver->receivers->rx, &receiver->packet,
				buffer, len);
	return true;
}

/* Brings the queue's sum up to date with this receiver's packet. */
static void ibduo_express_account(struct ibduo_receiver *receiver)
{
	struct ibduo_receivers *receivers = receiver->receivers;
	const struct sk_buff *skb = receiver->packet.skb;
	u32 bytes = skb ? skb->truesize : 0;

	if (likely(bytes == receiver->unfinished_bytes))
		return;

	if (!bytes)
		list_del(&receiver->unfinished);
	else if (!receiver->unfinished_bytes)
		list_add_tail(&receiver->unfinished, &receivers->unfinished);
	receivers->unfinished_bytes += bytes - receiver->unfinished_bytes;
	receiver->unfinished_bytes = bytes;
}

static void ibduo_express_drop(struct ibduo_receiver *receiver,
			       enum ibduo_event why)
{
	ibduo_drop(ibduo_express_env(receiver)->events, receiver->packet.skb,
		   why);
	receiver->packet.skb = NULL;
	ibduo_express_account(receiver);
}

/* The oldest packet goes first, so that one who never finishes is the loser. */
static void ibduo_express_shed(struct ibduo_receivers *receivers)
{
	while (unlikely(receivers->unfinished_bytes > IBDUO_UNFINISHED_BYTES))
		ibduo_express_drop(list_first_entry(&receivers->unfinished,
						    struct ibduo_receiver,
						    unfinished),
				   IBDUO_RX_DROP_INCOMPLETE);
}

void ibduo_express_receive(struct ibduo_receiver *receiver,
			   struct ibduo_buffer *buffer, u32 len)
{
	bool in_step;

	receiver->received++;
	if (unlikely(READ_ONCE(receiver->endpoint.fault) ==
		     IBDUO_FAULT_PROTOCOL || len > buffer->capacity))
		in_step = false;
	else if (receiver->sequence.bytes_left)
		in_step = ibduo_express_further(receiver, buffer, len);
	else
		in_step = ibduo_express_first(receiver, buffer, len);

	if (unlikely(!in_step)) {
		ibduo_express_drop(receiver, IBDUO_RX_DROP_MALFORMED);
		ibduo_endpoint_fail(&receiver->endpoint, IBDUO_FAULT_PROTOCOL);
	} else if (!receiver->sequence.bytes_left && receiver->packet.skb) {
		ibduo_rx_deliver(&receiver->receivers->rx, &receiver->packet,
				 IBDUO_EXPRESS);
	}

	ibduo_express_account(receiver);
	ibduo_express_shed(receiver->receivers);
}

/* Base windows share a bounded stock, with one to spare for overdrafts. */
void ibduo_express_set_target(struct ibduo_pool *pool)
{
	u32 base = (READ_ONCE(pool->users) + 1) * IBDUO_EXPRESS_BASE_WINDOW;

	pool->target = min(base, pool->size - pool->reserve.size) +
		       pool->reserve.used;
}

static void ibduo_express_resize(struct ibduo_receiver *receiver, u32 window)
{
	ibduo_reserve_move(&receiver->pool->reserve, receiver->window, window);
	ibduo_express_set_target(receiver->pool);
	WRITE_ONCE(receiver->window, window);
	if (window == IBDUO_EXPRESS_BASE_WINDOW)
		list_del_init(&receiver->holder);
	else if (list_empty(&receiver->holder))
		list_add_tail(&receiver->holder, &receiver->receivers->holders);
}

static void ibduo_express_post_grant(struct ibduo_receiver *receiver)
{
	struct ibduo_endpoint *endpoint = &receiver->endpoint;
	struct ibduo_env *env = ibduo_express_env(receiver);
	struct ib_send_wr request = {
		.wr_id = IBDUO_WR_GRANT,
		.opcode = IB_WR_SEND_WITH_IMM,
		.send_flags = IB_SEND_SIGNALED,
	};
	u32 limit = receiver->received + receiver->window;
	u32 grant = (limit & IBDUO_GRANT_LIMIT) |
		    FIELD_PREP(IBDUO_GRANT_FEATURES,
			       READ_ONCE(env->express_features));

	request.ex.imm_data = cpu_to_be32(grant);
	if (unlikely(ib_post_send(endpoint->qp, &request, NULL))) {
		ibduo_endpoint_fail(endpoint, IBDUO_FAULT_LOCAL);
		return;
	}
	WRITE_ONCE(endpoint->control, endpoint->control + 1);
	receiver->limit = limit;
	receiver->grant_owed = false;
	ibduo_count(env->events, IBDUO_RX_GRANTS);
}

/*
 * Sends a grant if one is due. The base window is granted whatever the state
 * of the pool, so a sender never waits for another to give something up.
 */
void ibduo_express_settle(struct ibduo_receiver *receiver)
{
	int credit = ibduo_credit(receiver->limit, receiver->received);
	bool due = ibduo_grant_is_due(credit, receiver->window);
	struct ibduo_pool *pool = receiver->pool;

	if (likely(!due && !receiver->grant_owed) ||
	    READ_ONCE(receiver->endpoint.fault) ||
	    receiver->endpoint.control >= IBDUO_GRANT_DEPTH)
		return;

	if (due) {
		bool busy = time_before(jiffies, receiver->last_grant +
						 IBDUO_WINDOW_BUSY);

		receiver->last_grant = jiffies;
		ibduo_express_resize(receiver,
				     ibduo_window_next(&pool->reserve,
						       receiver->window, credit,
						       busy));
	}
	if (unlikely(!ibduo_pool_refill(pool)))
		ibduo_express_resize(receiver, IBDUO_EXPRESS_BASE_WINDOW);
	ibduo_express_post_grant(receiver);
}

/* Takes back what idle senders have reserved. */
void ibduo_express_lapse(struct ibduo_receivers *receivers)
{
	struct ibduo_receiver *receiver, *next;

	receivers->next_lapse = jiffies + IBDUO_WINDOW_IDLE / 2;
	list_for_each_entry_safe(receiver, next, &receivers->holders, holder) {
		if (time_before(jiffies, receiver->last_grant +
					 IBDUO_WINDOW_IDLE) ||
		    READ_ONCE(receiver->endpoint.fault))
			continue;
		ibduo_express_resize(receiver, IBDUO_EXPRESS_BASE_WINDOW);
		receiver->grant_owed = true;
		ibduo_express_settle(receiver);
	}
}

void ibduo_express_init(struct ibduo_receiver *receiver)
{
	receiver->window = IBDUO_EXPRESS_BASE_WINDOW;
	receiver->limit = IBDUO_EXPRESS_BASE_WINDOW;
	receiver->last_grant = jiffies;
	INIT_LIST_HEAD(&receiver->holder);
}

void ibduo_express_exit(struct ibduo_receiver *receiver)
{
	if (receiver->packet.skb)
		ibduo_express_drop(receiver, IBDUO_RX_DROP_INCOMPLETE);
	ibduo_express_resize(receiver, IBDUO_EXPRESS_BASE_WINDOW);
}
