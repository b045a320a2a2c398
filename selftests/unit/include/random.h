/* SPDX-License-Identifier: GPL-2.0 */
/* Choices that follow from a seed, which goes into random_state. */
#ifndef _RANDOM_H
#define _RANDOM_H

#include <linux/types.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

static u64 random_state;

static inline u32 random_u32(void)
{
	random_state = random_state * 6364136223846793005 + 1442695040888963407;
	return random_state >> 32;
}

/* Both ends are included. */
static inline u32 uniform(u32 least, u32 most)
{
	return least + random_u32() % ((u64)most - least + 1);
}

static inline bool one_in(u32 cases)
{
	return !uniform(0, cases - 1);
}

/* Like uniform(), but often at either end, where the mistakes are. */
static inline u32 between(u32 least, u32 most)
{
	if (one_in(4))
		return one_in(2) ? least : most;
	return uniform(least, most);
}

#endif
