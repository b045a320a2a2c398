/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ibduo

#if !defined(_TRACE_IBDUO_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_IBDUO_H

#include <linux/netdevice.h>
#include <linux/tracepoint.h>
#include <rdma/ib_verbs.h>

#define IBDUO_TRACE_WORD 24

DECLARE_EVENT_CLASS(ibduo_post,
		    TP_PROTO(const struct ib_qp *qp, unsigned int requests, int error),
		    TP_ARGS(qp, requests, error),
		    TP_STRUCT__entry(__field(u32, qpn)
				     __field(unsigned int, requests)
				     __field(int, error)),
		    TP_fast_assign(__entry->qpn = qp ? qp->qp_num : 0;
				   __entry->requests = requests;
				   __entry->error = error;),
		    TP_printk("qpn=%#x requests=%u error=%d", __entry->qpn,
			      __entry->requests, __entry->error));

DEFINE_EVENT(ibduo_post, ibduo_post_send,
	     TP_PROTO(const struct ib_qp *qp, unsigned int requests, int error),
	     TP_ARGS(qp, requests, error));

/* A post to a shared receive queue shows QPN 0. */
DEFINE_EVENT(ibduo_post, ibduo_post_recv,
	     TP_PROTO(const struct ib_qp *qp, unsigned int requests, int error),
	     TP_ARGS(qp, requests, error));

TRACE_EVENT(ibduo_completion,
	    TP_PROTO(const struct ib_wc *wc),
	    TP_ARGS(wc),
	    TP_STRUCT__entry(__field(u32, qpn)
			     __field(u32, status)
			     __field(u32, opcode)
			     __field(u32, bytes)),
	    TP_fast_assign(__entry->qpn = wc->qp->qp_num;
			   __entry->status = wc->status;
			   __entry->opcode = wc->status ? 0 : wc->opcode;
			   __entry->bytes = __entry->opcode & IB_WC_RECV ?
					    wc->byte_len : 0;),
	    TP_printk("qpn=%#x status=%u opcode=%u bytes=%u", __entry->qpn,
		      __entry->status, __entry->opcode, __entry->bytes));

/* @gid names the far end, or this end for the link itself. */
TRACE_EVENT(ibduo_state,
	    TP_PROTO(const struct net_device *dev, const char *object,
		     const u8 *gid, const char *from, const char *to),
	    TP_ARGS(dev, object, gid, from, to),
	    TP_STRUCT__entry(__array(char, dev, IFNAMSIZ)
			     __array(char, object, IBDUO_TRACE_WORD)
			     __array(u8, gid, sizeof(union ib_gid))
			     __array(char, from, IBDUO_TRACE_WORD)
			     __array(char, to, IBDUO_TRACE_WORD)),
	    TP_fast_assign(strscpy(__entry->dev, dev->name, IFNAMSIZ);
			   strscpy(__entry->object, object, IBDUO_TRACE_WORD);
			   memcpy(__entry->gid, gid, sizeof(union ib_gid));
			   strscpy(__entry->from, from, IBDUO_TRACE_WORD);
			   strscpy(__entry->to, to, IBDUO_TRACE_WORD);),
	    TP_printk("%s %s %pI6c %s -> %s", __entry->dev, __entry->object,
		      __entry->gid, __entry->from, __entry->to));

#endif /* _TRACE_IBDUO_H */

#include <trace/define_trace.h>
