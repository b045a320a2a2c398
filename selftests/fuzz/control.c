// SPDX-License-Identifier: GPL-2.0
/* What a sender reads: a reply's private data, and the limit in a grant. */

#include "datapath/parse.h"
#include "datapath/window.h"
#include "rig/input.h"

static void try_reply(const u8 *bytes, bool express)
{
	u32 size = big_endian(bytes + 4, 4), longest = big_endian(bytes + 12, 4);
	struct ibduo_hello hello;
	struct ibduo_terms terms;
	bool taken;

	memcpy(&hello, bytes, sizeof(hello));
	memset(&terms, 0xee, sizeof(terms));
	taken = ibduo_terms_parse(&hello, express, &terms);
	CHECK(taken == (express ? bytes[8] == 1 && size >= 4096 && longest >= 65520 : size >= 72));
	if (!taken)
		return;

	/* Nothing that we send may exceed what was offered, or what we can handle. */
	CHECK(terms.message_size == size);
	CHECK(terms.max_packet == (express ? min(longest, 262144U) : size - 4));
	CHECK(terms.features == (express ? bytes[9] : 0));
}

/* The credit is the shorter way round to the limit, whatever the features. */
static void try_grant(u32 grant, u32 messages)
{
	int credit = ibduo_grant_credit(grant, messages);

	CHECK(credit >= -0x800000 && credit < 0x800000);
	CHECK((messages + credit) % 0x1000000 == grant % 0x1000000);
	CHECK(ibduo_credit(messages + credit, messages) == credit);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	u8 bytes[sizeof(struct ibduo_hello) + 8] = {};

	memcpy(bytes, data, min(size, sizeof(bytes)));
	try_reply(bytes, false);
	try_reply(bytes, true);
	try_grant(big_endian(bytes + 16, 4), big_endian(bytes + 20, 4));
	return 0;
}
