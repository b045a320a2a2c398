// SPDX-License-Identifier: GPL-2.0
/* Makes and takes connections, with private data from user space. */

#include <rdma/ib_cache.h>

#include "badpeer.h"

/* Time codes: 17 ms, over an hour, and 1 s. */
#define BADPEER_PACKET_LIFETIME	12
#define BADPEER_SLOW_LIFETIME	30
#define BADPEER_RESPONSE_TIME	18
#define BADPEER_MOST_RETRIES	7

static void badpeer_note(struct badpeer *peer, struct badpeer_news *news,
			 const struct ib_cm_event *event, u8 len)
{
	if (len)
		memcpy(news->data, event->private_data, len);
	news->len = len;
	/* Pairs with badpeer_has(). */
	smp_store_release(&news->arrived, true);
	wake_up(&peer->wait);
}

static bool badpeer_has(const struct badpeer_news *news)
{
	/* Pairs with badpeer_note(). */
	return smp_load_acquire(&news->arrived);
}

static int badpeer_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct badpeer *peer = id->context;

	switch (event->event) {
	case IB_CM_REQ_RECEIVED:
		if (cmpxchg(&peer->cm_id, NULL, id))
			return -EBUSY;
		badpeer_note(peer, &peer->greeting, event, IB_CM_REQ_PRIVATE_DATA_SIZE);
		break;
	case IB_CM_REP_RECEIVED:
		badpeer_note(peer, &peer->greeting, event, IB_CM_REP_PRIVATE_DATA_SIZE);
		break;
	case IB_CM_RTU_RECEIVED:
		badpeer_note(peer, &peer->confirmation, event, 0);
		break;
	case IB_CM_REJ_RECEIVED:
		badpeer_note(peer, &peer->rejection, event, IB_CM_REJ_PRIVATE_DATA_SIZE);
		break;
	case IB_CM_DREQ_RECEIVED:
		badpeer_note(peer, &peer->goodbye, event, IB_CM_DREQ_PRIVATE_DATA_SIZE);
		break;
	default:
		break;
	}
	return 0;
}

static int badpeer_hand_over(const struct badpeer_news *news, struct badpeer_call *call)
{
	call->len = news->len;
	return copy_to_user(u64_to_user_ptr(call->data), news->data, news->len) ? -EFAULT : 0;
}

/* Waits for @news. A rejection's private data is handed over in its place. */
static int badpeer_expect(struct badpeer *peer, struct badpeer_call *call,
			  const struct badpeer_news *news)
{
	if (badpeer_await(peer, call, badpeer_has(news) || badpeer_has(&peer->rejection)))
		return -ETIMEDOUT;
	if (badpeer_has(news))
		return 0;
	return badpeer_hand_over(&peer->rejection, call) ?: -ECONNREFUSED;
}

static int badpeer_fetch(u8 data[U8_MAX], const struct badpeer_call *call)
{
	if (call->len > U8_MAX)
		return -EINVAL;
	return copy_from_user(data, u64_to_user_ptr(call->data), call->len) ? -EFAULT : 0;
}

/* Both ends start at sequence number 0. */
static int badpeer_move_qp(struct badpeer *peer, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int mask, err;

	err = ib_cm_init_qp_attr(peer->cm_id, &attr, &mask);
	if (err)
		return err;
	/* Whatever the other end has asked for. */
	attr.rnr_retry = BADPEER_MOST_RETRIES;
	return ib_modify_qp(peer->qp, &attr, mask);
}

static int badpeer_connect_qp(struct badpeer *peer, const struct badpeer_call *call)
{
	return badpeer_move_qp(peer, IB_QPS_INIT) ?: badpeer_qp_stock(peer, call->receives) ?:
	       badpeer_move_qp(peer, IB_QPS_RTR) ?: badpeer_move_qp(peer, IB_QPS_RTS);
}

static int badpeer_make_id(struct badpeer *peer, struct ib_cm_id **id)
{
	struct ib_cm_id *new;

	if (peer->listener || peer->cm_id)
		return -EBUSY;
	new = ib_create_cm_id(peer->pd->device, badpeer_event, peer);
	if (IS_ERR(new))
		return PTR_ERR(new);
	*id = new;
	return 0;
}

static int badpeer_request(struct badpeer *peer, const struct badpeer_call *call)
{
	struct ib_device *device = peer->pd->device;
	struct sa_path_rec path = {
		.rec_type = SA_PATH_REC_TYPE_IB,
		.pkey = cpu_to_be16(call->pkey),
		.mtu = IB_MTU_2048,
		.rate = IB_RATE_10_GBPS,
		.packet_life_time = call->flags & BADPEER_SLOW_PATH ? BADPEER_SLOW_LIFETIME :
								      BADPEER_PACKET_LIFETIME,
	};
	u8 data[U8_MAX];
	struct ib_cm_req_param request = {
		.primary_path = &path,
		.alternate_path = call->flags & BADPEER_TWO_PATHS ? &path : NULL,
		.service_id = cpu_to_be64(call->service_id),
		.qp_num = peer->qp->qp_num,
		.qp_type = call->flags & BADPEER_UNRELIABLE ? IB_QPT_UC : IB_QPT_RC,
		.private_data = data,
		.private_data_len = call->len,
		.remote_cm_response_timeout = BADPEER_RESPONSE_TIME,
		.local_cm_response_timeout = BADPEER_RESPONSE_TIME,
		.max_cm_retries = BADPEER_MOST_RETRIES,
		.retry_count = BADPEER_MOST_RETRIES,
	};
	struct ib_port_attr port;
	int err;

	err = badpeer_fetch(data, call) ?: ib_query_port(device, BADPEER_PORT, &port) ?:
	      rdma_query_gid(device, BADPEER_PORT, 0, &path.sgid);
	if (err)
		return err;
	memcpy(&path.dgid, call->gid, sizeof(path.dgid));
	sa_path_set_slid(&path, port.lid);
	sa_path_set_dlid(&path, call->lid);
	return ib_send_cm_req(peer->cm_id, &request);
}

int badpeer_dial(struct badpeer *peer, struct badpeer_call *call)
{
	int err;

	err = badpeer_qp_create(peer, IB_QPT_RC) ?: badpeer_make_id(peer, &peer->cm_id) ?:
	      badpeer_request(peer, call) ?: badpeer_expect(peer, call, &peer->greeting) ?:
	      badpeer_hand_over(&peer->greeting, call);
	if (err || call->flags & BADPEER_UNCONFIRMED)
		return err;
	return badpeer_connect_qp(peer, call) ?: ib_send_cm_rtu(peer->cm_id, NULL, 0);
}

int badpeer_listen(struct badpeer *peer, struct badpeer_call *call)
{
	return badpeer_qp_create(peer, IB_QPT_RC) ?: badpeer_make_id(peer, &peer->listener) ?:
	       ib_cm_listen(peer->listener, cpu_to_be64(call->service_id));
}

int badpeer_answer(struct badpeer *peer, struct badpeer_call *call)
{
	u8 data[U8_MAX];
	struct ib_cm_rep_param reply = {
		.private_data = data,
		.private_data_len = call->len,
		.rnr_retry_count = BADPEER_MOST_RETRIES,
	};

	if (!peer->listener)
		return -EINVAL;
	reply.qp_num = peer->qp->qp_num;
	return badpeer_fetch(data, call) ?: badpeer_expect(peer, call, &peer->greeting) ?:
	       badpeer_connect_qp(peer, call) ?: ib_send_cm_rep(peer->cm_id, &reply) ?:
	       badpeer_expect(peer, call, &peer->confirmation) ?:
	       badpeer_hand_over(&peer->greeting, call);
}

int badpeer_await_close(struct badpeer *peer, struct badpeer_call *call)
{
	return badpeer_expect(peer, call, &peer->goodbye) ?:
	       badpeer_hand_over(&peer->goodbye, call);
}

void badpeer_hang_up(struct badpeer *peer)
{
	if (peer->listener)
		ib_destroy_cm_id(peer->listener);
	if (peer->cm_id)
		ib_destroy_cm_id(peer->cm_id);
}
