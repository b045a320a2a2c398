#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The stock driver carries traffic on the simulator, in each of their modes.
#
# guest: --cpus 1
# guest: --cpus 4 --append swiotlb=131072,force
# routine: 6.12

source lib/hcasim.sh

# all_hosts COMMAND ARGUMENT...: runs COMMAND HOST ARGUMENT... for hosts 1 and 2.
all_hosts()
{
	"$1" 1 "${@:2}" && "$1" 2 "${@:2}"
}

when_deferred()
{
	local status=0

	all_hosts sim_set seed 7 && all_hosts sim_set deferred on &&
		counts 1 paced_sends transfers 1 2 || status=1
	all_hosts sim_set deferred off && return "$status"
}

rate_is_limited()
{
	local mbps=20 start elapsed

	sim_set 1 rate_mbps "$mbps" || return
	start=$(now_ms)
	transfers 1 2 || return
	elapsed=$(($(now_ms) - start))
	sim_set 1 rate_mbps 0 && expect "$elapsed >= $PAYLOAD_BYTES * 8 / $mbps / 1000"
}

buffers_bounce()
{
	local slots

	read -r slots 2>/dev/null </sys/kernel/debug/swiotlb/io_tlb_used || slots=0
	if [[ $(</proc/cmdline) == *swiotlb=*force* ]]; then
		expect "$slots > 0"
	else
		expect "$slots == 0"
	fi
}

sa_lists_hosts()
{
	expect "$(sa_members | grep -c '^ff12:401b:ffff::ffff:ffff ') == 2"
}

ktap_plan 13
ktap_test "OpenSM brings the subnet up" subnet_start 2
ktap_test "stock gets carrier" stock_hosts datagram 1 2
ktap_test "the SA lists both hosts" sa_lists_hosts
ktap_test "buffers bounce only if that is forced" buffers_bounce
for mode in datagram connected; do
	[[ $mode == datagram ]] && counter=ud_received || counter=rc_received
	all_hosts host_set_mode $mode
	ktap_test "$mode: IPv4" counts 2 "$counter" transfers 1 2
	ktap_test "$mode: IPv6" counts 1 "$counter" transfers 2 1 "$NET6"
	ktap_test "$mode: deferred" when_deferred
	ktap_test "$mode: rate limit" rate_is_limited
done
ktap_test "nothing is left" subnet_stop
ktap_finish
