/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_IRQ_H
#define HCASIM_IRQ_H

#include <linux/irq_work.h>
#include <linux/smp.h>

/* An interrupt that runs its handler in hard-irq context on one CPU. */
struct hcasim_irq {
	call_single_data_t ipi;
	struct irq_work work;
	atomic_t ipi_in_flight;
	unsigned int cpu;
};

void hcasim_irq_init(struct hcasim_irq *irq, unsigned int vector,
		     void (*handler)(struct irq_work *));
void hcasim_irq_raise(struct hcasim_irq *irq);
void hcasim_irq_sync(struct hcasim_irq *irq);

#endif /* HCASIM_IRQ_H */
