# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Each workload runs once from host 1 to host 2 and prints one number. The
# guest's clock counts instructions, so a nanosecond here is an instruction.

SOCKPERF_PORT=11111

# marked COMMAND...: the part that a profile covers.
marked()
{
	profile-mark start
	"$@"
	profile-mark stop
}

# Resolves the peer and opens any connection, so that no sample pays for that.
warm_up()
{
	iperf_serve 2
	on_host 1 iperf3 --client "${NET4}2" --bytes 4M >/dev/null
	# Room for all that a sender makes in one turn on the only CPU.
	sysctl -qw net.core.rmem_max=4194304 net.core.wmem_max=4194304
}

# received EXPRESSION IPERF-OPTION...: evaluates it over the receiver's totals.
received()
{
	iperf_serve 2
	marked on_host 1 iperf3 --client "${NET4}2" --json --interval 0 "${@:2}" >/tmp/iperf.json
	jq "if .error then error(.error) else .end.sum_received | $1 end" /tmp/iperf.json
}

# Bytes received per instruction.
measure_tcp()
{
	received '.bytes / .seconds / 1e9' --time 1
}

# Instructions per packet received.
measure_udp()
{
	received '.seconds * 1e9 / (.bytes / 64)' \
		--udp --length 64 --bitrate 0 --blockcount 10000 --window 2M
}

# Instructions in the median round trip.
measure_latency()
{
	local server

	spawn_on_host 2 sockperf server --ip "${NET4}2" --port $SOCKPERF_PORT >/dev/null
	server=$!
	await_listener 2 udp $SOCKPERF_PORT
	marked on_host 1 sockperf ping-pong --ip "${NET4}2" --port $SOCKPERF_PORT \
		--msg-size 64 --time 1 --full-rtt --no-rdtsc >/tmp/sockperf.txt
	kill "$server"
	wait "$server" || true
	awk '/percentile 50.000/ { print $NF * 1000 }' /tmp/sockperf.txt
}
