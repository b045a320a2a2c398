// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin that counts every instruction which a one-CPU guest runs
 * between two marks. At the second it writes "address count" lines, one for
 * each block of code, and an empty line, to the file that its "output" option
 * names. With "modules=on" it counts in modules alone, which is much faster.
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile-mark.h"
#include "qemu-plugin.h"

#define MODULES_START 0xffffffffc0000000

struct block {
	uint64_t address;
	uint64_t instructions;
	struct block *next;
};

int qemu_plugin_version = 1;

static struct block *blocks;
static bool only_modules;
static FILE *output;

static void start(unsigned int cpu, void *unused)
{
	for (struct block *block = blocks; block; block = block->next)
		block->instructions = 0;
}

static void stop(unsigned int cpu, void *unused)
{
	for (struct block *block = blocks; block; block = block->next)
		if (block->instructions)
			fprintf(output, "%016" PRIx64 " %" PRIu64 "\n",
				block->address, block->instructions);
	fputc('\n', output);
	fflush(output);
}

static void watch_for_mark(struct qemu_plugin_insn *insn)
{
	const size_t opcode_size = strlen(PROFILE_MARK_OPCODE);
	const char *bytes = qemu_plugin_insn_data(insn);
	uint32_t mark;

	if (qemu_plugin_insn_size(insn) != opcode_size + sizeof(mark) ||
	    memcmp(bytes, PROFILE_MARK_OPCODE, opcode_size))
		return;

	memcpy(&mark, bytes + opcode_size, sizeof(mark));
	if (mark == PROFILE_MARK_START)
		qemu_plugin_register_vcpu_insn_exec_cb(insn, start, PLUGIN_NO_REGISTERS, NULL);
	else if (mark == PROFILE_MARK_STOP)
		qemu_plugin_register_vcpu_insn_exec_cb(insn, stop, PLUGIN_NO_REGISTERS, NULL);
}

static void count_block(struct qemu_plugin_tb *tb)
{
	struct block *block = calloc(1, sizeof(*block));

	if (!block)
		abort();
	block->address = qemu_plugin_tb_vaddr(tb);
	block->next = blocks;
	blocks = block;

	/* One at a time, since a fault can end a block early. */
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++)
		qemu_plugin_register_vcpu_insn_exec_inline(qemu_plugin_tb_get_insn(tb, i),
							   PLUGIN_ADD_U64, &block->instructions, 1);
}

static void translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	if (!only_modules || qemu_plugin_tb_vaddr(tb) >= MODULES_START)
		count_block(tb);
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++)
		watch_for_mark(qemu_plugin_tb_get_insn(tb, i));
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	static const char option[] = "output=";

	if (argc < 1 || strncmp(argv[0], option, strlen(option))) {
		fprintf(stderr, "the profiler needs %sFILE\n", option);
		return -1;
	}
	only_modules = argc > 1 && !strcmp(argv[1], "modules=on");
	output = fopen(argv[0] + strlen(option), "w");
	if (!output) {
		perror(argv[0]);
		return -1;
	}
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	return 0;
}
