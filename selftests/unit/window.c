// SPDX-License-Identifier: GPL-2.0
/*
 * Ring indices and express windows. The model's steps follow express.c, lane.c
 * and sender.c, and its arithmetic is the driver's own.
 */

#include <property.h>

#include "../../drivers/ibduo/datapath/window.h"

#define BASE		IBDUO_EXPRESS_BASE_WINDOW
#define MAX_SENDERS	12
/* Grants that may be under way on one connection. */
#define GRANT_DEPTH	4

/* Soon before a counter wraps, as 24 bits or as 32. */
static u32 near_wrap(u32 distance)
{
	return (one_in(2) ? 0 : random_u32() << 24) - uniform(0, distance);
}

static void indices_wrap(u32 number)
{
	u32 size = 1 << uniform(0, 14), used = between(0, size), wanted = between(0, size);
	u32 tail = near_wrap(2 * size), head = tail + used;
	int offset = (int)between(0, 3 * size) - (int)size;

	CHECK(ibduo_index_within(tail + offset, tail, head) == (offset >= 0 && offset < (int)used));
	CHECK(!ibduo_index_within(head, tail, head));
	CHECK(ibduo_index_room(tail, head, wanted, size) == (used + wanted <= size));
}

static void grants_wrap(u32 number)
{
	int credit = (int)between(0, 2 * IBDUO_EXPRESS_MAX_WINDOW) - IBDUO_EXPRESS_MAX_WINDOW;
	u32 messages = near_wrap(2 * IBDUO_EXPRESS_MAX_WINDOW), limit = messages + credit;
	u32 grant = (limit & IBDUO_GRANT_LIMIT) | (random_u32() & IBDUO_GRANT_FEATURES);

	CHECK(ibduo_credit(limit, messages) == credit);
	CHECK(ibduo_grant_credit(grant, messages) == credit);
}

struct connection {
	/* The sender. */
	u32 posted, credit_limit, packets_left;
	/* The wire, which keeps order. Messages under way are posted - received. */
	u32 grants[GRANT_DEPTH], grants_sent, grants_taken;
	/* The receiver. */
	u32 received, limit, window;
	bool grant_owed;
};

struct model {
	struct ibduo_reserve reserve;
	struct connection connections[MAX_SENDERS];
	u32 count, largest_packet;
};

static void resize(struct model *model, struct connection *c, u32 window)
{
	ibduo_reserve_move(&model->reserve, c->window, window);
	c->window = window;
}

static void settle(struct model *model, struct connection *c, bool busy)
{
	int credit = ibduo_credit(c->limit, c->received);
	bool due = ibduo_grant_is_due(credit, c->window);

	if ((!due && !c->grant_owed) || c->grants_sent - c->grants_taken == GRANT_DEPTH)
		return;
	if (due) {
		resize(model, c, ibduo_window_next(&model->reserve, c->window, credit, busy));
		CHECK((int)c->window >= credit);
	}
	c->limit = c->received + c->window;
	c->grants[c->grants_sent++ % GRANT_DEPTH] = c->limit & IBDUO_GRANT_LIMIT;
	c->grant_owed = false;
}

/* Each of these three returns false if it has nothing to do. */
static bool send_packet(struct model *model, struct connection *c, bool busy)
{
	if (!c->packets_left || ibduo_credit(c->credit_limit, c->posted) <= 0)
		return false;
	c->packets_left--;
	c->posted += between(1, model->largest_packet);
	return true;
}

static bool receive_message(struct model *model, struct connection *c, bool busy)
{
	if (c->received == c->posted)
		return false;
	c->received++;
	settle(model, c, busy);
	return true;
}

static bool take_grant(struct model *model, struct connection *c, bool busy)
{
	u32 grant = c->grants[c->grants_taken % GRANT_DEPTH];
	int credit = ibduo_grant_credit(grant, c->posted);

	if (c->grants_taken == c->grants_sent)
		return false;
	/* The sender would take more for a protocol error. */
	CHECK(abs(credit) <= (int)IBDUO_EXPRESS_MAX_WINDOW);
	c->credit_limit = c->posted + credit;
	c->grants_taken++;
	settle(model, c, busy);
	return true;
}

static bool (*const steps[])(struct model *model, struct connection *c, bool busy) = {
	send_packet, receive_message, take_grant
};

static void lapse(struct model *model, struct connection *c)
{
	if (c->window == BASE)
		return;
	resize(model, c, BASE);
	c->grant_owed = true;
	settle(model, c, false);
}

static void check_books(const struct model *model)
{
	u32 used = 0, holders = 0;

	for (u32 i = 0; i < model->count; i++) {
		const struct connection *c = &model->connections[i];

		CHECK(c->window >= BASE && c->window <= IBDUO_WINDOW_LIMIT);
		CHECK(c->posted - c->received < IBDUO_WINDOW_LIMIT + model->largest_packet);
		used += c->window - BASE;
		holders += c->window > BASE;
	}
	CHECK(model->reserve.used == used && model->reserve.holders == holders);
	CHECK(used <= model->reserve.size);
}

/* Takes any one step that is possible. */
static bool step(struct model *model, bool busy)
{
	u32 choices = model->count * COUNT_OF(steps), first = uniform(0, choices - 1);

	for (u32 i = first; i < first + choices; i++) {
		struct connection *c = &model->connections[i % choices / COUNT_OF(steps)];

		if (steps[i % COUNT_OF(steps)](model, c, busy)) {
			check_books(model);
			return !has_failed;
		}
	}
	return false;
}

static void start(struct model *model, u32 count, u32 reserve)
{
	*model = (struct model){
		.reserve.size = reserve,
		.count = count,
		.largest_packet = between(1, IBDUO_EXPRESS_MAX_MESSAGES),
	};
	for (u32 i = 0; i < count; i++) {
		u32 first = near_wrap(200);

		model->connections[i] = (struct connection){
			.posted = first, .credit_limit = first + BASE,
			.received = first, .limit = first + BASE, .window = BASE,
		};
	}
}

static void every_packet_gets_through(u32 number)
{
	struct model model;

	start(&model, between(1, MAX_SENDERS), between(0, 256));
	for (u32 i = 0; i < model.count; i++)
		model.connections[i].packets_left = between(0, 100);

	while (step(&model, !one_in(4)))
		if (one_in(200))
			lapse(&model, &model.connections[uniform(0, model.count - 1)]);
	for (u32 i = 0; i < model.count; i++)
		CHECK(!model.connections[i].packets_left);

	for (u32 i = 0; i < model.count; i++)
		lapse(&model, &model.connections[i]);
	CHECK(!model.reserve.used && !model.reserve.holders);
}

/* Each starts once the earlier ones have taken all that they can. */
static void busy_senders_share(u32 number)
{
	u32 count = between(1, MAX_SENDERS), reserve = one_in(2) ? 192 : between(2 * count, 256);
	u32 share = min(BASE + reserve / count, IBDUO_WINDOW_LIMIT);
	struct model model;

	start(&model, count, reserve);
	for (u32 i = 0; i < count; i++) {
		model.connections[i].packets_left = ~0U;
		for (u32 steps_left = 1000 * (i + 1); steps_left; steps_left--)
			step(&model, true);
	}
	for (u32 i = 0; i < count; i++)
		if (!CHECK(model.connections[i].window + 1 >= share))
			printf("# sender %u of %u has a window of %u from a reserve of %u\n",
			       i + 1, count, model.connections[i].window, reserve);
}

int main(void)
{
	static const struct property properties[] = {
		{ "ring indices wrap", indices_wrap, 200000 },
		{ "credit survives 24-bit grants", grants_wrap, 200000 },
		{ "no deadlock, and no more reserved than there is", every_packet_gets_through,
		  1000 },
		{ "busy senders end with equal windows", busy_senders_share, 60 },
	};

	return run_properties(properties, COUNT_OF(properties));
}
