/* SPDX-License-Identifier: GPL-2.0 */
/* As much of verbs as a receiver takes. rig/adapter.c has the rest. */
#ifndef _SHIM_VERBS_H
#define _SHIM_VERBS_H

enum dma_data_direction { DMA_FROM_DEVICE };
enum { RDMA_DRIVER_RXE = 1 };
enum { IB_QPT_RC, IB_SRQT_BASIC, IB_SIGNAL_REQ_WR, IB_QPS_ERR, IB_QP_STATE };
enum { IB_WR_SEND, IB_WR_SEND_WITH_IMM, IB_SEND_SIGNALED };
enum { IB_WC_SEND, IB_WC_RECV, IB_WC_RECV_RDMA_WITH_IMM };
enum { IB_CQ_NEXT_COMP = 1, IB_CQ_REPORT_MISSED_EVENTS = 2 };
enum {
	IB_EVENT_QP_LAST_WQE_REACHED, IB_EVENT_QP_REQ_ERR, IB_EVENT_QP_ACCESS_ERR,
	IB_EVENT_QP_FATAL,
};

enum ib_wc_status {
	IB_WC_SUCCESS, IB_WC_WR_FLUSH_ERR, IB_WC_LOC_LEN_ERR, IB_WC_RNR_RETRY_EXC_ERR,
	IB_WC_RETRY_EXC_ERR, IB_WC_BAD_RESP_ERR, IB_WC_REM_INV_REQ_ERR, IB_WC_REM_ACCESS_ERR,
	IB_WC_REM_OP_ERR,
};

struct ib_device_attr {
	int max_srq, max_srq_wr, max_srq_sge, max_qp_wr, max_recv_sge, max_cqe;
};

struct ib_device {
	struct ib_device_attr attrs;
	void *dma_device;
	struct {
		int driver_id;
	} ops;
};

struct ib_pd {
	u32 local_dma_lkey;
};

union ib_gid {
	u8 raw[16];
};

union rdma_network_hdr;

struct ib_grh {
	u8 bytes[40];
};

struct ib_event {
	int event;
};

struct ib_sge {
	u64 addr;
	u32 length, lkey;
};

struct ib_recv_wr {
	struct ib_recv_wr *next;
	u64 wr_id;
	struct ib_sge *sg_list;
	int num_sge;
};

struct ib_send_wr {
	u64 wr_id;
	int opcode, send_flags;
	struct {
		__be32 imm_data;
	} ex;
};

struct ib_rdma_wr {
	struct ib_send_wr wr;
};

struct ib_wc {
	u64 wr_id;
	struct ib_qp *qp;
	enum ib_wc_status status;
	int opcode;
	u32 byte_len;
};

struct ib_srq_init_attr {
	int srq_type;
	struct {
		u32 max_wr, max_sge;
	} attr;
};

struct ib_qp_init_attr {
	void (*event_handler)(struct ib_event *event, void *context);
	void *qp_context;
	struct ib_cq *send_cq, *recv_cq;
	struct ib_srq *srq;
	int qp_type, sq_sig_type;
	struct {
		u32 max_send_wr, max_recv_wr, max_send_sge, max_recv_sge;
	} cap;
};

struct ib_qp_attr {
	int qp_state;
};

struct ib_qp {
	void *qp_context;
	struct ib_srq *srq, *own_queue;
	/* The sends that have yet to complete, and the last one's immediate data. */
	u32 sends;
	u64 send_id;
	u32 immediate;
};

#define ib_uses_virt_dma(...) false

struct ib_qp *ib_create_qp(struct ib_pd *pd, struct ib_qp_init_attr *attr);
int ib_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask);
int ib_destroy_qp(struct ib_qp *qp);
struct ib_srq *ib_create_srq(struct ib_pd *pd, struct ib_srq_init_attr *attr);
void ib_destroy_srq(struct ib_srq *srq);
int ib_post_send(struct ib_qp *qp, const struct ib_send_wr *wr, const struct ib_send_wr **bad);
int ib_post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad);
int ib_post_srq_recv(struct ib_srq *srq, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad);
int ib_poll_cq(struct ib_cq *cq, int most, struct ib_wc *wcs);
int ib_req_notify_cq(struct ib_cq *cq, int flags);
void ib_dma_sync_single_for_cpu(struct ib_device *device, u64 address, size_t len, int direction);
void ib_dma_sync_single_for_device(struct ib_device *device, u64 address, size_t len,
				   int direction);

#endif
