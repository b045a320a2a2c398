#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A full switch works from its first port to its last.
#
# kernels: 6.1 6.12
# routine: 6.1

source lib/hcasim.sh

# Short queues, since stock makes an interface on every adapter.
ends_talk()
{
	driver_load stock recv_queue_size=16 send_queue_size=16 &&
		host_up 1 stock && host_up 79 stock && reaches 1 79
}

unloading_removes_adapters()
{
	local path

	driver_unload stock && manager_stop && rmmod hcasim || return
	for path in /sys/class/infiniband/* /sys/devices/platform/hcasim.*; do
		[[ ! -e $path ]] || fail "$path is still there" || return
	done
}

ktap_plan 3
ktap_test "80 adapters come up" subnet_start 79 small
ktap_test "the first host reaches the last" ends_talk
ktap_test "unloading takes the adapters with it" unloading_removes_adapters
ktap_finish
