# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The two hosts of "make demo" and "make shell".

source lib/subnet.sh

heading()
{
	printf '\n==> %s\n' "$*"
}

start_hosts()
{
	heading "Linux $(uname -r) is up. Starting the simulated subnet and OpenSM"
	subnet_start 2 || return
	heading "Loading ibduo, and giving two hosts an adapter each"
	driver_load ibduo && host_up 1 ibduo && host_up 2 ibduo
}
