/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BADPEER_H
#define _BADPEER_H

#include <rdma/ib_cm.h>

#include "calls.h"

#define BADPEER_PORT 1

struct badpeer_buffer {
	void *cpu;
	struct ib_sge sge;
};

/* What one CM event brought. */
struct badpeer_news {
	bool arrived;
	u8 len;
	u8 data[U8_MAX];
};

struct badpeer {
	struct ib_pd *pd;
	/* One call at a time. */
	struct mutex lock;
	wait_queue_head_t wait;

	struct ib_cq *send_cq;
	struct ib_cq *recv_cq;
	struct ib_qp *qp;
	struct ib_ah *ah;
	u32 remote_qpn;
	u32 qkey;
	struct badpeer_buffer receives[BADPEER_MAX_RECEIVES];

	struct ib_cm_id *listener;
	struct ib_cm_id *cm_id;
	struct badpeer_news greeting;
	struct badpeer_news confirmation;
	struct badpeer_news rejection;
	struct badpeer_news goodbye;
};

#define badpeer_await(peer, call, condition)				\
	(wait_event_timeout((peer)->wait, condition,			\
			    msecs_to_jiffies((call)->timeout_ms)) ? 0 : -ETIMEDOUT)

int badpeer_qp_create(struct badpeer *peer, enum ib_qp_type type);
int badpeer_qp_stock(struct badpeer *peer, u32 count);
void badpeer_qp_destroy(struct badpeer *peer);
void badpeer_hang_up(struct badpeer *peer);

int badpeer_datagram(struct badpeer *peer, struct badpeer_call *call);
int badpeer_send(struct badpeer *peer, struct badpeer_call *call);
int badpeer_receive(struct badpeer *peer, struct badpeer_call *call);
int badpeer_dial(struct badpeer *peer, struct badpeer_call *call);
int badpeer_listen(struct badpeer *peer, struct badpeer_call *call);
int badpeer_answer(struct badpeer *peer, struct badpeer_call *call);
int badpeer_await_close(struct badpeer *peer, struct badpeer_call *call);

#endif /* _BADPEER_H */
