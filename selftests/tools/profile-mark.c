// SPDX-License-Identifier: GPL-2.0
/* Starts or stops the profiler. Without the profiler it does nothing. */
#include <stdio.h>
#include <string.h>

#include "../bench/profile-mark.h"

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "start")) {
		profile_mark(PROFILE_MARK_START);
	} else if (argc == 2 && !strcmp(argv[1], "stop")) {
		profile_mark(PROFILE_MARK_STOP);
	} else {
		fputs("usage: profile-mark start|stop\n", stderr);
		return 2;
	}
	return 0;
}
