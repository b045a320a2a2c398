/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a program in the guest signals the profiler in QEMU: by running a
 * seven-byte NOP whose displacement no compiler would choose.
 */
#ifndef PROFILE_MARK_H
#define PROFILE_MARK_H

#define PROFILE_MARK_START	0x1bd00001
#define PROFILE_MARK_STOP	0x1bd00002

#define PROFILE_MARK_OPCODE	"\x0f\x1f\x80"

/* Inlined, so that the mark is a constant. */
static inline __attribute__((always_inline)) void profile_mark(const int mark)
{
#ifdef __x86_64__
	asm volatile("nopl %c0(%%rax)" : : "i"(mark));
#endif
}

#endif
