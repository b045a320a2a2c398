// SPDX-License-Identifier: GPL-2.0
/*
 * Datagrams and standard connected-mode messages, which share their framing. Each
 * is delivered as it came, or is dropped once and for the right reason.
 */

#include "rig/rig.h"

static bool is_dropped_as(enum ibduo_event reason)
{
	return !outcome.delivered && rig_drops() == 1 && outcome.events.count[reason];
}

static void judge(const struct message *message)
{
	u32 len = message->len - IBDUO_ENCAP_LEN;

	if (outcome.overflowed) {
		CHECK(is_dropped_as(IBDUO_RX_DROP_RECV_ERROR));
	} else if (message->events & RIG_WRITE || message->len <= IBDUO_ENCAP_LEN ||
		   len > IBDUO_CONNECTED_MTU) {
		CHECK(is_dropped_as(IBDUO_RX_DROP_MALFORMED));
	} else if (message->events & RIG_NO_SKB) {
		CHECK(is_dropped_as(IBDUO_RX_DROP_NO_MEMORY));
	} else {
		rig_check_delivery(message->bytes, message->bytes + IBDUO_ENCAP_LEN, len);
		CHECK(!rig_drops() && !outcome.skb.partial && !outcome.skb.shinfo.gso_size);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct input input = { data, size };
	struct ibduo_receiver *receiver;

	rig_start(&input);
	receiver = rig_connect(IBDUO_CONNECTED);
	while (input.size) {
		const struct message *message = rig_take_message(&input);

		if (receiver->endpoint.fault || message->events & RIG_RECONNECT) {
			rig_disconnect(receiver);
			receiver = rig_connect(IBDUO_CONNECTED);
		}
		rig_send(receiver, message);
		judge(message);
		CHECK(!!receiver->endpoint.fault ==
		      (outcome.overflowed || message->events & RIG_WRITE));
	}
	rig_disconnect(receiver);
	rig_stop();
	return 0;
}

size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t most, unsigned int seed)
{
	return rig_mutate(data, size, most, seed, false);
}
