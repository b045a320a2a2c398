// SPDX-License-Identifier: GPL-2.0
/* The QP, and messages between it and user space. */

#include <rdma/ib_cache.h>

#include "badpeer.h"

static void badpeer_completed(struct ib_cq *cq, void *context)
{
	struct badpeer *peer = context;

	wake_up(&peer->wait);
}

static bool badpeer_poll(struct ib_cq *cq, struct ib_wc *wc)
{
	ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);
	return ib_poll_cq(cq, 1, wc) > 0;
}

static int badpeer_complete(struct badpeer *peer, const struct badpeer_call *call,
			    struct ib_cq *cq, struct ib_wc *wc)
{
	if (badpeer_await(peer, call, badpeer_poll(cq, wc)))
		return -ETIMEDOUT;
	return wc->status == IB_WC_SUCCESS ? 0 : -EIO;
}

static int badpeer_cq_create(struct badpeer *peer, struct ib_cq **cq, u32 entries)
{
	struct ib_cq_init_attr attr = { .cqe = entries };
	struct ib_cq *new = ib_create_cq(peer->pd->device, badpeer_completed, NULL, peer, &attr);

	if (IS_ERR(new))
		return PTR_ERR(new);
	*cq = new;
	return 0;
}

/* After a failure, what was made stays until the file is closed. */
int badpeer_qp_create(struct badpeer *peer, enum ib_qp_type type)
{
	struct ib_qp_init_attr attr = {
		.qp_type = type,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.cap.max_send_wr = 1,
		.cap.max_recv_wr = BADPEER_MAX_RECEIVES,
		.cap.max_send_sge = 1,
		.cap.max_recv_sge = 1,
	};
	struct ib_qp *qp;
	int err;

	if (peer->send_cq)
		return -EBUSY;
	err = badpeer_cq_create(peer, &peer->send_cq, 1) ?:
	      badpeer_cq_create(peer, &peer->recv_cq, BADPEER_MAX_RECEIVES);
	if (err)
		return err;

	attr.send_cq = peer->send_cq;
	attr.recv_cq = peer->recv_cq;
	qp = ib_create_qp(peer->pd, &attr);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	peer->qp = qp;
	return 0;
}

/* Takes over @cpu. */
static int badpeer_buffer_map(struct badpeer *peer, struct badpeer_buffer *buffer, void *cpu,
			      u32 len, enum dma_data_direction direction)
{
	u64 address = ib_dma_map_single(peer->pd->device, cpu, len, direction);

	if (ib_dma_mapping_error(peer->pd->device, address)) {
		kfree(cpu);
		return -ENOMEM;
	}
	buffer->cpu = cpu;
	buffer->sge = (struct ib_sge){ address, len, peer->pd->local_dma_lkey };
	return 0;
}

static void badpeer_buffer_free(struct badpeer *peer, struct badpeer_buffer *buffer,
				enum dma_data_direction direction)
{
	if (buffer->cpu)
		ib_dma_unmap_single(peer->pd->device, buffer->sge.addr, buffer->sge.length,
				    direction);
	kfree(buffer->cpu);
}

static int badpeer_post_receive(struct badpeer *peer, u32 index)
{
	struct ib_recv_wr request = {
		.wr_id = index,
		.sg_list = &peer->receives[index].sge,
		.num_sge = 1,
	};

	return ib_post_recv(peer->qp, &request, NULL);
}

/* Posts the receive buffers. */
int badpeer_qp_stock(struct badpeer *peer, u32 count)
{
	int err = 0;
	u32 i;

	for (i = 0; i < count && !err; i++) {
		void *cpu = kzalloc(BADPEER_MAX_MESSAGE, GFP_KERNEL);

		if (!cpu)
			return -ENOMEM;
		err = badpeer_buffer_map(peer, &peer->receives[i], cpu, BADPEER_MAX_MESSAGE,
					 DMA_FROM_DEVICE) ?: badpeer_post_receive(peer, i);
	}
	return err;
}

void badpeer_qp_destroy(struct badpeer *peer)
{
	int i;

	if (peer->qp)
		ib_destroy_qp(peer->qp);
	if (peer->ah)
		rdma_destroy_ah(peer->ah, RDMA_DESTROY_AH_SLEEPABLE);
	if (peer->recv_cq)
		ib_destroy_cq(peer->recv_cq);
	if (peer->send_cq)
		ib_destroy_cq(peer->send_cq);
	for (i = 0; i < BADPEER_MAX_RECEIVES; i++)
		badpeer_buffer_free(peer, &peer->receives[i], DMA_FROM_DEVICE);
}

static int badpeer_datagram_raise(struct badpeer *peer, const struct badpeer_call *call)
{
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_INIT,
		.port_num = BADPEER_PORT,
		.qkey = call->qkey,
	};
	int err;

	err = ib_find_cached_pkey(peer->pd->device, BADPEER_PORT, call->pkey, &attr.pkey_index) ?:
	      ib_modify_qp(peer->qp, &attr,
			   IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_QKEY);
	attr.qp_state = IB_QPS_RTR;
	err = err ?: ib_modify_qp(peer->qp, &attr, IB_QP_STATE);
	attr.qp_state = IB_QPS_RTS;
	return err ?: ib_modify_qp(peer->qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN);
}

int badpeer_datagram(struct badpeer *peer, struct badpeer_call *call)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = BADPEER_PORT };
	union ib_gid gid;
	struct ib_ah *ah;
	int err;

	err = badpeer_qp_create(peer, IB_QPT_UD) ?: badpeer_datagram_raise(peer, call) ?:
	      badpeer_qp_stock(peer, call->receives) ?:
	      rdma_query_gid(peer->pd->device, BADPEER_PORT, 0, &gid);
	if (err)
		return err;

	rdma_ah_set_dlid(&attr, call->lid);
	ah = rdma_create_ah(peer->pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(ah))
		return PTR_ERR(ah);
	peer->ah = ah;
	peer->remote_qpn = call->qpn;
	peer->qkey = call->qkey;
	call->qpn = peer->qp->qp_num;
	memcpy(call->gid, &gid, sizeof(gid));
	return 0;
}

int badpeer_send(struct badpeer *peer, struct badpeer_call *call)
{
	struct ib_qp_attr reset = { .qp_state = IB_QPS_RESET };
	struct badpeer_buffer buffer = {};
	struct ib_ud_wr request = {
		.wr.opcode = call->flags & BADPEER_IMMEDIATE ? IB_WR_SEND_WITH_IMM : IB_WR_SEND,
		.wr.ex.imm_data = cpu_to_be32(call->immediate),
		.wr.sg_list = &buffer.sge,
		.wr.num_sge = !!call->len,
		.ah = peer->ah,
		.remote_qpn = peer->remote_qpn,
		.remote_qkey = peer->qkey,
	};
	struct ib_wc wc;
	int err;

	if (!peer->qp)
		return -ENOTCONN;
	if (call->len) {
		void *cpu = memdup_user(u64_to_user_ptr(call->data), call->len);

		err = PTR_ERR_OR_ZERO(cpu) ?:
		      badpeer_buffer_map(peer, &buffer, cpu, call->len, DMA_TO_DEVICE);
		if (err)
			return err;
	}

	err = ib_post_send(peer->qp, &request.wr, NULL) ?:
	      badpeer_complete(peer, call, peer->send_cq, &wc);
	/* The adapter has to let go of the buffer. */
	if (err == -ETIMEDOUT)
		ib_modify_qp(peer->qp, &reset, IB_QP_STATE);
	badpeer_buffer_free(peer, &buffer, DMA_TO_DEVICE);
	return err;
}

int badpeer_receive(struct badpeer *peer, struct badpeer_call *call)
{
	u32 skip = peer->ah ? sizeof(struct ib_grh) : 0;
	struct badpeer_buffer *buffer;
	struct ib_wc wc;
	int err;

	if (!peer->qp)
		return -ENOTCONN;
	err = badpeer_complete(peer, call, peer->recv_cq, &wc);
	if (err)
		return err;

	buffer = &peer->receives[wc.wr_id];
	call->len = wc.byte_len - skip;
	ib_dma_sync_single_for_cpu(peer->pd->device, buffer->sge.addr, buffer->sge.length,
				   DMA_FROM_DEVICE);
	if (copy_to_user(u64_to_user_ptr(call->data), buffer->cpu + skip, call->len))
		err = -EFAULT;
	ib_dma_sync_single_for_device(peer->pd->device, buffer->sge.addr, buffer->sge.length,
				      DMA_FROM_DEVICE);
	return badpeer_post_receive(peer, wc.wr_id) ?: err;
}
