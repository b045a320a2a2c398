/* SPDX-License-Identifier: GPL-2.0 */
/* What our QEMU plugins share: the marks, and the output file. */
#ifndef PLUGIN_H
#define PLUGIN_H

#include <stdio.h>
#include <string.h>

#include "profile-mark.h"
#include "qemu-plugin.h"

int qemu_plugin_version = 1;

static FILE *output;

static void watch_for_marks(struct qemu_plugin_tb *tb, void (*start)(unsigned int cpu, void *data),
			    void (*stop)(unsigned int cpu, void *data))
{
	const size_t opcode_size = strlen(PROFILE_MARK_OPCODE);

	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		const char *bytes = qemu_plugin_insn_data(insn);
		uint32_t mark;

		if (qemu_plugin_insn_size(insn) != opcode_size + sizeof(mark) ||
		    memcmp(bytes, PROFILE_MARK_OPCODE, opcode_size))
			continue;

		memcpy(&mark, bytes + opcode_size, sizeof(mark));
		if (mark == PROFILE_MARK_START)
			qemu_plugin_register_vcpu_insn_exec_cb(insn, start, PLUGIN_NO_REGISTERS, 0);
		else if (mark == PROFILE_MARK_STOP)
			qemu_plugin_register_vcpu_insn_exec_cb(insn, stop, PLUGIN_NO_REGISTERS, 0);
	}
}

static int open_output(int argc, char **argv)
{
	static const char option[] = "output=";

	if (argc < 1 || strncmp(argv[0], option, strlen(option))) {
		fprintf(stderr, "the plugin needs %sFILE\n", option);
		return -1;
	}
	output = fopen(argv[0] + strlen(option), "w");
	if (!output)
		perror(argv[0]);
	return output ? 0 : -1;
}

#endif
