// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin that counts the instructions of each CPU between two marks, and
 * writes a line for each to the file that its "output" option names.
 */
#include <inttypes.h>

#include "plugin.h"

#define MAX_CPUS 8

/* Each is written by one thread, so each has a cache line. */
static struct {
	_Alignas(64) uint64_t instructions;
	uint64_t at_start;
} cpus[MAX_CPUS];

static void count(unsigned int cpu, void *instructions)
{
	cpus[cpu].instructions += (uintptr_t)instructions;
}

static void start(unsigned int cpu, void *unused)
{
	for (int i = 0; i < MAX_CPUS; i++)
		cpus[i].at_start = cpus[i].instructions;
}

static void stop(unsigned int cpu, void *unused)
{
	for (int i = 0; i < MAX_CPUS && cpus[i].instructions; i++)
		fprintf(output, "%" PRIu64 "\n", cpus[i].instructions - cpus[i].at_start);
	fflush(output);
}

static void translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	qemu_plugin_register_vcpu_tb_exec_cb(tb, count, PLUGIN_NO_REGISTERS,
					     (void *)qemu_plugin_tb_n_insns(tb));
	watch_for_marks(tb, start, stop);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	return open_output(argc, argv);
}
