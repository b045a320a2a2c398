# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Each workload runs once from host a to host b and prints one number. The
# guest's clock counts instructions, so a nanosecond here is an instruction.

on()
{
	ip netns exec "$@"
}

# listening PROTOCOL PORT
await_server()
{
	until [[ $(on b ss -Hln "--$1" "sport = $2") ]]; do
		sleep 0.01
	done
}

# marked COMMAND...: the part that a profile covers.
marked()
{
	profile-mark start
	"$@"
	profile-mark stop
}

iperf()
{
	on b iperf3 --server --one-off >/dev/null &
	await_server tcp 5201
	marked on a iperf3 --client "$SERVER" --json --interval 0 "$@" >/tmp/iperf.json
	wait $!
	jq -e '.error // empty | halt_error' /tmp/iperf.json || (($? == 4))
}

# Bytes received per instruction.
measure_tcp()
{
	iperf --time 1
	jq '.end.sum_received | .bytes / .seconds / 1e9' /tmp/iperf.json
}

# Instructions per packet received.
measure_udp()
{
	iperf --udp --length 64 --bitrate 0 --blockcount 10000 --window 2M
	jq '.end.sum_received | .seconds * 1e9 / (.bytes / 64)' /tmp/iperf.json
}

# Instructions in the median round trip.
measure_latency()
{
	ip netns exec b sockperf server --ip "$SERVER" >/dev/null &
	await_server udp 11111
	marked on a sockperf ping-pong --ip "$SERVER" --msg-size 64 --time 1 --full-rtt \
		--no-rdtsc >/tmp/sockperf.txt
	kill $!
	wait $! || true
	awk '/percentile 50.000/ { print $NF * 1000 }' /tmp/sockperf.txt
}
