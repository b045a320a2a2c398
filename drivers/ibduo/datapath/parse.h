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

struct ibduo_headers ibduo_parse(const void *packet, unsigned int len,
				 __be16 ethertype);
bool ibduo_is_resolution(const void *packet, unsigned int len,
			 __be16 ethertype);
bool ibduo_offload_valid(const struct ibduo_express_header *state,
			 const void *packet, struct ibduo_headers headers);
u8 ibduo_offload_features(const struct ibduo_express_header *state);

#endif /* _IBDUO_PARSE_H */
