// SPDX-License-Identifier: GPL-2.0
/* Turns a planned packet into send requests. */

#include "datagram.h"
#include "frame.h"
#include "peer.h"
#include "queue.h"
#include "segment.h"

static void ibduo_frame_address(const struct ibduo_lane *lane,
				const struct ibduo_plan *plan,
				struct ib_ud_wr *request)
{
	struct ibduo_ah *ah = plan->peer->ah;

	ah->last_send = request->wr.wr_id;
	request->ah = ah->handle;
	request->remote_qpn = ibduo_addr_qpn(&plan->peer->addr);
	request->remote_qkey = READ_ONCE(lane->ring->env->qkey);
	request->pkey_index = 0;
	if (plan->adapter_csum)
		request->wr.send_flags |= IB_SEND_IP_CSUM;
}

static struct ib_ud_wr *ibduo_frame_request(struct ibduo_lane *lane,
					    const struct ibduo_plan *plan,
					    u32 cell_len,
					    struct ibduo_cursor *cursor,
					    u32 len)
{
	struct ib_ud_wr *request;

	request = ibduo_ring_stage(lane->ring, cell_len, cursor, len);
	if (lane->transport == IBDUO_DATAGRAM)
		ibduo_frame_address(lane, plan, request);
	return request;
}

/* Returns the length of the packet's first part, which goes into the cell. */
static u32 ibduo_frame_copy_len(const struct ibduo_ring *ring,
				const struct sk_buff *skb, u32 start, u32 room)
{
	u32 head = skb_headlen(skb) - start;
	u32 len = skb->len - start;

	if (len <= min(room, READ_ONCE(ring->env->tx_copybreak)))
		return len;
	/* Copying headers is cheaper than mapping them. */
	return head < len && head <= room ? head : 0;
}

/* Returns the number of frames sent, like the two functions below. */
static int ibduo_frame_whole(struct ibduo_lane *lane, struct sk_buff *skb)
{
	const struct ibduo_plan *plan = ibduo_plan(skb);
	bool express = lane->transport == IBDUO_EXPRESS;
	u32 start = express ? IBDUO_HARD_LEN : sizeof(struct ibduo_addr);
	u32 size = express ? lane->message_size : U32_MAX;
	u32 cell_len = express ? IBDUO_EXPRESS_LEN : 0;
	struct ibduo_ring *ring = lane->ring;
	void *cell = ibduo_ring_cell(ring);
	struct ibduo_cursor cursor = {};
	u32 copy;

	copy = ibduo_frame_copy_len(ring, skb, start,
				    IBDUO_CELL_SIZE - cell_len);
	if (start + copy < skb->len &&
	    ibduo_ring_map(ring, skb, start + copy, &cursor))
		return -ENOMEM;

	if (express)
		*(struct ibduo_express_header *)cell = plan->state;
	if (start + copy <= skb_headlen(skb))
		memcpy(cell + cell_len, skb->data + start, copy);
	else
		skb_copy_bits(skb, start, cell + cell_len, copy);
	cell_len += copy;

	do {
		ibduo_frame_request(lane, plan, cell_len, &cursor,
				    min(cursor.left, size - cell_len));
		cell_len = 0;
	} while (cursor.left);

	if (plan->state.gso_type)
		ibduo_count(ring->env->events, IBDUO_TX_GSO_WHOLE);
	return 1;
}

/* Fills the next cell with the frame's headers, and returns their length. */
static u32 ibduo_frame_copy_headers(struct ibduo_ring *ring,
				    const struct sk_buff *skb)
{
	u32 len = IBDUO_ENCAP_LEN + ibduo_plan(skb)->headers.payload;

	memcpy(ibduo_ring_cell(ring), &ibduo_hard_header(skb)->encap, len);
	return len;
}

static int ibduo_frame_segments(struct ibduo_lane *lane, struct sk_buff *skb)
{
	const struct ibduo_plan *plan = ibduo_plan(skb);
	struct ibduo_ring *ring = lane->ring;
	struct ibduo_cursor cursor;
	int index;

	if (ibduo_ring_map(ring, skb, IBDUO_HARD_LEN + plan->headers.payload,
			   &cursor))
		return -ENOMEM;

	for (index = 0; cursor.left; index++) {
		u32 len = min_t(u32, cursor.left, skb_shinfo(skb)->gso_size);
		u32 cell_len = ibduo_frame_copy_headers(ring, skb);

		ibduo_segment_fix(ibduo_ring_cell(ring) + IBDUO_ENCAP_LEN, skb,
				  index, len);
		ibduo_frame_request(lane, plan, cell_len, &cursor, len);
	}
	ibduo_count(ring->env->events, IBDUO_TX_GSO_DRIVER);
	return index;
}

static int ibduo_frame_lso(struct ibduo_lane *lane, struct sk_buff *skb)
{
	const struct ibduo_plan *plan = ibduo_plan(skb);
	struct ibduo_ring *ring = lane->ring;
	void *cell = ibduo_ring_cell(ring);
	struct ibduo_cursor cursor;
	struct ib_ud_wr *request;
	u32 payload, header_len;

	if (ibduo_ring_map(ring, skb, IBDUO_HARD_LEN + plan->headers.payload,
			   &cursor))
		return -ENOMEM;

	payload = cursor.left;
	header_len = ibduo_frame_copy_headers(ring, skb);
	request = ibduo_frame_request(lane, plan, 0, &cursor, payload);
	request->wr.opcode = IB_WR_LSO;
	request->header = cell;
	request->hlen = header_len;
	request->mss = skb_shinfo(skb)->gso_size;
	ibduo_count(ring->env->events, IBDUO_TX_GSO_ADAPTER);
	return DIV_ROUND_UP(payload, request->mss);
}

/* Takes over @skb. The caller is the ring's producer, and has checked room. */
void ibduo_frame_stage(struct ibduo_lane *lane, struct sk_buff *skb)
{
	const struct ibduo_plan *plan = ibduo_plan(skb);
	u32 bytes = skb->len - sizeof(struct ibduo_addr);
	struct ibduo_ring *ring = lane->ring;
	int frames;

	if (lane->transport == IBDUO_DATAGRAM && unlikely(!plan->peer->ah)) {
		ibduo_drop(ring->env->events, skb, IBDUO_TX_DROP_NO_PATH);
		return;
	}

	if (plan->method == IBDUO_SEND_WHOLE)
		frames = ibduo_frame_whole(lane, skb);
	else if (plan->method == IBDUO_SEND_SEGMENTS)
		frames = ibduo_frame_segments(lane, skb);
	else
		frames = ibduo_frame_lso(lane, skb);
	if (unlikely(frames < 0)) {
		ibduo_drop(ring->env->events, skb, IBDUO_TX_DROP_DMA);
		return;
	}

	if (frames > 1)
		bytes += (frames - 1) *
			 (IBDUO_ENCAP_LEN + plan->headers.payload);
	ibduo_traffic_add(&lane->queue->traffic, lane->transport, frames,
			  bytes);
	if (plan->adapter_csum)
		ibduo_count(ring->env->events, IBDUO_TX_CSUM_ADAPTER);
	skb_tx_timestamp(skb);

	ibduo_ring_commit(ring, skb, bytes, !lane->parked);
}
