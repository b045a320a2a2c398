// SPDX-License-Identifier: GPL-2.0
/* Receive queues and one CQ, and the part of poller.c that stands for NAPI. */

#include <sanitizer/asan_interface.h>

#include "rig.h"

struct ib_srq {
	u32 size, max_sge, head, tail;
	/* The driver leaves a posted request alone, so no copy is needed. */
	const struct ib_recv_wr *requests[];
};

static struct ib_cq {
	struct ib_wc entries[IBDUO_POLL_BATCH];
	int count;
} the_cq;

static struct page *page_at(u64 address)
{
	return container_of(address, struct page, bytes);
}

void ib_dma_sync_single_for_cpu(struct ib_device *device, u64 address, size_t len, int direction)
{
	CHECK(len <= page_at(address)->written);
	ASAN_UNPOISON_MEMORY_REGION((void *)address, len);
}

void ib_dma_sync_single_for_device(struct ib_device *device, u64 address, size_t len,
				   int direction)
{
	ASAN_POISON_MEMORY_REGION((void *)address, len);
}

struct ib_srq *ib_create_srq(struct ib_pd *pd, struct ib_srq_init_attr *init)
{
	struct ib_srq *srq = malloc(struct_size(srq, requests, init->attr.max_wr));

	*srq = (struct ib_srq){ .size = init->attr.max_wr, .max_sge = init->attr.max_sge };
	return srq;
}

void ib_destroy_srq(struct ib_srq *srq)
{
	free(srq);
}

int ib_post_srq_recv(struct ib_srq *srq, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad)
{
	for (; wr; wr = wr->next) {
		CHECK(srq->head - srq->tail < srq->size && (u32)wr->num_sge <= srq->max_sge);
		srq->requests[srq->head++ % srq->size] = wr;
		for (int i = 0; i < wr->num_sge; i++) {
			struct page *page = page_at(wr->sg_list[i].addr);

			CHECK(page->pool && page->size == wr->sg_list[i].length);
			CHECK(__asan_address_is_poisoned(page->bytes));
			page->written = 0;
		}
	}
	return 0;
}

struct ib_qp *ib_create_qp(struct ib_pd *pd, struct ib_qp_init_attr *init)
{
	struct ib_srq_init_attr own = { .attr = { init->cap.max_recv_wr, init->cap.max_recv_sge } };
	struct ib_qp *qp = calloc(1, sizeof(*qp));

	qp->qp_context = init->qp_context;
	qp->srq = init->srq;
	qp->own_queue = ib_create_srq(pd, &own);
	return qp;
}

/* The rig destroys a QP without draining it. */
int ib_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask)
{
	abort();
}

int ib_destroy_qp(struct ib_qp *qp)
{
	ib_destroy_srq(qp->own_queue);
	free(qp);
	return 0;
}

int ib_post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	return ib_post_srq_recv(qp->own_queue, wr, bad);
}

int ib_post_send(struct ib_qp *qp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	CHECK(wr->opcode == IB_WR_SEND_WITH_IMM && qp->sends < IBDUO_GRANT_DEPTH);
	qp->sends++;
	qp->send_id = wr->wr_id;
	qp->immediate = ntohl(wr->ex.imm_data);
	return 0;
}

static void complete(struct ib_wc wc)
{
	CHECK(the_cq.count < IBDUO_POLL_BATCH);
	the_cq.entries[the_cq.count++] = wc;
}

void adapter_complete_sends(struct ib_qp *qp)
{
	for (; qp->sends; qp->sends--)
		complete((struct ib_wc){ .wr_id = qp->send_id, .qp = qp, .opcode = IB_WC_SEND });
}

/* Returns how many bytes did not fit. */
static u32 scatter(const struct ib_recv_wr *request, const u8 *bytes, u32 left)
{
	for (int i = 0; i < request->num_sge && left; i++) {
		struct page *page = page_at(request->sg_list[i].addr);

		page->written = min(left, page->size);
		ASAN_UNPOISON_MEMORY_REGION(page->bytes, page->written);
		memcpy(page->bytes, bytes, page->written);
		ASAN_POISON_MEMORY_REGION(page->bytes, ALIGN(page->written, 8));
		bytes += page->written;
		left -= page->written;
	}
	return left;
}

/* Returns false if no buffer is posted. */
bool adapter_receive(struct ib_qp *qp, const struct message *message)
{
	struct ib_wc wc = { .qp = qp, .opcode = IB_WC_RECV, .byte_len = message->len };
	struct ib_srq *queue = qp->srq ?: qp->own_queue;
	const struct ib_recv_wr *request;

	if (queue->head == queue->tail)
		return false;
	request = queue->requests[queue->tail++ % queue->size];
	wc.wr_id = request->wr_id;
	if (message->events & RIG_WRITE) {
		wc.opcode = IB_WC_RECV_RDMA_WITH_IMM;
	} else if (scatter(request, message->bytes, message->len)) {
		wc.status = IB_WC_LOC_LEN_ERR;
		outcome.overflowed = true;
	}
	complete(wc);
	return true;
}

int ib_poll_cq(struct ib_cq *cq, int most, struct ib_wc *wcs)
{
	int count = cq->count;

	CHECK(count <= most);
	memcpy(wcs, cq->entries, count * sizeof(*wcs));
	cq->count = 0;
	return count;
}

void ibduo_poller_init(struct ibduo_poller *poller, struct ibduo_env *env,
		       int (*poll)(struct napi_struct *napi, int budget), bool transmit)
{
	poller->env = env;
	poller->napi.poll = poll;
}

int ibduo_poller_create_cq(struct ibduo_poller *poller, unsigned int entries, unsigned int vector)
{
	poller->wcs = calloc(IBDUO_POLL_BATCH, sizeof(*poller->wcs));
	poller->cq = &the_cq;
	poller->spare = entries;
	return 0;
}

void ibduo_poller_destroy_cq(struct ibduo_poller *poller)
{
	poller->cq = NULL;
	free(poller->wcs);
}

void ibduo_poller_break(struct ibduo_poller *poller)
{
	poller->broken = true;
}

void ibduo_poller_pause(struct ibduo_poller *poller)
{
	poller->pauses++;
}

void ibduo_poller_resume(struct ibduo_poller *poller)
{
	CHECK(poller->pauses--);
}

void ibduo_poller_sample(struct ibduo_poller *poller, u32 packets, u32 bytes)
{
}

int ibduo_poller_finish(struct ibduo_poller *poller, int done, int budget)
{
	return done;
}

/* Only the datagram QP has cells, for routing headers. */
int ibduo_cells_alloc(struct ibduo_cells *cells, struct ib_device *ibdev, unsigned int count,
		      unsigned int size, enum dma_data_direction direction)
{
	return -ENOMEM;
}

void ibduo_cells_free(struct ibduo_cells *cells, struct ib_device *ibdev)
{
}
