/* SPDX-License-Identifier: GPL-2.0 */
/* libFuzzer's interface, the reading of an input, and the checks. */
#ifndef _RIG_INPUT_H
#define _RIG_INPUT_H

#include <stdio.h>

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t most, unsigned int seed);
size_t LLVMFuzzerMutate(u8 *data, size_t size, size_t most);

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

static inline void check(bool holds, const char *text, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: expected %s\n", file, line, text);
	abort();
}

struct input {
	const u8 *data;
	size_t size;
};

static inline u32 big_endian(const u8 *bytes, u32 len)
{
	u32 value = 0;

	while (len--)
		value = value << 8 | *bytes++;
	return value;
}

/* A number of up to @len bytes: fewer at the end of the input. */
static inline u32 take(struct input *input, size_t len)
{
	len = min(len, input->size);
	input->data += len;
	input->size -= len;
	return big_endian(input->data - len, len);
}

#endif
