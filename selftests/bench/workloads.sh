# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The workloads that need only two hosts. Each runs once from host 1 to host 2
# and prints a number, or lines of "PART NUMBER". In a guest the clock counts
# instructions, so a nanosecond there is an instruction.
#
# The caller defines on_host, and sets LINKS, ADDRESSES (both by host) and PEER6.

IPERF_PORT=5301
SOCKPERF_PORT=11111
LOAD_PORT=7200
GROUP=239.255.72.1
TUNNEL_NET=198.18.0.
# Multiplies the amounts, since real hosts are faster.
: "${SCALE:=1}"

# marked BYTES COMMAND...: the part that a profile covers.
marked()
{
	profile-mark start
	"${@:2}"
	profile-mark stop
	echo "$ROW $1" >>"$OUT/marks"
}

# at_exit COMMAND...: the last one given runs first.
at_exit()
{
	echo "${*@Q}" >>"$OUT/undo"
}

undo_all()
{
	[[ ! -e $OUT/undo ]] || { eval "$(tac "$OUT/undo" | sed 's/$/ || true/')"; rm "$OUT/undo"; }
}

# in_background HOST COMMAND...: prints its process ID.
in_background()
{
	on_host "$1" sh -c '"$@" </dev/null >/dev/null 2>&1 & echo $!' - "${@:2}"
}

is_serving()
{
	[[ $(on_host "$1" ss -Hltun "src = [$2]:$3") ]]
}

# serve HOST ADDRESS PORT COMMAND...: starts it, unless it is listening there.
serve()
{
	! is_serving "$1" "$2" "$3" || return 0
	at_exit on_host "$1" kill "$(in_background "$1" "${@:4}")"
	wait_until "$SUBNET_PATIENCE" is_serving "$1" "$2" "$3"
}

# serve_iperf HOST ADDRESS: the server closes its socket for a moment between clients.
serve_iperf()
{
	pause 0.05
	serve "$1" "$2" $IPERF_PORT iperf3 --server --bind "$2" --port $IPERF_PORT
}

# received ADDRESS BYTES EXPRESSION IPERF-OPTION...: over the receiver's totals.
received()
{
	marked $(($2 * SCALE)) on_host 1 iperf3 --client "$1" --port $IPERF_PORT --json \
		--interval 0 --bytes $(($2 * SCALE)) "${@:4}" >"$OUT/iperf.json" || true
	jq "if .error then error(.error) else .end.sum_received | $3 end" "$OUT/iperf.json"
}

# bulk_to HOST ADDRESS KIB [IPERF-OPTION]...: bytes received in a nanosecond.
bulk_to()
{
	serve_iperf "$1" "$2"
	received "$2" $(($3 * 1024)) '.bytes / .seconds / 1e9' "${@:4}"
}

bulk()
{
	bulk_to 2 "${ADDRESSES[2]}" "$@"
}

# The warm-up resolves the peer and opens any connection, so no sample pays for that.
warm_up()
{
	serve_iperf 2 "${ADDRESSES[2]}"
	on_host 1 iperf3 --client "${ADDRESSES[2]}" --port $IPERF_PORT --bytes 8M >/dev/null
	serve 2 "${ADDRESSES[2]}" $LOAD_PORT load serve "${ADDRESSES[2]}" $GROUP
}

measure_tcp() { bulk 131072; }
measure_tcp_8() { bulk 131072 --parallel 8; }
measure_tcp_sendfile() { bulk 49152 --zerocopy; }
measure_tcp_ipv6() { bulk_to 2 "$PEER6" 49152; }
measure_write_1() { bulk 16 --length 1; }
measure_write_64() { bulk 1024 --length 64; }
measure_write_1k() { bulk 8192 --length 1K; }
measure_write_16k() { bulk 32768 --length 16K; }
measure_write_1m() { bulk 49152 --length 1M; }

measure_tcp_vxlan()
{
	local host

	for host in 1 2; do
		! on_host "$host" ip link show ibduo-bench &>/dev/null || continue
		on_host "$host" ip link add ibduo-bench type vxlan id 72 dstport 4789 \
			local "${ADDRESSES[host]}" remote "${ADDRESSES[3 - host]}" dev "${LINKS[host]}"
		at_exit on_host "$host" ip link delete ibduo-bench
		on_host "$host" ip address add "$TUNNEL_NET$host/30" dev ibduo-bench
		on_host "$host" ip link set ibduo-bench up
	done
	bulk_to 2 "${TUNNEL_NET}2" 24576
}

# datagrams SIZE COUNT: nanoseconds for each that is received.
datagrams()
{
	serve_iperf 2 "${ADDRESSES[2]}"
	received "${ADDRESSES[2]}" $(($1 * $2)) ".seconds * 1e9 / (.bytes / $1)" \
		--udp --length "$1" --bitrate 0 ${UDP_BUFFER:+--window "$UDP_BUFFER"}
}

measure_udp() { datagrams 64 8000; }
measure_udp_1400() { datagrams 1400 4000; }

# load_of COMMAND SIZE COUNT ARGUMENT...
load_of()
{
	marked 0 on_host 1 load "$1" "$2" $(($3 * SCALE)) "${@:4}"
}

measure_udp_gso() { load_of flood 1400 400 40 "${ADDRESSES[2]}"; }
measure_rr_1() { load_of exchange 1 1500 "${ADDRESSES[2]}"; }
measure_rr_1k() { load_of exchange 1024 1500 "${ADDRESSES[2]}"; }
measure_rr_16k() { load_of exchange 16384 300 "${ADDRESSES[2]}"; }
measure_rr_1m() { load_of exchange 1048576 12 "${ADDRESSES[2]}"; }

measure_multicast()
{
	if on_host 1 ip route add $GROUP dev "${LINKS[1]}" 2>/dev/null; then
		at_exit on_host 1 ip route delete $GROUP dev "${LINKS[1]}"
	fi
	load_of flood 1024 3000 1 $GROUP
}

measure_latency()
{
	serve 2 "${ADDRESSES[2]}" $SOCKPERF_PORT \
		sockperf server --ip "${ADDRESSES[2]}" --port $SOCKPERF_PORT
	marked 0 on_host 1 sockperf ping-pong --ip "${ADDRESSES[2]}" --port $SOCKPERF_PORT \
		--msg-size 64 --time 1 --full-rtt --no-rdtsc |
		awk '/percentile 50.000/ { print $NF * 1000 }'
}

# The 99th percentile of 400 pings, in microseconds.
ping_beside_bulk()
{
	local flow

	serve_iperf 2 "${ADDRESSES[2]}"
	flow=$(in_background 1 iperf3 --client "${ADDRESSES[2]}" --port $IPERF_PORT --time 10)
	# BQL takes a second or two to settle.
	pause 2.2
	on_host 1 ping -c 400 -i 0.003 "${ADDRESSES[2]}" | sed -n 's/.*time=\([0-9.]*\).*/\1/p' |
		sort -g | awk '{ times[NR] = $1 } END { print times[int(NR * 0.99)] * 1000 }'
	on_host 1 kill "$flow"
	pause 0.5
}

# sample SETUP ROW VALUE
sample()
{
	[[ $3 =~ ^-?[0-9] ]] || fail "$2 gave no result"
	echo "sample $*"
}

# take_samples SETUP REPEATS ROW
take_samples()
{
	local ROW=$3 runs=$2 lines first second

	# These are medians of many already, or can be had only once.
	[[ ! $ROW =~ ^(latency|loaded-ping.*|backlog|memory|children|first-packet)$ ]] || runs=1
	for (( ; runs > 0; runs--)); do
		lines=$("measure_${ROW//-/_}")
		while read -r first second; do
			sample "$1" "$ROW${second:+:$first}" "${second:-$first}"
		done <<<"$lines"
	done
}
