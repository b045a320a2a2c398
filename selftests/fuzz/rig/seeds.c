// SPDX-License-Identifier: GPL-2.0
/* Now and then adds a whole packet to an input, so that no corpus has to be kept. */

#include <packet.h>

#include "rig.h"

#define SETTINGS_LEN	2
#define RECORD_LEN	5
#define LONGEST_PACKET	(IBDUO_EXPRESS_MAX_MESSAGES * RECORD_LEN + IBDUO_EXPRESS_LEN + MAX_HEADERS)

static u8 *put_record(u8 *to, u32 len, u8 given)
{
	const u8 record[RECORD_LEN] = { 0, len >> 16, len >> 8, len, given };

	return mempcpy(to, record, sizeof(record));
}

static u8 *put_packet(u8 *to, bool express)
{
	u32 link_len = express ? IBDUO_EXPRESS_LEN : IBDUO_ENCAP_LEN;
	struct packet p = make_packet();
	u32 left, size, len;

	if (one_in(4))
		tell(uniform(0, LIES - 1), &p);
	left = link_len + min(p.length, express ? IBDUO_EXPRESS_MAX_PACKET : IBDUO_CONNECTED_MTU);
	size = !express ? left :
	       between(DIV_ROUND_UP(left, IBDUO_EXPRESS_MAX_MESSAGES), IBDUO_MAX_BUFFER_SIZE);

	len = min(left, size);
	to = put_record(to, len, link_len + p.payload);
	/* Both link headers start with the protocol. */
	to = mempcpy(mempcpy(to, &p.state, link_len), p.bytes, p.payload);
	for (left -= len; left; left -= len) {
		len = min(left, size);
		to = put_record(to, len, 0);
	}
	return to;
}

size_t rig_mutate(u8 *data, size_t size, size_t most, unsigned int seed, bool express)
{
	u8 packet[LONGEST_PACKET];
	size_t len;

	random_state = seed;
	if (!one_in(16) || size < SETTINGS_LEN || most < SETTINGS_LEN + sizeof(packet))
		return LLVMFuzzerMutate(data, size, most);

	/* At the front, where a message is sure to start. */
	len = put_packet(packet, express) - packet;
	size = one_in(2) ? SETTINGS_LEN : min(size, most - len);
	memmove(data + SETTINGS_LEN + len, data + SETTINGS_LEN, size - SETTINGS_LEN);
	memcpy(data + SETTINGS_LEN, packet, len);
	return size + len;
}
