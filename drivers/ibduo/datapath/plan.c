// SPDX-License-Identifier: GPL-2.0
/*
 * Fits a packet to the lane that it will take. The interface advertises every
 * offload, so whatever this lane's adapter or peer cannot do is done here.
 */

#include "frame.h"
#include "lane.h"
#include "queue.h"

static u8 ibduo_plan_gso_type(const struct sk_buff *skb)
{
	switch (skb_shinfo(skb)->gso_type &
		~(SKB_GSO_DODGY | SKB_GSO_TCP_ECN)) {
	case SKB_GSO_TCPV4:
		return IBDUO_GSO_TCPV4;
	case SKB_GSO_TCPV6:
		return IBDUO_GSO_TCPV6;
	case SKB_GSO_UDP_L4:
		return IBDUO_GSO_UDP;
	default:
		return IBDUO_GSO_NONE;
	}
}

/* Returns false if only the core understands the packet's offload state. */
static bool ibduo_plan_describe(struct sk_buff *skb, struct ibduo_plan *plan)
{
	struct ibduo_express_header *state = &plan->state;
	const void *packet = skb->data + IBDUO_HARD_LEN;

	*state = (struct ibduo_express_header) {
		.protocol = ibduo_hard_header(skb)->encap.protocol,
		.length = htonl(skb->len - IBDUO_HARD_LEN),
	};
	if (skb->ip_summed != CHECKSUM_PARTIAL)
		return !skb_is_gso(skb);

	state->flags = IBDUO_EXPRESS_CSUM;
	state->csum_start = htons(skb_checksum_start_offset(skb) -
				  IBDUO_HARD_LEN);
	state->csum_offset = htons(skb->csum_offset);
	if (skb_is_gso(skb)) {
		state->gso_type = ibduo_plan_gso_type(skb);
		state->gso_size = htons(skb_shinfo(skb)->gso_size);
		if (!state->gso_type)
			return false;
		if (skb_shinfo(skb)->gso_type & SKB_GSO_TCP_ECN)
			state->flags |= IBDUO_EXPRESS_ECN;
	}
	plan->headers = ibduo_parse(packet, skb_headlen(skb) - IBDUO_HARD_LEN,
				    state->protocol);
	return ibduo_offload_valid(state, packet, plan->headers);
}

/* A message ends when it is full, or when the QP has no SGE left. */
static u32 ibduo_plan_messages(const struct ibduo_lane *lane,
			       const struct sk_buff *skb)
{
	u32 len = skb->len - IBDUO_HARD_LEN + IBDUO_EXPRESS_LEN;
	u32 pieces = skb_shinfo(skb)->nr_frags + 2;
	u32 messages = 1;

	if (len > lane->message_size)
		messages = DIV_ROUND_UP(len, lane->message_size);
	if (pieces > lane->ring->max_sge)
		messages += pieces / lane->ring->max_sge;
	return messages;
}

static bool ibduo_plan_express(const struct ibduo_lane *lane,
			       struct sk_buff *skb, struct ibduo_plan *plan)
{
	plan->requests = ibduo_plan_messages(lane, skb);
	return !(ibduo_offload_features(&plan->state) &
		 ~READ_ONCE(lane->features)) &&
	       ntohl(plan->state.length) <= lane->max_packet &&
	       plan->requests <= IBDUO_EXPRESS_MAX_MESSAGES;
}

/* Does a cell with any one segment's payload fit the QP's SGEs? */
static bool ibduo_plan_segments_fit(const struct sk_buff *skb, u32 max_sge)
{
	const struct skb_shared_info *shinfo = skb_shinfo(skb);
	int i;

	if (shinfo->nr_frags + 2 <= max_sge)
		return true;
	/* A segment spans two pieces at most if none is shorter than it. */
	for (i = 0; i < shinfo->nr_frags - 1; i++)
		if (skb_frag_size(&shinfo->frags[i]) < shinfo->gso_size)
			return false;
	return max_sge >= 3;
}

static bool ibduo_plan_standard(const struct ibduo_lane *lane,
				struct sk_buff *skb, struct ibduo_plan *plan)
{
	const struct ibduo_express_header *state = &plan->state;
	bool one_request = skb_shinfo(skb)->nr_frags < lane->ring->max_sge;
	u32 length = ntohl(state->length);

	plan->requests = 1;
	if (!(state->flags & IBDUO_EXPRESS_CSUM))
		return one_request;

	/* Verbs promise the datagram offloads for IPv4 alone. */
	plan->adapter_csum = lane->adapter_offloads &&
			     state->protocol == htons(ETH_P_IP);
	if (!state->gso_type)
		return one_request && plan->adapter_csum;

	if (lane->adapter_offloads && one_request && length <= U16_MAX &&
	    state->gso_type == IBDUO_GSO_TCPV4 &&
	    !(state->flags & IBDUO_EXPRESS_ECN)) {
		plan->method = IBDUO_SEND_LSO;
		return true;
	}

	plan->method = IBDUO_SEND_SEGMENTS;
	plan->requests = DIV_ROUND_UP(length - plan->headers.payload,
				      ntohs(state->gso_size));
	/* A shared page could change between our checksum and the DMA. */
	return (plan->adapter_csum || !skb_has_shared_frag(skb)) &&
	       plan->requests <= ibduo_ring_limit(lane->ring) / 2 &&
	       ibduo_plan_segments_fit(skb, lane->ring->max_sge);
}

/* Returns true if @lane can send @skb as it is now. */
static bool ibduo_plan_make(const struct ibduo_lane *lane,
			    struct ibduo_peer *peer, struct sk_buff *skb)
{
	struct ibduo_plan *plan = ibduo_plan(skb);

	plan->peer = peer;
	plan->method = IBDUO_SEND_WHOLE;
	plan->adapter_csum = false;
	if (!ibduo_plan_describe(skb, plan))
		return false;
	if (lane->transport == IBDUO_EXPRESS)
		return ibduo_plan_express(lane, skb, plan);
	return ibduo_plan_standard(lane, skb, plan);
}

/* Simplifies a packet that is not GSO, step by step, until it can be sent. */
static void ibduo_plan_single(struct ibduo_lane *lane, struct ibduo_peer *peer,
			      struct sk_buff *skb)
{
	bool we_sum = lane->transport != IBDUO_EXPRESS && !lane->adapter_offloads;

	while ((we_sum && skb->ip_summed == CHECKSUM_PARTIAL) ||
	       !ibduo_plan_make(lane, peer, skb)) {
		int err = -EINVAL;

		if (skb->ip_summed == CHECKSUM_PARTIAL)
			err = skb_checksum_help(skb);
		else if (skb_is_nonlinear(skb))
			err = __skb_linearize(skb);
		if (err) {
			ibduo_drop(lane->queue->env->events, skb,
				   err == -ENOMEM ? IBDUO_TX_DROP_NO_MEMORY :
						    IBDUO_TX_DROP_MALFORMED);
			return;
		}
	}
	ibduo_lane_enqueue(lane, skb);
}

/* Takes over @skb, whose segments fit the lane's MTU. */
void ibduo_frame_submit(struct ibduo_lane *lane, struct ibduo_peer *peer,
			struct sk_buff *skb)
{
	struct ibduo_events __percpu *events = lane->queue->env->events;
	struct sk_buff *segments, *next;

	if (!skb_is_gso(skb)) {
		ibduo_plan_single(lane, peer, skb);
		return;
	}
	if (likely(ibduo_plan_make(lane, peer, skb))) {
		ibduo_lane_enqueue(lane, skb);
		return;
	}

	ibduo_count(events, IBDUO_TX_GSO_CORE);
	segments = skb_gso_segment(skb, NETIF_F_SG | NETIF_F_HW_CSUM);
	if (IS_ERR_OR_NULL(segments)) {
		ibduo_drop(events, skb, PTR_ERR(segments) == -ENOMEM ?
			   IBDUO_TX_DROP_NO_MEMORY : IBDUO_TX_DROP_MALFORMED);
		return;
	}
	consume_skb(skb);
	skb_list_walk_safe(segments, skb, next) {
		skb_mark_not_on_list(skb);
		ibduo_plan_single(lane, peer, skb);
	}
}
