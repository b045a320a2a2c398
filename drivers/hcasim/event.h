/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_EVENT_H
#define HCASIM_EVENT_H

#include <linux/irq_work.h>
#include <rdma/ib_verbs.h>

/* The asynchronous events that one CQ, QP or SRQ has yet to report. */
struct hcasim_events {
	struct irq_work work;
	unsigned long pending;
	struct ib_event event;
	void (*handler)(struct ib_event *event, void *context);
	void *context;
};

void hcasim_events_init(struct hcasim_events *events, struct ib_event event,
			void (*handler)(struct ib_event *, void *), void *context);
void hcasim_events_raise(struct hcasim_events *events, enum ib_event_type type);
void hcasim_events_sync(struct hcasim_events *events);

#endif /* HCASIM_EVENT_H */
