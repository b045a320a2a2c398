// SPDX-License-Identifier: GPL-2.0
/* The datagram QP: its life and its completions. */

#include <linux/log2.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "datapath.h"

static void ibduo_datagram_sent(struct ibduo_poller *poller,
				const struct ib_wc *wc)
{
	struct ibduo_datagram *datagram = container_of(poller, typeof(*datagram),
						       reaper.poller);

	datagram->completed |= ibduo_ring_complete(&datagram->ring, wc);
}

static int ibduo_datagram_poll_tx(struct napi_struct *napi, int budget)
{
	struct ibduo_datagram *datagram = container_of(napi, typeof(*datagram),
						       reaper.poller.napi);
	struct ibduo_poller *poller = &datagram->reaper.poller;
	int done = ibduo_poller_run(poller, budget, ibduo_datagram_sent);
	unsigned long waiters;
	unsigned int i;

	if (done) {
		for_each_set_bit(i, &datagram->completed, IBDUO_MAX_QUEUES)
			napi_schedule(&datagram->queues[i].reaper.poller.napi);
		datagram->completed = 0;

		waiters = ibduo_ring_take_waiters(&datagram->ring, U32_MAX);
		for_each_set_bit(i, &waiters, IBDUO_MAX_QUEUES)
			ibduo_queue_resume(&datagram->queues[i]);
	}
	return ibduo_reaper_finish(&datagram->reaper, done, budget, NULL);
}

/* A RoCE port hands a group's packets to its members on every VLAN. */
static bool ibduo_datagram_is_stray(const struct ibduo_identity *own,
				    const struct ib_wc *wc)
{
	bool tagged = wc->wc_flags & IB_WC_WITH_VLAN &&
		      wc->vlan_id < VLAN_VID_MASK;

	return own->vlan != (tagged ? wc->vlan_id : 0);
}

/* Returns PACKET_LOOPBACK for our own multicast, which may come back to us. */
static u8 ibduo_datagram_type(struct ibduo_datagram *datagram,
			      const struct ib_wc *wc, union ib_gid *source)
{
	const struct ibduo_identity *own = datagram->env->identity;
	union ib_gid dest;

	if (!(wc->wc_flags & IB_WC_GRH))
		return PACKET_HOST;
	if (ibduo_datagram_is_stray(own, wc)) {
		ibduo_count(datagram->env->events, IBDUO_RX_OTHER_VLAN);
		return PACKET_OTHERHOST;
	}

	ib_get_gids_from_rdma_hdr(ibduo_pool_open_grh(ibduo_wc_buffer(wc)),
				  wc->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE ?
				  wc->network_hdr_type : datagram->network,
				  source, &dest);
	ibduo_pool_close_grh(ibduo_wc_buffer(wc));

	if (!rdma_is_multicast_addr((struct in6_addr *)&dest))
		return PACKET_HOST;
	if (wc->src_qp == datagram->qpn &&
	    !memcmp(source, &own->gid, sizeof(*source)))
		return PACKET_LOOPBACK;
	return memcmp(&dest, &own->broadcast, sizeof(dest)) ? PACKET_MULTICAST :
							      PACKET_BROADCAST;
}

/* The stack would sum it piece by piece, but its page still holds all of it. */
static void ibduo_datagram_sum(struct sk_buff *skb)
{
	const struct skb_shared_info *shinfo = skb_shinfo(skb);

	if (shinfo->nr_frags != 1)
		return;
	skb->csum = csum_partial(skb_frag_address(shinfo->frags) -
				 skb_headlen(skb), skb->len, 0);
	skb->ip_summed = CHECKSUM_COMPLETE;
	skb->csum_complete_sw = 1;
}

static void ibduo_datagram_deliver(struct ibduo_datagram *datagram,
				   const struct ib_wc *wc)
{
	struct ibduo_datapath *dp = container_of(datagram, typeof(*dp),
						 datagram);
	struct ibduo_env *env = datagram->env;
	struct ibduo_packet packet;
	union ib_gid source;
	u8 type;

	type = ibduo_datagram_type(datagram, wc, &source);
	if (type == PACKET_LOOPBACK || type == PACKET_OTHERHOST ||
	    !ibduo_rx_frame(&datagram->rx, &packet, ibduo_wc_buffer(wc),
			    wc->byte_len - sizeof(struct ib_grh)))
		return;

	WRITE_ONCE(*ibduo_silence_slot(&dp->silence, wc->slid, wc->src_qp),
		   jiffies);
	packet.skb->pkt_type = type;
	if (type != PACKET_HOST &&
	    ibduo_is_resolution(packet.skb->data, skb_headlen(packet.skb),
				packet.skb->protocol))
		ibduo_peer_heard(dp, source.raw, wc->src_qp, wc->slid);
	if (type == PACKET_MULTICAST)
		ibduo_count(env->events, IBDUO_RX_MULTICAST);
	if (datagram->adapter_csum && wc->wc_flags & IB_WC_IP_CSUM_OK &&
	    env->dev->features & NETIF_F_RXCSUM) {
		packet.skb->ip_summed = CHECKSUM_UNNECESSARY;
		ibduo_count(env->events, IBDUO_RX_CSUM_ADAPTER);
	} else if (packet.headers.protocol) {
		ibduo_datagram_sum(packet.skb);
	}
	ibduo_rx_deliver(&datagram->rx, &packet, IBDUO_DATAGRAM);
}

static void ibduo_datagram_received(struct ibduo_poller *poller,
				    const struct ib_wc *wc)
{
	struct ibduo_datagram *datagram = container_of(poller, typeof(*datagram),
						       rx.poller);

	if (likely(wc->status == IB_WC_SUCCESS)) {
		ibduo_datagram_deliver(datagram, wc);
	} else {
		if (wc->status != IB_WC_WR_FLUSH_ERR)
			ibduo_drop(datagram->env->events, NULL,
				   IBDUO_RX_DROP_RECV_ERROR);
		/* A broken QP would only flush what we repost. */
		ibduo_pool_follow_load(&datagram->pool, 0);
		ibduo_endpoint_fail_wc(&datagram->endpoint, wc);
	}
	ibduo_pool_recycle(ibduo_wc_buffer(wc));
}

static int ibduo_datagram_poll_rx(struct napi_struct *napi, int budget)
{
	struct ibduo_rx *rx = container_of(napi, typeof(*rx), poller.napi);
	int done = ibduo_poller_run(&rx->poller, budget,
				    ibduo_datagram_received);

	return ibduo_rx_finish(rx, done, budget);
}

void ibduo_datagram_init(struct ibduo_datagram *datagram, struct ibduo_env *env,
			 struct ibduo_queue *queues)
{
	const struct ib_device_attr *caps = &env->ibdev->attrs;

	datagram->env = env;
	datagram->queues = queues;
	/* The adapter may have these for an InfiniBand port besides ours. */
	datagram->adapter_csum = caps->device_cap_flags & IB_DEVICE_UD_IP_CSUM &&
				 rdma_protocol_ib(env->ibdev, env->port_num);
	datagram->adapter_lso = datagram->adapter_csum &&
				caps->kernel_cap_flags & IBK_UD_TSO;
	INIT_LIST_HEAD(&datagram->retired_ahs);
	spin_lock_init(&datagram->producer_lock);
	ibduo_poller_init(&datagram->reaper.poller, env, ibduo_datagram_poll_tx,
			  true);
	ibduo_rx_init(&datagram->rx, env, 0, ibduo_datagram_poll_rx);

	datagram->ring.env = env;
	datagram->ring.endpoint = &datagram->endpoint;
	datagram->ring.reaper = &datagram->reaper;
	datagram->ring.totals = datagram->totals;
}

static void ibduo_datagram_destroy_cqs(struct ibduo_datagram *datagram)
{
	ibduo_poller_destroy_cq(&datagram->rx.poller);
	ibduo_poller_destroy_cq(&datagram->reaper.poller);
}

static int ibduo_datagram_create_qp(struct ibduo_datagram *datagram)
{
	const struct ib_device_attr *caps = &datagram->env->ibdev->attrs;
	const struct ibduo_datagram_sizes *sizes = &datagram->sizes;
	struct ibduo_poller *tx = &datagram->reaper.poller;
	/* Spreads the interfaces of a host over the vectors. */
	unsigned int vector = get_random_u16();
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_UD,
		.cap.max_send_wr = sizes->tx,
		.cap.max_recv_wr = sizes->rx,
		.cap.max_send_sge = datagram->ring.max_sge,
		.cap.max_recv_sge = DIV_ROUND_UP(sizes->port_mtu, PAGE_SIZE) + 1,
	};
	int err;

	if (datagram->adapter_lso)
		attr.create_flags |= IB_QP_CREATE_IPOIB_UD_LSO;
	if (caps->kernel_cap_flags & IBK_BLOCK_MULTICAST_LOOPBACK)
		attr.create_flags |= IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
	/* Omni-Path peers expect a QPN from the range that this selects. */
	if (caps->kernel_cap_flags & IBK_RDMA_NETDEV_OPA)
		attr.create_flags |= IB_QP_CREATE_NETDEV_USE;

	err = ibduo_poller_create_cq(tx, sizes->tx, vector + 1) ?:
	      ibduo_poller_create_cq(&datagram->rx.poller, sizes->rx, vector);
	if (err)
		goto destroy_cqs;

	attr.recv_cq = datagram->rx.poller.cq;
	err = ibduo_endpoint_create(&datagram->endpoint, tx,
				    datagram->env->link_task, &attr);
	if (err)
		goto destroy_cqs;

	datagram->endpoint.fault = IBDUO_FAULT_LOCAL;
	datagram->qpn = datagram->endpoint.qp->qp_num;
	datagram->pool.qp = datagram->endpoint.qp;
	return 0;

destroy_cqs:
	ibduo_datagram_destroy_cqs(datagram);
	return err;
}

/* Takes the ring sizes as wishes, and keeps what the adapter allows. */
int ibduo_datagram_create(struct ibduo_datagram *datagram,
			  const struct ibduo_datagram_sizes *wanted)
{
	const struct ib_device_attr *caps = &datagram->env->ibdev->attrs;
	struct ibduo_datagram_sizes *sizes = &datagram->sizes;
	u32 most = min(caps->max_qp_wr, caps->max_cqe);
	struct ibduo_ring *ring = &datagram->ring;
	int err;

	*sizes = *wanted;
	sizes->tx = rounddown_pow_of_two(min(sizes->tx, most));
	sizes->rx = min(sizes->rx, most);
	datagram->reaper.capacity = sizes->tx;
	ring->size = sizes->tx;
	ring->max_sge = min_t(u32, IBDUO_MAX_SEND_SGE, caps->max_send_sge);

	ring->batch = kvzalloc(sizeof(*ring->batch), GFP_KERNEL);
	if (!ring->batch)
		return -ENOMEM;
	err = ibduo_ring_alloc(ring);
	if (err)
		goto free_batch;
	err = ibduo_pool_alloc(&datagram->pool, &datagram->rx, sizes->rx,
			       sizes->port_mtu, true);
	if (err)
		goto free_ring;
	err = ibduo_datagram_create_qp(datagram);
	if (err)
		goto free_pool;
	return 0;

free_pool:
	ibduo_pool_free(&datagram->pool);
free_ring:
	ibduo_ring_free(ring);
free_batch:
	kvfree(ring->batch);
	return err;
}

/* The adapter has let go of every buffer, and both NAPIs are paused. */
static void ibduo_datagram_reclaim(struct ibduo_datagram *datagram)
{
	ibduo_poller_discard(&datagram->reaper.poller);
	ibduo_poller_discard(&datagram->rx.poller);
	ibduo_ring_abandon(&datagram->ring);
	ibduo_pool_reclaim(&datagram->pool);
	ibduo_pages_destroy(&datagram->rx.pages);
	ibduo_ah_collect(datagram);
	datagram->live = false;
}

static void ibduo_datagram_pause(struct ibduo_datagram *datagram)
{
	ibduo_poller_pause(&datagram->reaper.poller);
	ibduo_poller_pause(&datagram->rx.poller);
}

static void ibduo_datagram_resume(struct ibduo_datagram *datagram)
{
	ibduo_poller_resume(&datagram->rx.poller);
	ibduo_poller_resume(&datagram->reaper.poller);
}

/* The QP has been halted, whether or not that worked, and is in no group. */
static void ibduo_datagram_destroy_qp(struct ibduo_datagram *datagram)
{
	if (!datagram->endpoint.qp)
		return;
	ibduo_datagram_pause(datagram);
	ib_destroy_qp(datagram->endpoint.qp);
	datagram->endpoint.qp = NULL;
	ibduo_datagram_reclaim(datagram);
	ibduo_datagram_resume(datagram);
	ibduo_datagram_destroy_cqs(datagram);
}

void ibduo_datagram_destroy(struct ibduo_datagram *datagram)
{
	ibduo_datagram_destroy_qp(datagram);
	ibduo_pool_free(&datagram->pool);
	ibduo_ring_free(&datagram->ring);
	kvfree(datagram->ring.batch);
}

/* A fault keeps producers away from the ring. */
static void ibduo_datagram_set_fault(struct ibduo_datagram *datagram,
				     enum ibduo_fault fault)
{
	spin_lock_bh(&datagram->producer_lock);
	WRITE_ONCE(datagram->endpoint.fault, fault);
	spin_unlock_bh(&datagram->producer_lock);
}

/*
 * Resets the QP, which ends all DMA without waiting for a completion. If the
 * adapter fails even that, the buffers stay until a later reset or destroy.
 */
int ibduo_datagram_halt(struct ibduo_datagram *datagram)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RESET };
	int err;

	if (!datagram->live)
		return 0;
	ibduo_datagram_set_fault(datagram, IBDUO_FAULT_LOCAL);
	/* Sends that completed unawaited must not count as lost. */
	ibduo_poller_kick(&datagram->reaper.poller);

	ibduo_datagram_pause(datagram);
	err = ib_modify_qp(datagram->endpoint.qp, &attr, IB_QP_STATE);
	if (!err)
		ibduo_datagram_reclaim(datagram);
	ibduo_datagram_resume(datagram);
	return err;
}

/* A CQ in error stays so, and a QP cannot change its CQs. */
bool ibduo_datagram_is_lost(const struct ibduo_datagram *datagram)
{
	return !ibduo_poller_cq(&datagram->reaper.poller) ||
	       !ibduo_poller_cq(&datagram->rx.poller);
}

/* Replaces the QP, and so the QPN, if it is past saving. It is in no group. */
int ibduo_datagram_repair(struct ibduo_datagram *datagram)
{
	if (!ibduo_datagram_halt(datagram) && !ibduo_datagram_is_lost(datagram))
		return 0;
	ibduo_datagram_destroy_qp(datagram);
	return ibduo_datagram_create_qp(datagram);
}

static int ibduo_datagram_raise(struct ibduo_datagram *datagram)
{
	struct ib_qp *qp = datagram->endpoint.qp;
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_INIT,
		.port_num = datagram->env->port_num,
		.pkey_index = datagram->env->identity->pkey_index,
		.qkey = datagram->env->qkey,
	};
	int err;

	err = ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_PORT |
			   IB_QP_PKEY_INDEX | IB_QP_QKEY);
	if (err)
		return err;

	ibduo_pool_follow_load(&datagram->pool, datagram->sizes.rx_idle);
	ibduo_pool_refill(&datagram->pool);

	attr.qp_state = IB_QPS_RTR;
	err = ib_modify_qp(qp, &attr, IB_QP_STATE);
	if (err)
		return err;
	attr.qp_state = IB_QPS_RTS;
	return ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN);
}

/* Also brings the QP back from any error, under the same number. */
int ibduo_datagram_start(struct ibduo_datagram *datagram)
{
	const struct ib_gid_attr *source = datagram->env->identity->source;
	struct ibduo_rx *rx = &datagram->rx;
	int err;

	err = ibduo_datagram_halt(datagram);
	if (err)
		return err;

	ibduo_poller_pause(&rx->poller);
	datagram->network = source ? rdma_gid_attr_network_type(source) :
				     RDMA_NETWORK_IB;
	err = ibduo_pages_create(&rx->pages, datagram->env, &rx->poller.napi,
				 false);
	if (!err) {
		datagram->live = true;
		err = ibduo_datagram_raise(datagram);
	}
	if (err)
		ibduo_datagram_halt(datagram);
	else
		ibduo_datagram_set_fault(datagram, IBDUO_FAULT_NONE);
	ibduo_poller_resume(&rx->poller);
	return err;
}

int ibduo_datagram_set_qkey(struct ibduo_datagram *datagram, u32 qkey)
{
	struct ib_qp_attr attr = { .qkey = qkey };

	WRITE_ONCE(datagram->env->qkey, qkey);
	return ib_modify_qp(datagram->endpoint.qp, &attr, IB_QP_QKEY);
}
