// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin that counts every instruction which a one-CPU guest runs
 * between two marks. At the second it writes "address count" lines, one for
 * each block of code, and an empty line, to the file that its "output" option
 * names. With "modules=on" it counts in modules alone, which is much faster.
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>

#include "plugin.h"

#define MODULES_START 0xffffffffc0000000

struct block {
	uint64_t address;
	uint64_t instructions;
	struct block *next;
};

static struct block *blocks;
static bool only_modules;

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
	watch_for_marks(tb, start, stop);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	only_modules = argc > 1 && !strcmp(argv[1], "modules=on");
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	return open_output(argc, argv);
}
