// SPDX-License-Identifier: GPL-2.0
/*
 * An input is two bytes of settings, and then messages. Each has a byte of events,
 * three of length, and one that counts the leading bytes which follow. The rest
 * of the message is filler, so that a short input can make long messages.
 */

#include "rig.h"

#define FEATURES	0x3f
#define BUDGET		64

unsigned long jiffies;
struct outcome outcome;

static struct net_device netdev = { .real_num_rx_queues = 1 };
static struct ibduo_receivers receivers;
static struct ib_device device;
static struct ib_pd pd;
static struct ibduo_env env = {
	.dev = &netdev,
	.ibdev = &device,
	.pd = &pd,
	.events = &outcome.events,
	.rx_ring = 32,
	.express_features = FEATURES,
};

static u8 filler[RIG_MAX_MESSAGE + 256];
static u8 messages_taken;

void rig_start(struct input *input)
{
	static const u32 copybreaks[] = { 256, 0, 64, IBDUO_MAX_RX_COPYBREAK };
	u32 settings = take(input, 1);
	/* One makes the buffers those of a datagram QP. */
	int sges = 30 - take(input, 1) % 30;

	env.rx_copybreak = copybreaks[settings & 3];
	netdev.features = settings & 4 ? 0 : NETIF_F_RXHASH;
	env.rx_moderation.adaptive = settings & 8;
	device.attrs = (struct ib_device_attr){
		.max_srq = !(settings & 16), .max_srq_wr = 32, .max_srq_sge = sges,
		.max_qp_wr = 16, .max_recv_sge = sges, .max_cqe = 4096,
	};

	for (size_t i = *filler ? sizeof(filler) : 0; i < sizeof(filler); i++)
		filler[i] = 1 + i % 251;
	jiffies = -HZ;
	messages_taken = 0;
	memset(&receivers, 0, sizeof(receivers));
	ibduo_receivers_init(&receivers, &env, 0);
}

void rig_stop(void)
{
	ibduo_receivers_trim(&receivers);
	CHECK(!receivers.rx.poller.cq);
	stack_check_empty();
}

struct ibduo_receiver *rig_connect(enum ibduo_transport transport)
{
	struct ibduo_receiver *receiver = ibduo_receiver_create(&receivers, transport, NULL);
	static u32 heard;

	CHECK(!IS_ERR(receiver));
	ibduo_receiver_start(receiver, &heard);
	return receiver;
}

/* What it drops is the next outcome. */
void rig_disconnect(struct ibduo_receiver *receiver)
{
	outcome = (struct outcome){};
	ibduo_receiver_stop(receiver);
	ibduo_receiver_destroy(receiver, true);
}

void rig_poll(void)
{
	receivers.rx.poller.napi.poll(&receivers.rx.poller.napi, BUDGET);
}

const struct message *rig_take_message(struct input *input)
{
	static struct message message;
	u32 given;

	message.events = take(input, 1);
	message.len = take(input, 3) % RIG_MAX_MESSAGE;
	given = take(input, 1);
	given = min_t(u32, given, input->size);

	memcpy(message.bytes, filler + messages_taken++, message.len);
	memcpy(message.bytes, input->data, given);
	input->data += given;
	input->size -= given;
	return &message;
}

void rig_send(struct ibduo_receiver *receiver, const struct message *message)
{
	struct ib_qp *qp = receiver->endpoint.qp;

	outcome = (struct outcome){};
	if (message->events & RIG_TIME_PASSES)
		jiffies += HZ / 3;
	if (!(message->events & RIG_HOLD_GRANTS))
		adapter_complete_sends(qp);
	/* Whatever came before, one poll with memory to spare restocks the queue. */
	rig_poll();
	CHECK(adapter_receive(qp, message));

	stack_shortages = message->events;
	rig_poll();
	stack_shortages = 0;
}

u32 rig_drops(void)
{
	return ibduo_events_sum(&outcome.events, IBDUO_RX_DROP_MALFORMED, IBDUO_RX_DROP_NO_MEMORY);
}

/* The stack got this packet, and no other byte. */
void rig_check_delivery(const u8 *protocol, const u8 *packet, u32 len)
{
	const u32 jumbo = len - 40 + sizeof(struct hop_jumbo_hdr);
	const u8 option[] = { packet[6], 0, 0xc2, 4, 0, jumbo >> 16, jumbo >> 8, jumbo };
	const u8 *got = outcome.bytes;

	CHECK(outcome.delivered && !memcmp(&outcome.skb.protocol, protocol, 2));
	if (big_endian(protocol, 2) != ETH_P_IPV6 || len <= 40 + 65535) {
		CHECK(outcome.skb.len == len && !memcmp(got, packet, len));
		return;
	}
	CHECK(outcome.skb.len == len + sizeof(option));
	CHECK(!memcmp(got, packet, 6) && !got[6] && !memcmp(got + 7, packet + 7, 33));
	CHECK(!memcmp(got + 40, option, sizeof(option)));
	CHECK(!memcmp(got + 40 + sizeof(option), packet + 40, len - 40));
}
