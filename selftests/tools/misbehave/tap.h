/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A packet socket on the target. What it sees must be, to the byte, something
 * that was sent, so nothing from a buffer's earlier use can be in it.
 */
#ifndef _MISBEHAVE_TAP_H
#define _MISBEHAVE_TAP_H

#define MAX_SENT	4096
#define JUMBO_LEN	8

/* Every packet goes on like this after its first MAX_HEADERS bytes. */
static u8 pattern[IBDUO_EXPRESS_MAX_PACKET + BADPEER_MAX_MESSAGE];
static struct packet sent[MAX_SENT];
static int tap;

static void tap_open(void)
{
	struct sockaddr_ll address = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(ETH_P_ALL),
		.sll_ifindex = if_nametoindex("ib0"),
	};
	int on = 1, size = 256 << 20;

	for (size_t i = 0; i < 251; i++)
		pattern[i] = i + 1;
	for (size_t i = 251; i < sizeof(pattern); i *= 2)
		memcpy(pattern + i, pattern, min(i, sizeof(pattern) - i));

	tap = must(socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK, 0), "packet socket");
	must(setsockopt(tap, SOL_PACKET, PACKET_IGNORE_OUTGOING, &on, sizeof(on)), "tap");
	must(setsockopt(tap, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)), "tap");
	must(bind(tap, (void *)&address, sizeof(address)), "bind");
}

static void tap_expect(const struct packet *p)
{
	if (packets == MAX_SENT)
		error(2, 0, "too many packets");
	sent[packets++] = *p;
}

static bool tap_matches(const struct packet *p, __be16 protocol, const u8 *data, u32 len)
{
	u32 head = min_t(u32, len, MAX_HEADERS);

	return p->length == len && p->state.protocol == protocol &&
	       !memcmp(data, p->bytes, head) && !memcmp(data + head, pattern + head, len - head);
}

/* The target's honest neighbour speaks IPv4 only, from the address after its own. */
static bool tap_is_bystander(__be16 protocol, const u8 *data, u32 len)
{
	static const u8 source[] = { 192, 0, 2, 2 };
	u32 offset = protocol == htons(ETH_P_ARP) ? 28 : 12;

	return len >= offset + sizeof(source) && !memcmp(data + offset, source, sizeof(source));
}

/* Returns the number of the packet, or -1. */
static int tap_judge(u8 *frame, u32 frame_len)
{
	__be16 protocol = ((struct ibduo_hard_header *)frame)->encap.protocol;
	u32 len = frame_len - IBDUO_HARD_LEN;
	u8 *data = frame + IBDUO_HARD_LEN;
	int i;

	stale += !all_are(frame, sizeof(struct ibduo_addr), 0) || !all_are(data - 2, 2, 0);
	if (tap_is_bystander(protocol, data, len))
		return -1;

	/* The stack wants a jumbo payload option, which the wire leaves out. */
	if (protocol == htons(ETH_P_IPV6) && len > 65535 + 40 + JUMBO_LEN && !data[6]) {
		data[6] = data[40];
		data = memmove(data + JUMBO_LEN, data, 40);
		len -= JUMBO_LEN;
	}
	for (i = packets - 1; i >= 0 && !tap_matches(&sent[i], protocol, data, len); i--)
		;
	if (i < 0)
		altered++;
	else
		delivered++;
	return i;
}

/* Reads what has come. Returns true if the packet sent last was among it. */
static bool tap_drain(void)
{
	static u8 frame[IBDUO_HARD_LEN + sizeof(pattern)] __attribute__((aligned(8)));
	bool found = false;
	ssize_t len;

	while ((len = read(tap, frame, sizeof(frame))) >= (ssize_t)IBDUO_HARD_LEN)
		found |= packets && tap_judge(frame, len) == (int)packets - 1;
	return found;
}

static void tap_await_last(void)
{
	struct pollfd waiting = { .fd = tap, .events = POLLIN };
	time_t end = time(NULL) + patience_ms / 1000;

	while (!tap_drain() && time(NULL) <= end)
		poll(&waiting, 1, 100);
}

#endif
