/* SPDX-License-Identifier: GPL-2.0 */
/* Arithmetic on counters that wrap: ring indices and express windows. */
#ifndef _IBDUO_WINDOW_H
#define _IBDUO_WINDOW_H

#include <ibduo/wire.h>
#include <linux/bitops.h>
#include <linux/minmax.h>

/* The largest window that this driver grants. */
#define IBDUO_WINDOW_LIMIT 64U

static inline bool ibduo_index_within(u32 index, u32 tail, u32 head)
{
	return index - tail < head - tail;
}

static inline bool ibduo_index_room(u32 tail, u32 head, u32 wanted, u32 size)
{
	return head - tail + wanted <= size;
}

/* Negative after an overdraft, or when a window has lapsed under the sender. */
static inline int ibduo_credit(u32 limit, u32 messages)
{
	return (s32)(limit - messages);
}

/* The credit that @grant leaves a sender who has posted @messages. */
static inline int ibduo_grant_credit(u32 grant, u32 messages)
{
	return sign_extend32((grant - messages) & IBDUO_GRANT_LIMIT, 23);
}

static inline bool ibduo_grant_is_due(int credit, u32 window)
{
	return credit <= (int)(window / 2);
}

/* The buffers of one pool that back windows above the base size. */
struct ibduo_reserve {
	u32 size;
	u32 used;
	u32 holders;
};

/*
 * The next size of a @window that has @credit left. A @busy one doubles, up to
 * an equal share of the reserve. Credit that is already given stays covered.
 */
static inline u32 ibduo_window_next(const struct ibduo_reserve *reserve,
				    u32 window, int credit, bool busy)
{
	u32 holders = reserve->holders + (window == IBDUO_EXPRESS_BASE_WINDOW);
	/* One buffer is kept back, so that a newcomer can become a holder. */
	u32 share = IBDUO_EXPRESS_BASE_WINDOW +
		    (max(reserve->size, 1U) - 1) / holders;
	u32 next = min(busy ? 2 * window : window, IBDUO_WINDOW_LIMIT);

	next = min(next, share);
	next = min(next, window + reserve->size - reserve->used);
	return max_t(int, next, credit);
}

static inline void ibduo_reserve_move(struct ibduo_reserve *reserve, u32 from,
				      u32 to)
{
	reserve->used += to - from;
	reserve->holders += (to > IBDUO_EXPRESS_BASE_WINDOW) -
			    (from > IBDUO_EXPRESS_BASE_WINDOW);
}

#endif /* _IBDUO_WINDOW_H */
