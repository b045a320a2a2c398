// SPDX-License-Identifier: GPL-2.0
/* Completion queues under NAPI, and their interrupt moderation. */

#include "owner.h"
#include "poller.h"

static const struct ibduo_moderation *
ibduo_poller_moderation(const struct ibduo_poller *poller)
{
	return poller->transmit ? &poller->env->tx_moderation :
				  &poller->env->rx_moderation;
}

static void ibduo_poller_gather(struct ibduo_poller *poller, bool on)
{
	if (!rdma_set_cq_moderation(poller->cq, on ? IBDUO_STREAM_FRAMES : 0,
				    on ? IBDUO_STREAM_USECS : 0))
		WRITE_ONCE(poller->stream.moderated, on);
}

static void ibduo_poller_adapt(struct work_struct *work)
{
	struct ibduo_poller *poller = container_of(work, typeof(*poller),
						   dim.work);
	struct dim *dim = &poller->dim;
	struct dim_cq_moder profile;

	/* Without DIM, this work serves the watch for streams. */
	if (!READ_ONCE(ibduo_poller_moderation(poller)->adaptive)) {
		ibduo_poller_gather(poller, READ_ONCE(poller->stream.found));
		return;
	}
	if (poller->transmit)
		profile = net_dim_get_tx_moderation(dim->mode, dim->profile_ix);
	else
		profile = net_dim_get_rx_moderation(dim->mode, dim->profile_ix);
	rdma_set_cq_moderation(poller->cq, profile.pkts, profile.usec);
	dim->state = DIM_START_MEASURE;
}

/* Takes running totals. Call from the poll function, before it completes. */
void ibduo_poller_sample(struct ibduo_poller *poller, u32 packets, u32 bytes)
{
	struct dim_sample sample = {};

	if (!poller->cq)
		return;
	dim_update_sample(READ_ONCE(poller->interrupts), packets, bytes,
			  &sample);
	net_dim(&poller->dim, sample);
}

static void ibduo_poller_stop_adapting(struct ibduo_poller *poller)
{
	cancel_work_sync(&poller->dim.work);
	poller->dim.state = DIM_START_MEASURE;
	ibduo_stream_forget(&poller->stream);
	poller->stream.moderated = false;
}

/* Gives the CQ the interface's settings. */
int ibduo_poller_moderate(struct ibduo_poller *poller)
{
	const struct ibduo_moderation *wanted = ibduo_poller_moderation(poller);
	int err;

	if (!poller->cq)
		return 0;
	ibduo_poller_pause(poller);
	ibduo_poller_stop_adapting(poller);
	err = rdma_set_cq_moderation(poller->cq, wanted->frames, wanted->usecs);
	ibduo_poller_resume(poller);
	return err;
}

static void ibduo_poller_interrupt(struct ib_cq *cq, void *context)
{
	struct ibduo_poller *poller = context;

	ibduo_count(poller->env->events, poller->transmit ?
		    IBDUO_TX_INTERRUPTS : IBDUO_RX_INTERRUPTS);
	WRITE_ONCE(poller->interrupts, poller->interrupts + 1);

	/*
	 * Nothing would run a softirq that a task raises, and we cannot run it
	 * here, where a software adapter holds its CQ's lock.
	 */
	if (unlikely(!irq_count()))
		irq_work_queue(&poller->relay);
	else
		napi_schedule(&poller->napi);
}

static void ibduo_poller_relay(struct irq_work *work)
{
	napi_schedule(&container_of(work, struct ibduo_poller, relay)->napi);
}

/* The owner then ends whatever uses the CQ, and replaces it. */
void ibduo_poller_break(struct ibduo_poller *poller)
{
	WRITE_ONCE(poller->broken, true);
	ibduo_task_wake(poller->env->link_task);
}

static void ibduo_poller_event(struct ib_event *event, void *context)
{
	ibduo_poller_break(context);
}

static void ibduo_poller_timer(struct timer_list *timer)
{
	struct ibduo_poller *poller = container_of(timer, typeof(*poller),
						   retry);

	napi_schedule(&poller->napi);
}

/* The poller starts paused. */
void ibduo_poller_init(struct ibduo_poller *poller, struct ibduo_env *env,
		       int (*poll)(struct napi_struct *napi, int budget),
		       bool transmit)
{
	poller->env = env;
	poller->pauses = 1;
	poller->transmit = transmit;
	init_irq_work(&poller->relay, ibduo_poller_relay);
	timer_setup(&poller->retry, ibduo_poller_timer, 0);
	INIT_WORK(&poller->dim.work, ibduo_poller_adapt);
	if (transmit)
		netif_napi_add_tx(env->dev, &poller->napi, poll);
	else
		netif_napi_add(env->dev, &poller->napi, poll);
}

/* The memory stays in use for an RCU grace period. */
void ibduo_poller_exit(struct ibduo_poller *poller)
{
	timer_delete_sync(&poller->retry);
	__netif_napi_del(&poller->napi);
}

int ibduo_poller_create_cq(struct ibduo_poller *poller, unsigned int entries,
			   unsigned int vector)
{
	const struct ibduo_moderation *wanted = ibduo_poller_moderation(poller);
	struct ib_device *ibdev = poller->env->ibdev;
	struct ib_cq_init_attr attr = {
		.cqe = min_t(unsigned int, entries, ibdev->attrs.max_cqe),
		.comp_vector = vector % ibdev->num_comp_vectors,
	};
	struct ib_cq *cq;

	poller->wcs = kcalloc(IBDUO_POLL_BATCH, sizeof(*poller->wcs),
			      GFP_KERNEL);
	if (!poller->wcs)
		return -ENOMEM;

	cq = ib_create_cq(ibdev, ibduo_poller_interrupt, ibduo_poller_event,
			  poller, &attr);
	if (IS_ERR(cq)) {
		kfree(poller->wcs);
		return PTR_ERR(cq);
	}
	if (wanted->frames || wanted->usecs)
		rdma_set_cq_moderation(cq, wanted->frames, wanted->usecs);

	ibduo_poller_pause(poller);
	poller->cq = cq;
	poller->spare = attr.cqe;
	ibduo_poller_resume(poller);
	return 0;
}

void ibduo_poller_destroy_cq(struct ibduo_poller *poller)
{
	struct ib_cq *cq = poller->cq;

	if (!cq)
		return;
	ibduo_poller_pause(poller);
	ibduo_poller_stop_adapting(poller);
	poller->cq = NULL;
	ibduo_poller_resume(poller);

	/* A receive poll arms the CQ after it has completed. */
	if (!poller->transmit)
		synchronize_rcu_expedited();
	ib_destroy_cq(cq);
	irq_work_sync(&poller->relay);
	kfree(poller->wcs);
	WRITE_ONCE(poller->broken, false);
}

/* Not every provider removes a QP's completions when it is reset. */
void ibduo_poller_discard(struct ibduo_poller *poller)
{
	struct ib_cq *cq = ibduo_poller_cq(poller);

	while (cq && ib_poll_cq(cq, IBDUO_POLL_BATCH, poller->wcs) > 0)
		;
}

/* Pauses nest. Only the owner pauses and resumes. */
void ibduo_poller_pause(struct ibduo_poller *poller)
{
	if (!poller->pauses++)
		napi_disable(&poller->napi);
}

void ibduo_poller_resume(struct ibduo_poller *poller)
{
	if (--poller->pauses)
		return;
	napi_enable(&poller->napi);
	/* An interrupt that came during the pause was lost. */
	ibduo_poller_kick(poller);
}

void ibduo_poller_kick(struct ibduo_poller *poller)
{
	local_bh_disable();
	napi_schedule(&poller->napi);
	local_bh_enable();
}

/* Ends a receive poll. The CQ stays unarmed while someone busy polls. */
int ibduo_poller_finish(struct ibduo_poller *poller, int done, int budget)
{
	const struct ibduo_moderation *set = &poller->env->rx_moderation;
	struct ib_cq *cq = ibduo_poller_cq(poller);

	/* The administrator's own moderation comes first. */
	if (done && !READ_ONCE(set->usecs) && !READ_ONCE(set->frames) &&
	    !READ_ONCE(set->adaptive) &&
	    ibduo_stream_watch(&poller->stream, poller->env, done))
		schedule_work(&poller->dim.work);

	if (done < budget && napi_complete_done(&poller->napi, done) && cq &&
	    ibduo_poller_arm(cq))
		napi_schedule(&poller->napi);
	return done;
}
