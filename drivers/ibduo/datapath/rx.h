/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_RX_H
#define _IBDUO_RX_H

#include "buffer.h"
#include "parse.h"
#include "poller.h"

#define IBDUO_MAX_RX_COPYBREAK 1024U

/* One receiving NAPI, with what it alone touches. */
struct ibduo_rx {
	struct ibduo_poller poller;
	struct ibduo_pages pages;
	struct list_head starved;
	struct ibduo_traffic traffic;
	unsigned long alloc_failures;
	unsigned int queue;
	u32 hash_seed;
};

/* A packet on its way up. */
struct ibduo_packet {
	struct sk_buff *skb;
	/* Where further fragments go: @skb, or the last of its fragment list. */
	struct sk_buff *last;
	struct ibduo_headers headers;
};

void ibduo_rx_init(struct ibduo_rx *rx, struct ibduo_env *env,
		   unsigned int queue,
		   int (*poll)(struct napi_struct *napi, int budget));
int ibduo_rx_finish(struct ibduo_rx *rx, int done, int budget);

bool ibduo_rx_start(struct ibduo_rx *rx, struct ibduo_packet *packet,
		    struct ibduo_buffer *buffer, u32 offset, u32 len,
		    __be16 protocol);
bool ibduo_rx_append(struct ibduo_rx *rx, struct ibduo_packet *packet,
		     struct ibduo_buffer *buffer, u32 len);
bool ibduo_rx_frame(struct ibduo_rx *rx, struct ibduo_packet *packet,
		    struct ibduo_buffer *buffer, u32 len);
void ibduo_rx_deliver(struct ibduo_rx *rx, struct ibduo_packet *packet,
		      enum ibduo_transport transport);

#endif /* _IBDUO_RX_H */
