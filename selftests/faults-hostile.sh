#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A mock peer breaks each rule against host 1, while host 2 goes on sending to it.
# tools/misbehave.c explains the peer's steps.
#
# guest: --icount
# suite: faults
# routine: 6.12 debug

source lib/faults.sh

SUBNET_PARTITIONS="Red=0x0001, ipoib, mtu=4: ALL=full;"
PEER_REPORT=/run/peer
if kernel_is_slow; then
	COUNT=40 REQUESTS=64 PARTIAL=20 LIMIT=8 BYSTANDER_RATE=5
else
	COUNT=200 REQUESTS=600 PARTIAL=300 LIMIT=24 BYSTANDER_RATE=50
fi

# The peer

run_peer()
{
	exec nsenter --net=/run/netns/h1 misbehave hcasim3 "$LID" "$ADDRESS" \
		patience_ms=$((10000 * TIME_SCALE)) "$@" >"$PEER_REPORT"
}

# reported CONDITION: arithmetic on the names in the report. Whatever else
# happens, no packet is altered, and nothing has bytes in it that were not meant.
reported()
{
	local results altered stale

	read -ra results <"$PEER_REPORT" || fail "the peer gave no report" || return
	local "${results[@]}"
	(($1 && !altered && !stale)) || fail "expected $1, found ${results[*]}"
}

# peer CONDITION STEP...
peer()
{
	{ (run_peer "${@:2}") && reported "$1"; } || fail "that was: ${*:2}"
}

# holding CONDITION COMMAND STEP...: the command runs while the peer's QPs are open.
holding()
{
	local pid status=0

	: >"$PEER_REPORT"
	run_peer "${@:3}" hold &
	pid=$!
	until [[ -s $PEER_REPORT || ! -e /proc/$pid ]]; do
		pause 0.1
	done
	reported "$1" && $2 || status=1
	kill "$pid"
	wait "$pid"
	settles && return "$status"
}

peer_has_no_qp()
{
	[[ $(<"$SIM/hcasim1/qps") != *" peer_lid=$PEER_LID "* ]]
}

settles()
{
	if_ibduo wait_until "$SUBNET_PATIENCE" peer_has_no_qp
}

# costs CONDITION COMMAND...: what it adds to host 1's counters.
costs()
{
	ibduo_counting 1 "$1" settled "${@:2}"
}

settled()
{
	"$@" && settles
}

on_each_connection()
{
	"$1" standard && if_ibduo "$1" express
}

on_each_transport()
{
	"$1" datagram && on_each_connection "$1"
}

# Frames. The long ones go first, and leave their bytes in the buffers.

# truncated TRANSPORT LONGEST
truncated()
{
	costs 'rx_drop_malformed == 5 && drops == 5' peer "delivered == $COUNT + 8 && !failed" \
		"$1" "times:$COUNT" "frame:$2" end frame:{0..5} frame:{23,24,44,68,260,261} marker
}

oversized()
{
	costs 'rx_drop_recv_error == 1 && conn_protocol_errors == 1 && drops == 1' \
		peer 'accepted && closed && !delivered' "$1" frame:80000 close
}

above_the_offer()
{
	costs 'rx_drop_malformed == 2 && drops == 2' \
		peer 'delivered == 2' standard frame:{65524,65525,69632} marker
}

honest()
{
	costs '!drops && !conn_protocol_errors' peer 'delivered == packets && !failed' \
		"$1" "honest:$COUNT" marker
}

# Only an express header can be judged by the driver.
mutants()
{
	local before delivered

	before=$(if_ibduo counter 1 rx_drop_bad_offload) &&
		costs 'drops == rx_drop_bad_offload && !conn_protocol_errors' \
			peer '!failed' seed=2 "$1" "mutants:$((2 * COUNT))" marker || return
	[[ $1 == express ]] || { reported 'delivered == packets'; return; }
	delivered=$((2 * COUNT + 1 - $(counter 1 rx_drop_bad_offload) + before))
	reported "delivered == $delivered && delivered > 1 && delivered < packets"
}

# The stack has acted on the offload state, and has segmented by it.
honest_packets()
{
	on_each_transport honest && expect "$(ip_counter 1 IpForwDatagrams) > $COUNT / 8"
}

lies()
{
	costs "rx_drop_bad_offload == $COUNT && drops == $COUNT && !conn_protocol_errors" \
		peer 'delivered == 1 && !failed' express "lies:$COUNT" marker
}

# Each line ends its connection.
sequences()
{
	costs 'rx_drop_malformed == 10 && drops == 10 && conn_protocol_errors == 10' \
		peer 'accepted == 10 && closed == 10 && !delivered' \
		express frame:0 close \
		express frame:15 close \
		express frame:16 close \
		express start:99 part:116 close \
		express start:0 part:116 close \
		express start:262145 part:4096 close \
		express start:0xffffffff part:4096 close \
		express start:5000 part:4016 part:1001 close \
		express start:5000 part:4016 part:0 close \
		express start:5000 part:116 times:16 part:100 end close
}

sequences_at_the_limits()
{
	costs '!drops' peer 'delivered == 3' express start:16 part:17 times:15 part:1 end \
		start:262144 part:16400 times:15 part:16384 end marker &&
		costs 'rx_drop_incomplete == 1 && drops == 1' \
			peer '!delivered' express start:5000 part:4016
}

# What host 1 sends

hears()
{
	costs '!conn_protocol_errors' peer "heard == $COUNT && !failed" "$@" "hear:$COUNT"
}

nothing_stale_is_sent()
{
	hears by_datagram && hears by_standard && if_ibduo hears by_express
}

false_grants()
{
	costs 'conn_protocol_errors == 5' peer 'accepted == 5 && closed == 5' \
		by_express grant:4097 close \
		by_express grant:$((0x1000000 - 4097)) close \
		by_express grant:0x800000 close \
		by_express frame:0 close \
		by_express frame:100 close
}

erratic_grants()
{
	COUNT=$((COUNT / 4)) hears erratic=1 by_express
}

no_grant()
{
	costs 'conn_stalled == 1' peer 'accepted && closed' by_express grant:0 provoke:100 close
}

false_replies()
{
	costs 'conn_protocol_errors == 8 && !conn_opened' peer 'rejected == 8' \
		version=0 by_express version=2 by_express version=1 \
		max_packet=65519 by_express max_packet=65520 \
		hello_len=0 by_express by_standard hello_len=16 \
		receive_size=4095 by_express receive_size=3 by_standard receive_size=71 by_standard
}

boundless_replies()
{
	hears receive_size=0xffffffff by_standard &&
		if_ibduo hears receive_size=0xffffffff max_packet=0xffffffff features=0xff by_express
}

# Requests

false_requests()
{
	costs 'conn_protocol_errors == 5 && !conn_accepted' peer 'rejected == 5' \
		version=0 express version=1 hello_len=0 express hello_len=16 \
		unreliable=1 standard unreliable=0 two_paths=1 standard two_paths=0 slow_path=1 standard
}

# A request's private data only says who is calling, and which version it speaks.
junk_requests()
{
	costs 'conn_accepted == 8 && !drops' peer 'accepted == 8 && delivered == 8' \
		junk=1 times:8 "$1" marker
}

foreign_request()
{
	costs 'conn_wrong_partition == 1 && !conn_accepted' \
		peer 'rejected && !delivered' pkey=0x8001 "$1" frame:100
}

other_partition()
{
	on_each_connection foreign_request &&
		sim_counting 1 drop_pkey '== 1' peer '!delivered' pkey=0x8001 datagram frame:100
}

# One that is closing no longer counts towards the limit.
qps_are_bounded()
{
	local held

	held=$(grep -c " peer_lid=$PEER_LID " "$SIM/hcasim1/qps")
	echo "$held QPs for $REQUESTS requests"
	expect "$held > 0 && $held <= 2 * $LIMIT"
}

with_limit()
{
	if [[ $DRIVER == ibduo ]]; then
		with_param 1 max_connections "$LIMIT" "$@"
	else
		"$@"
	fi
}

# flood CONDITION STEP...
flood()
{
	with_limit costs "conn_refused >= $REQUESTS / 2" \
		holding "$1" qps_are_bounded "times:$REQUESTS" "${@:2}" end
}

endless_requests()
{
	flood "accepted + rejected == $REQUESTS" "$1"
}

unfinished_handshakes()
{
	flood "accepted + rejected == $REQUESTS" unconfirmed=1 standard &&
		flood "unanswered" impatient=1 standard
}

free_mib()
{
	local free

	read -r free _ < <(file_value /proc/meminfo MemFree:) && echo $((free / 1024))
}

memory_is_bounded()
{
	local used=$((FREE - $(free_mib)))

	echo "$used MiB for $PARTIAL connections"
	expect "$used <= 64"
}

partial_packets()
{
	FREE=$(free_mib)
	costs "rx_drop_incomplete == $PARTIAL && drops == $PARTIAL" \
		holding '!delivered' memory_is_bounded \
		"times:$PARTIAL" express start:262144 times:4 part:65536 end end
}

# The scene

bystander_start()
{
	stream_start 2 1 -u -o -n 0 -r "$BYSTANDER_RATE" -s 100-1400
}

bystander_is_unharmed()
{
	stream_stop && in_time "longest pause" "$(sim_field pause_ms "$(</run/stream)")" 120
}

# Host 1 forwards to a device with no offloads, so that the core must segment.
make_router()
{
	modprobe dummy numdummies=0 &&
		in_net 1 sysctl -q net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 &&
		ip -netns h1 -batch - <<-EOF && in_net 1 ethtool -K onward tx off sg off >/dev/null
			link add onward up mtu 65520 type dummy
			address add 203.0.113.1/24 dev onward
			address add 2001:db8:1::1/64 dev onward nodad
		EOF
}

finish()
{
	rmmod badpeer && subnet_stop
}

subnet_start 3 && hosts_up "$DRIVER:connected" 1 2 && modprobe badpeer && make_router &&
	in_net 2 sysctl -q net.ipv6.conf.ib0.disable_ipv6=1 && connects 1 2 && connects 2 1 || exit
LID=$(</sys/class/infiniband/hcasim1/ports/1/lid)
ADDRESS=$(<"$SUBNET_DIR/h1/class/net/ib0/address")
PEER_LID=$(($(</sys/class/infiniband/hcasim3/ports/1/lid)))
bystander_start

[[ $DRIVER == ibduo ]] && CASES=23 || CASES=14
ktap_plan "$CASES"
fault_case "truncated datagrams" truncated datagram 2048
fault_case "truncated connected frames" truncated standard 20000
fault_case "messages too long for a buffer" on_each_connection oversized
fault_case "messages above the size that was offered" above_the_offer
fault_case "honest packets arrive as they were sent" honest_packets
fault_case "random mutations" on_each_transport mutants
fault_case "nothing stale is sent" nothing_stale_is_sent
fault_case "replies that promise everything" boundless_replies
fault_case "requests with random private data" on_each_connection junk_requests
fault_case "another partition" other_partition
fault_case "endless requests" on_each_connection endless_requests
fault_case "handshakes that are never finished" unfinished_handshakes
if [[ $DRIVER == ibduo ]]; then
	fault_case "false lengths, checksum and GSO state" lies
	fault_case "broken sequences of messages" sequences
	fault_case "sequences at the limits, and one left unfinished" sequences_at_the_limits
	fault_case "false grants" false_grants
	fault_case "erratic grants" erratic_grants
	fault_case "no grant" no_grant
	fault_case "false replies" false_replies
	fault_case "false requests" false_requests
	fault_case "connections that each hold a partial packet" partial_packets
fi
ktap_test "the other peer lost nothing" bystander_is_unharmed
ktap_test "nothing is left" finish
ktap_finish
