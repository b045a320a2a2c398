/* SPDX-License-Identifier: GPL-2.0 */
/* The settings, the report, and the QP that the steps work on. */
#ifndef _MISBEHAVE_CHANNEL_H
#define _MISBEHAVE_CHANNEL_H

#include "../../../drivers/badpeer/calls.h"

#define QKEY		0xb1b
#define DATAGRAM_MTU	2044

/* Settings, and results. The usage says what they mean. */
static u32 seed = 1, patience_ms = 10000, pkey = 0xffff, erratic;
static u32 version = IBDUO_EXPRESS_VERSION, features = 0x3f, receive_size = 65536;
static u32 max_packet = IBDUO_EXPRESS_MAX_PACKET, hello_len = sizeof(struct ibduo_hello), junk;
static u32 unconfirmed, unreliable, two_paths, slow_path, impatient;
static u32 accepted, rejected, unanswered, closed, packets, failed, delivered, altered;
static u32 heard, stale;

enum transport { DATAGRAM, STANDARD, EXPRESS };

static struct badpeer_call target = { .qkey = QKEY };
static char adapter_file[128];
/* What the last call sent or got. */
static u8 message[BADPEER_MAX_MESSAGE];

static struct {
	int fd;
	enum transport transport;
	/* Messages that it has received. */
	u32 received;
} channel = { .fd = -1 };

static long must(long result, const char *what)
{
	if (result < 0)
		error(2, errno, "%s", what);
	return result;
}

static bool all_are(const u8 *bytes, size_t len, u8 value)
{
	return !len || (*bytes == value && !memcmp(bytes, bytes + 1, len - 1));
}

static struct badpeer_call new_call(u32 len)
{
	struct badpeer_call call = target;

	call.data = (uintptr_t)message;
	call.len = len;
	call.pkey = pkey;
	call.timeout_ms = patience_ms;
	return call;
}

/* The previous one stays open until the program ends. */
static void new_channel(enum transport transport)
{
	channel.fd = must(open(adapter_file, O_RDWR | O_CLOEXEC), adapter_file);
	channel.transport = transport;
	channel.received = 0;
}

static struct badpeer_call open_datagram(u32 receives)
{
	struct badpeer_call call = new_call(0);

	new_channel(DATAGRAM);
	call.receives = receives;
	must(ioctl(channel.fd, BADPEER_DATAGRAM, &call), "datagram QP");
	return call;
}

static void post(struct badpeer_call call)
{
	failed += ioctl(channel.fd, BADPEER_SEND, &call) < 0;
}

static struct badpeer_call new_greeting(u32 service_qpn, u32 own_qpn)
{
	struct badpeer_call call = new_call(junk ? 92 : hello_len);
	struct ibduo_hello hello = {
		.datagram_qpn = htonl(own_qpn),
		.receive_size = htonl(receive_size),
		.version = version,
		.features = features,
		.max_packet = htonl(max_packet),
	};

	if (junk)
		fill_randomly(message, call.len);
	else
		memcpy(message, &hello, sizeof(hello));
	call.service_id = service_qpn | (channel.transport == EXPRESS ? IBDUO_SERVICE_EXPRESS :
									IBDUO_SERVICE_LINUX);
	return call;
}

/* Private data that has no meaning must be zero. */
static void greet(unsigned long command, struct badpeer_call call)
{
	const size_t meant = sizeof(struct ibduo_hello);

	if (!ioctl(channel.fd, command, &call)) {
		accepted++;
		stale += message[offsetof(struct ibduo_hello, reserved)] ||
			 !all_are(message + meant, call.len - meant, 0);
	} else if (errno == ECONNREFUSED) {
		rejected++;
		stale += !all_are(message, call.len, 0);
	} else if (errno == ETIMEDOUT) {
		unanswered++;
	} else {
		error(2, errno, "connection");
	}
}

static void dial(enum transport transport)
{
	struct badpeer_call call;

	new_channel(transport);
	call = new_greeting(target.qpn, channel.fd);
	call.flags = (unconfirmed ? BADPEER_UNCONFIRMED : 0) |
		     (unreliable ? BADPEER_UNRELIABLE : 0) |
		     (two_paths ? BADPEER_TWO_PATHS : 0) | (slow_path ? BADPEER_SLOW_PATH : 0);
	if (impatient)
		call.timeout_ms = 0;
	greet(BADPEER_DIAL, call);
}

static void await_close(u32 unused)
{
	const size_t meant = sizeof(struct ibduo_goodbye);
	struct badpeer_call call = new_call(0);

	/* If the data overtook the confirmation, the CM closes with a rejection. */
	if (ioctl(channel.fd, BADPEER_AWAIT_CLOSE, &call) && errno != ECONNREFUSED)
		return;
	closed++;
	stale += !all_are(message + meant, call.len - meant, 0);
}

#endif
