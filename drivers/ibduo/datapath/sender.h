/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_SENDER_H
#define _IBDUO_SENDER_H

#include "lane.h"
#include "parse.h"

struct ibduo_datapath;

/* The data path of a connection that we opened. */
struct ibduo_sender {
	struct ibduo_endpoint endpoint;
	struct ibduo_lane lane;
	struct ibduo_ring ring;
	struct list_head node;
};

struct ibduo_sender *ibduo_sender_create(struct ibduo_queue *queue,
					 enum ibduo_transport transport,
					 struct ibduo_task *task);
int ibduo_sender_start(struct ibduo_sender *sender,
		       const struct ibduo_terms *terms);
bool ibduo_sender_is_idle(struct ibduo_sender *sender);
void ibduo_sender_stop(struct ibduo_sender *sender, struct ibduo_datapath *dp);
void ibduo_sender_destroy(struct ibduo_sender *sender, bool drained);
void ibduo_senders_trim(struct ibduo_queue *queue);

void ibduo_sender_complete(struct ibduo_poller *poller, const struct ib_wc *wc);
void ibduo_senders_release_parked(struct ibduo_queue *queue);

#endif /* _IBDUO_SENDER_H */
