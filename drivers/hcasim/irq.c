// SPDX-License-Identifier: GPL-2.0
/*
 * Completion interrupts.
 *
 * Modules can queue irq_work only on their own CPU, and a cross-call to their
 * own CPU runs at once, under the caller's locks. So the handler is always
 * irq_work, and a cross-call carries the request to another CPU.
 */

#include <linux/cpumask.h>
#include <linux/sched.h>

#include "irq.h"

static void queue_here(void *data)
{
	struct hcasim_irq *irq = data;

	irq_work_queue(&irq->work);
	/* Pairs with hcasim_irq_sync(), after which @irq may be freed. */
	atomic_set_release(&irq->ipi_in_flight, 0);
}

void hcasim_irq_init(struct hcasim_irq *irq, unsigned int vector,
		     void (*handler)(struct irq_work *))
{
	INIT_CSD(&irq->ipi, queue_here, irq);
	init_irq_work(&irq->work, handler);
	irq->cpu = cpumask_local_spread(vector, NUMA_NO_NODE);
}

void hcasim_irq_raise(struct hcasim_irq *irq)
{
	lockdep_assert_irqs_disabled();

	if (irq->cpu == smp_processor_id()) {
		irq_work_queue(&irq->work);
		return;
	}

	/* A call in flight has yet to run the handler, so it serves for both. */
	if (atomic_xchg(&irq->ipi_in_flight, 1))
		return;
	/* An offline CPU's interrupts move elsewhere. */
	if (smp_call_function_single_async(irq->cpu, &irq->ipi))
		queue_here(irq);
}

void hcasim_irq_sync(struct hcasim_irq *irq)
{
	/* Pairs with queue_here(): the work is queued once this reads 0. */
	while (atomic_read_acquire(&irq->ipi_in_flight))
		cond_resched();
	irq_work_sync(&irq->work);
}
