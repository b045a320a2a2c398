# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Two guests, from "guest/run --peer". eth0 joins them for the test, and eth1
# carries the first one's commands to the second.

CONTROL=203.0.113.

# pair_connect 1|2
pair_connect()
{
	modprobe -a virtio_pci virtio_net && ip -batch - <<-EOF
		address add $CONTROL$1/24 dev eth1
		link set eth1 up
	EOF
}

on_peer()
{
	remote "${CONTROL}2" "${*@Q}"
}

pair_await()
{
	wait_until $((4 * SUBNET_PATIENCE)) on_peer true 2>/dev/null ||
		fail "the second guest does not answer"
}

# Resets the second guest with no word to anyone. The runner then boots it again.
pair_kill()
{
	on_peer sh -c 'echo again >/dev/ttyS2
		{ sleep 0.2; echo b >/proc/sysrq-trigger; } >/dev/null 2>&1 &'
}

pair_stop()
{
	on_peer sh -c '{ sleep 0.2; echo >/run/stop; } >/dev/null 2>&1 &'
}
