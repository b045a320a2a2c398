// SPDX-License-Identifier: GPL-2.0
/* Asynchronous events, reported from an interrupt and never inside a verb. */

#include "event.h"

static void report_events(struct irq_work *work)
{
	struct hcasim_events *events = container_of(work, typeof(*events), work);
	unsigned long pending = xchg(&events->pending, 0);
	unsigned int type;

	for_each_set_bit(type, &pending, BITS_PER_LONG) {
		struct ib_event event = events->event;

		event.event = type;
		events->handler(&event, events->context);
	}
}

/* @event names the device and the object. @handler may be NULL. */
void hcasim_events_init(struct hcasim_events *events, struct ib_event event,
			void (*handler)(struct ib_event *, void *), void *context)
{
	init_irq_work(&events->work, report_events);
	events->event = event;
	events->handler = handler;
	events->context = context;
}

void hcasim_events_raise(struct hcasim_events *events, enum ib_event_type type)
{
	if (!events->handler)
		return;
	set_bit(type, &events->pending);
	irq_work_queue(&events->work);
}

void hcasim_events_sync(struct hcasim_events *events)
{
	irq_work_sync(&events->work);
}
