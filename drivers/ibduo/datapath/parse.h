/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_PARSE_H
#define _IBDUO_PARSE_H

#include <ibduo/wire.h>

/* The headers of an unfragmented TCP or UDP packet. All zero for any other. */
struct ibduo_headers {
	u8 protocol;
	/* Offsets from the IP header. */
	u8 transport;
	u8 payload;
};

/* What the far end of a connection said that it takes. */
struct ibduo_terms {
	u32 message_size;
	u32 max_packet;
	u8 features;
};

/* How much of an express packet has yet to come. */
struct ibduo_sequence {
	u32 bytes_left;
	u32 messages_left;
};

struct ibduo_headers ibduo_parse(const void *packet, unsigned int len,
				 __be16 ethertype);
bool ibduo_is_resolution(const void *packet, unsigned int len,
			 __be16 ethertype);
bool ibduo_is_icmp(const void *packet, unsigned int len, __be16 ethertype);
bool ibduo_offload_valid(const struct ibduo_express_header *state,
			 const void *packet, struct ibduo_headers headers);
u8 ibduo_offload_features(const struct ibduo_express_header *state);
bool ibduo_sequence_first(struct ibduo_sequence *sequence,
			  const struct ibduo_express_header *state, u32 len);
bool ibduo_sequence_further(struct ibduo_sequence *sequence, u32 len);
bool ibduo_terms_parse(const struct ibduo_hello *hello, bool express,
		       struct ibduo_terms *terms);

#endif /* _IBDUO_PARSE_H */
