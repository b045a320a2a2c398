/* SPDX-License-Identifier: GPL-2.0 */
/* Runs properties on seeded random cases, and prints KTAP. $SEED picks other cases. */
#ifndef _PROPERTY_H
#define _PROPERTY_H

#include <random.h>
#include <stdio.h>
#include <stdlib.h>

struct property {
	const char *name;
	/* Gets the case's number, for properties that go through a range. */
	void (*try)(u32 number);
	u32 cases;
};

static bool has_failed;

#define CHECK(condition) check(condition, #condition, __LINE__)

static inline bool check(bool holds, const char *text, int line)
{
	if (!holds && !has_failed)
		printf("# line %d: expected %s\n", line, text);
	has_failed |= !holds;
	return holds;
}

static inline int run_properties(const struct property *properties, size_t count)
{
	const char *chosen = getenv("SEED");
	int status = 0;
	u64 seed = 1;

	if (chosen)
		seed = strtoull(chosen, NULL, 0);
	setlinebuf(stdout);
	printf("KTAP version 1\n1..%zu\n", count);
	for (size_t i = 0; i < count; i++) {
		u32 number;

		random_state = seed;
		has_failed = false;
		for (number = 0; number < properties[i].cases && !has_failed; number++)
			properties[i].try(number);
		if (has_failed)
			printf("# in case %u of SEED=%llu\n", number - 1, seed);
		printf("%sok %zu %s\n", has_failed ? "not " : "", i + 1, properties[i].name);
		status |= has_failed;
	}
	return status;
}

#endif
