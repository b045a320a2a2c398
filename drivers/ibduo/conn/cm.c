// SPDX-License-Identifier: GPL-2.0
/* Speaks to ib_cm: its messages, its events, and the QP attributes it settles. */

#include <linux/if_ether.h>

#include "cm.h"
#include "timing.h"

/* Requests that wait for the owner. The sender repeats any that we ignore. */
#define IBDUO_MAX_REQUESTS 256
/* A minute. The CM remembers a closed connection for twice what its peer asks. */
#define IBDUO_MAX_LIFETIME 24

static __be64 ibduo_cm_service_id(enum ibduo_service_id id, u32 qpn)
{
	static const u64 prefixes[] = {
		[IBDUO_LISTEN_LINUX] = IBDUO_SERVICE_LINUX,
		[IBDUO_LISTEN_ILLUMOS] = IBDUO_SERVICE_ILLUMOS,
		[IBDUO_LISTEN_EXPRESS] = IBDUO_SERVICE_EXPRESS,
	};

	return cpu_to_be64(prefixes[id] | qpn);
}

static u32 ibduo_cm_own_qpn(const struct ibduo_service *service)
{
	return service->dp->datagram.qpn;
}

static void ibduo_cm_greeted(struct ibduo_conn *conn,
			     const struct ib_cm_event *event)
{
	memcpy(&conn->news.hello, event->private_data, sizeof(conn->news.hello));
	/* Pairs with ibduo_conn_step_dialing(). */
	smp_store_release(&conn->news.greeted, true);
}

static enum ibduo_conn_end ibduo_cm_rejection(enum ib_cm_rej_reason reason)
{
	if (reason == IB_CM_REJ_INVALID_SERVICE_ID)
		return IBDUO_END_NO_SERVICE;
	/* Either host has restarted and reused a QPN. The next try will work. */
	return reason == IB_CM_REJ_STALE_CONN ? IBDUO_END_STALE :
						IBDUO_END_REJECTED;
}

static int ibduo_cm_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	const struct ibduo_goodbye *goodbye = event->private_data;
	struct ibduo_conn *conn = id->context;
	struct ibduo_cm_news *news = &conn->news;

	switch (event->event) {
	case IB_CM_REP_RECEIVED:
		news->rnr_retry = event->param.rep_rcvd.rnr_retry_count;
		ibduo_cm_greeted(conn, event);
		break;
	case IB_CM_REJ_RECEIVED:
		WRITE_ONCE(news->end,
			   ibduo_cm_rejection(event->param.rej_rcvd.reason));
		break;
	case IB_CM_REQ_ERROR:
	case IB_CM_REP_ERROR:
	case IB_CM_DREQ_ERROR:
		WRITE_ONCE(news->end, IBDUO_END_TIMEOUT);
		break;
	case IB_CM_DREQ_RECEIVED:
		if (goodbye->drain && conn->sender) {
			WRITE_ONCE(news->drain, true);
			break;
		}
		fallthrough;
	case IB_CM_DREP_RECEIVED:
		WRITE_ONCE(news->end, IBDUO_END_PEER_CLOSED);
		break;
	default:
		return 0;
	}
	ibduo_task_wake(&conn->task);
	return 0;
}

/* Listeners are per adapter, and the CM compares none of this for us. */
static bool ibduo_cm_is_for_us(const struct ibduo_datapath *dp,
			       const struct ib_cm_req_event_param *request)
{
	const struct sa_path_rec *path = request->primary_path;
	const struct ibduo_identity *own = dp->env.identity;

	/* On RoCE, the GID entry tells one VLAN from another. */
	if (own->source && own->source != request->ppath_sgid_attr)
		return false;

	return request->port == dp->env.port_num &&
	       ibduo_same_partition(be16_to_cpu(path->pkey), own->pkey) &&
	       ibduo_same_partition(request->bth_pkey, own->pkey);
}

/* Destroying the listener waits for this, so the service stays as it is. */
static int ibduo_cm_requested(struct ib_cm_id *id,
			      const struct ib_cm_event *event)
{
	const struct ib_cm_req_event_param *request = &event->param.req_rcvd;
	struct ibduo_service *service = id->context;
	struct ibduo_conn *conn;
	bool express, room;

	if (event->event != IB_CM_REQ_RECEIVED ||
	    request->qp_type != IB_QPT_RC || request->alternate_path ||
	    request->primary_path->packet_life_time > IBDUO_MAX_LIFETIME) {
		ibduo_count(service->dp->env.events, IBDUO_CONN_PROTOCOL_ERRORS);
		return -EINVAL;
	}

	express = id->service_id == ibduo_cm_service_id(IBDUO_LISTEN_EXPRESS,
							ibduo_cm_own_qpn(service));
	conn = ibduo_conn_alloc(service, express ? IBDUO_EXPRESS :
						   IBDUO_CONNECTED);
	if (!conn)
		return -ENOMEM;
	conn->cm_id = id;
	conn->news.misdirected = !ibduo_cm_is_for_us(service->dp, request);
	ibduo_cm_greeted(conn, event);
	ibduo_addr_set_qpn(&conn->remote,
			   be32_to_cpu(conn->news.hello.datagram_qpn));
	memcpy(conn->remote.gid, &request->primary_path->dgid, IBDUO_GID_LEN);
	conn->remote_lid = be32_to_cpu(sa_path_get_dlid(request->primary_path));

	spin_lock(&service->requests_lock);
	room = service->nr_requests < IBDUO_MAX_REQUESTS;
	if (room) {
		id->context = conn;
		id->cm_handler = ibduo_cm_event;
		service->nr_requests++;
		list_add_tail(&conn->node, &service->requests);
		ibduo_task_wake(&conn->task);
	}
	spin_unlock(&service->requests_lock);
	if (room)
		return 0;

	ibduo_count(service->dp->env.events, IBDUO_CONN_REFUSED);
	kfree(conn);
	return -ENOMEM;
}

int ibduo_cm_listen(struct ibduo_service *service, enum ibduo_service_id id)
{
	struct ib_cm_id *listener;
	int err;

	listener = ib_create_cm_id(service->dp->env.ibdev, ibduo_cm_requested,
				   service);
	if (IS_ERR(listener))
		return PTR_ERR(listener);
	err = ib_cm_listen(listener,
			   ibduo_cm_service_id(id, ibduo_cm_own_qpn(service)));
	if (err)
		ib_destroy_cm_id(listener);
	else
		service->listeners[id] = listener;
	return err;
}

void ibduo_cm_unlisten(struct ibduo_service *service, enum ibduo_service_id id)
{
	if (service->listeners[id])
		ib_destroy_cm_id(service->listeners[id]);
	service->listeners[id] = NULL;
}

static struct ibduo_hello ibduo_cm_hello(const struct ibduo_conn *conn)
{
	const struct ibduo_env *env = &conn->service->dp->env;
	u32 size = conn->receiver ? conn->receiver->pool->buffer_size : U32_MAX;
	struct ibduo_hello hello = {
		.datagram_qpn = cpu_to_be32(ibduo_cm_own_qpn(conn->service)),
		.version = IBDUO_EXPRESS_VERSION,
		.queue = conn->queue,
	};

	if (conn->transport == IBDUO_CONNECTED) {
		size = min(size, IBDUO_CONNECTED_MTU + IBDUO_ENCAP_LEN);
	} else if (conn->receiver) {
		hello.features = env->express_features;
		hello.max_packet = cpu_to_be32(IBDUO_EXPRESS_MAX_PACKET);
	} else {
		size = 0;
	}
	hello.receive_size = cpu_to_be32(size);
	return hello;
}

/* The fabric's packet lifetime, under the administrator's cap. */
static u8 ibduo_cm_lifetime(const struct ibduo_service *service, u8 fabric)
{
	u32 cap = ibduo_tunable(service, IBDUO_PACKET_LIFETIME_US);

	return min_t(u8, fabric, cap ? ibduo_time_code(cap) :
				       IBDUO_MAX_LIFETIME);
}

int ibduo_cm_request(struct ibduo_conn *conn,
		     const struct sa_path_rec *fabric_path)
{
	struct ibduo_hello hello = ibduo_cm_hello(conn);
	struct ibduo_service *service = conn->service;
	struct sa_path_rec path = *fabric_path;
	struct ib_cm_req_param request = {
		.primary_path = &path,
		.ppath_sgid_attr = service->dp->env.identity->source,
		.service_id = ibduo_cm_service_id(conn->service_id,
						  ibduo_addr_qpn(&conn->remote)),
		.qp_num = conn->endpoint->qp->qp_num,
		.qp_type = IB_QPT_RC,
		.starting_psn = get_random_u32() & IBDUO_QPN_MASK,
		.private_data = &hello,
		.private_data_len = sizeof(hello),
		.retry_count = ibduo_tunable(service, IBDUO_RETRY_COUNT),
		/* This count is for the receiver's sends, which are grants. */
		.rnr_retry_count = conn->transport == IBDUO_EXPRESS ?
				   IBDUO_RNR_RETRY_FOREVER : 0,
	};
	struct ibduo_cm_timing timing;
	struct ib_cm_id *cm_id;

	path.packet_life_time = ibduo_cm_lifetime(service, path.packet_life_time);
	timing = ibduo_cm_timing(ibduo_tunable(service, IBDUO_CONNECT_TIMEOUT_MS),
				 path.packet_life_time);
	request.remote_cm_response_timeout = timing.response_code;
	request.local_cm_response_timeout = timing.response_code;
	request.max_cm_retries = timing.retries;

	cm_id = ib_create_cm_id(service->dp->env.ibdev, ibduo_cm_event, conn);
	if (IS_ERR(cm_id))
		return PTR_ERR(cm_id);
	conn->cm_id = cm_id;
	return ib_send_cm_req(cm_id, &request);
}

static u8 ibduo_cm_rnr_timer(const struct ibduo_conn *conn)
{
	u32 us = ibduo_tunable(conn->service, IBDUO_RNR_TIMER_US);

	if (ibduo_conn_is_owed(conn))
		us = max(us, IBDUO_STANDARD_RNR_TIMER_US);
	return ibduo_rnr_timer_code(us);
}

static u8 ibduo_cm_rnr_retry(const struct ibduo_conn *conn)
{
	if (conn->receiver)
		return IBDUO_RNR_RETRY_FOREVER;
	/* Each retry to another driver would cost 655 ms. Redialing is faster. */
	if (!conn->news.hello.version)
		return 0;
	return min_t(u32, conn->news.rnr_retry,
		     ibduo_tunable(conn->service, IBDUO_RNR_RETRY));
}

static int ibduo_cm_move_qp(struct ibduo_conn *conn, enum ib_qp_state state,
			    u32 receive_psn)
{
	struct ibduo_service *service = conn->service;
	struct ib_qp_attr attr = { .qp_state = state };
	int mask, err;

	err = ib_cm_init_qp_attr(conn->cm_id, &attr, &mask);
	if (err)
		return err;

	if (state == IB_QPS_INIT) {
		/* The CM would allow remote writes. */
		attr.qp_access_flags = 0;
		attr.pkey_index = service->dp->env.identity->pkey_index;
	} else if (state == IB_QPS_RTR) {
		if (conn->receiver)
			attr.rq_psn = receive_psn;
		attr.max_dest_rd_atomic = 0;
		attr.min_rnr_timer = ibduo_cm_rnr_timer(conn);
	} else {
		attr.max_rd_atomic = 0;
		attr.retry_cnt = ibduo_tunable(service, IBDUO_RETRY_COUNT);
		attr.rnr_retry = ibduo_cm_rnr_retry(conn);
		attr.timeout = ibduo_cm_lifetime(service, attr.timeout - 1) + 1;
	}
	return ib_modify_qp(conn->endpoint->qp, &attr, mask);
}

/* @receive_psn is a receiver's, which the CM learns only from its reply. */
int ibduo_cm_connect_qp(struct ibduo_conn *conn, u32 receive_psn)
{
	return ibduo_cm_move_qp(conn, IB_QPS_INIT, receive_psn) ?:
	       ibduo_cm_move_qp(conn, IB_QPS_RTR, receive_psn) ?:
	       ibduo_cm_move_qp(conn, IB_QPS_RTS, receive_psn);
}

int ibduo_cm_reply(struct ibduo_conn *conn, u32 receive_psn)
{
	u32 rnr_retry = ibduo_tunable(conn->service, IBDUO_RNR_RETRY);
	struct ibduo_hello hello = ibduo_cm_hello(conn);
	struct ib_cm_rep_param reply = {
		.qp_num = conn->endpoint->qp->qp_num,
		.starting_psn = receive_psn,
		.private_data = &hello,
		.private_data_len = sizeof(hello),
		.rnr_retry_count = ibduo_conn_is_owed(conn) ?
				   min(rnr_retry, IBDUO_STANDARD_RNR_RETRY) :
				   rnr_retry,
		.srq = !!conn->endpoint->qp->srq,
	};

	return ib_send_cm_rep(conn->cm_id, &reply);
}

void ibduo_cm_update_rnr_timer(struct ibduo_conn *conn)
{
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_RTS,
		.min_rnr_timer = ibduo_cm_rnr_timer(conn),
	};

	if (ib_modify_qp(conn->endpoint->qp, &attr,
			 IB_QP_STATE | IB_QP_MIN_RNR_TIMER))
		ibduo_endpoint_fail(conn->endpoint, IBDUO_FAULT_LOCAL);
}

/* Asks the sender to finish its sends and then to answer. */
int ibduo_cm_ask_to_drain(struct ibduo_conn *conn)
{
	const struct ibduo_goodbye goodbye = { .drain = 1 };

	return ib_send_cm_dreq(conn->cm_id, &goodbye, sizeof(goodbye));
}

/* The CM sends whatever rejection, request or reply its state calls for. */
void ibduo_cm_hang_up(struct ibduo_conn *conn)
{
	if (conn->cm_id)
		ib_destroy_cm_id(conn->cm_id);
	conn->cm_id = NULL;
}
