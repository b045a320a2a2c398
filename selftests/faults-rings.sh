#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# No wake-up is lost, and each buffer is freed once, whenever and in whatever
# order completions come. Bounce buffers make every DMA mapping countable.
#
# suite: faults
# guest: --icount --append swiotlb=131072,force
# routine: 6.12

source lib/faults.sh

IB0=$SUBNET_DIR/h1/class/net/ib0
GROUP=224.0.0.1
PEERS=(2 3 4 5)
RACE_POINTS=('' 'after a poll' 'before arming' 'after arming' 'in a post')
# Datagrams in a write, which makes a chain of sends and counts as one drop.
CHAIN=8
# A packet takes longer to leave than to post.
SLOW_MBPS=80
! kernel_is_slow || SLOW_MBPS=4

# Stock's rings are sized as it loads.
load_smallest()
{
	[[ $DRIVER == ibduo ]] || driver_load "$DRIVER" send_queue_size=32 || return
	hosts_up_silent "$DRIVER" 1 "${PEERS[@]}" && if_ibduo shrink_rings
}

# BQL would stop the queue long before its ring is full.
shrink_rings()
{
	in_net 1 ethtool -G ib0 tx 32 rx 32 && echo max >"$IB0/queues/tx-0/byte_queue_limits/limit_min"
}

# Lost wake-ups

# The second run waits for each packet, so that every completion is a last one.
four_senders()
{
	during 1 rate_mbps "$SLOW_MBPS" paced_sends never_pauses -n "$(rounds 2000 100)" -w 24 &&
		never_pauses -n "$(rounds 200 20)" -w 1
}

never_pauses()
{
	local reports report

	transfer 1 2 -uo -f 4 -s 400-1400 -b 4000000 -T $((2000 * TIME_SCALE)) "$@" || return
	mapfile -t reports <<<"$XFER_REPORT"
	for report in "${reports[@]}"; do
		[[ $report =~ \ pause_ms=([0-9]+) ]] || return
		((PAUSE_MS >= BASH_REMATCH[1])) || PAUSE_MS=${BASH_REMATCH[1]}
	done
}

# races_at POINT: on both adapters.
races_at()
{
	local filled='tx_ring_full + tx_queue_stops && !drops && !datagram_restarts && !conn_stalled'

	PAUSE_MS=0
	ibduo_counting 1 "$filled" during 2 race_point "$1" recv_completions \
		during 1 race_point "$1" fault_race four_senders &&
		in_time "${RACE_POINTS[$1]}, longest pause" "$PAUSE_MS" 50
}

# races TRANSPORT
races()
{
	use_transport "$1" 1 2 && pings 1 "${NET4}2" && transfer 1 2 -n 200000 &&
		races_at 1 && races_at 2 && races_at 3 && races_at 4
}

one_arrives()
{
	transfer "$1" "$2" -u -n 1 -s 1400 -T $((3000 * TIME_SCALE)) &&
		in_time "arrival" "$(sim_field first_ms "$XFER_REPORT")" 1000
}

burst_arrives()
{
	PAUSE_MS=0
	during 1 rate_mbps "$SLOW_MBPS" paced_sends never_pauses -n 50 -w 24 &&
		in_time "longest pause" "$PAUSE_MS" 1000
}

# swallows TRANSPORT: a receive interrupt, and then one for a full send ring.
swallows()
{
	local before

	before=$(<"$IB0/address")
	use_transport "$1" 1 2 && pings 1 "${NET4}2" && both_ways 1 2 && pause 0.1 &&
		during 1 lose_interrupts 1 fault_lost_interrupt burst_arrives && pause 0.1 &&
		during 1 lose_interrupts 1 fault_lost_interrupt one_arrives 2 1 &&
		matches "$(<"$IB0/address")" "$before"
}

# Ring accounting

# A closed socket lives on while any of its packets does.
sockets()
{
	in_net 1 sed -n 's/^sockets: used //p' /proc/net/sockstat
}

all_is_returned()
{
	file_is "$IB0/queues/tx-0/byte_queue_limits/inflight" 0 && (($(sockets) <= $1))
}

# A ring's indices wrap after 200.
multicast_beside_connections()
{
	local options=(-ulo -g "$CHAIN" -s 300-1400 -T $((1000 * TIME_SCALE)))
	local rate=$((200 / TIME_SCALE)) count=1600 peers=() peer group status=0

	[[ ! ${FULL-} ]] || count=16000
	for peer in "${PEERS[@]}"; do
		peers+=("h$peer=$NET4$peer")
	done
	# A slow sender leaves no two completions together to shuffle, unless they queue.
	! kernel_is_slow || { at_rate 1 pause 1 & }
	xfer "${options[@]}" -n "$count" -r "$rate" h1 "h2=$GROUP" >/tmp/group &
	group=$!
	xfer "${options[@]}" -n $((count / 4)) -r $((rate / 4)) h1 "${peers[@]}" >/tmp/flows ||
		fail "xfer: $(</tmp/flows)" || status=1
	wait "$group" || fail "xfer: $(</tmp/group)" || status=1
	echo "$(</tmp/group)" >>/tmp/flows
	flows_read /tmp/flows 5 0 && return "$status"
}

dropped()
{
	local statistics=$IB0/statistics

	echo $(($(<"$statistics/tx_dropped") + $(<"$statistics/tx_errors")))
}

# accounts TRANSPORT PPM
accounts()
{
	local peer open before

	use_transport "$1" 1 "${PEERS[@]}" || return
	for peer in "${PEERS[@]}"; do
		connects 1 "$peer" || return
	done
	open=$(sockets) before=$(dropped)
	during 1 deferred on shuffled_completions sim_counting 1 chains_cut '>= 0' \
		during 1 refuse_sends_ppm "$2" fault_send_refused multicast_beside_connections &&
		wait_until "$SUBNET_PATIENCE" all_is_returned "$open" || return
	before=$(($(dropped) - before))
	echo "${RISE_OF[fault_send_refused]} refused, ${RISE_OF[chains_cut]} of them within a chain;" \
		"$LOST datagrams lost, $before drops counted"
	if_ibduo expect "${RISE_OF[chains_cut]} > 0" && expect "$LOST <= $before * $CHAIN" &&
		both_ways 1 2
}

nothing_is_mapped()
{
	subnet_stop &&
		wait_until "$SUBNET_PATIENCE" file_is /sys/kernel/debug/swiotlb/io_tlb_used 0
}

queue_without_drops && subnet_start 5 && load_smallest || exit

ktap_plan 10
for transport in datagram connected express; do
	fault_case "$transport: the last completion comes at each point" races $transport
	fault_case "$transport: an interrupt is swallowed" swallows $transport
done
fault_case "connected: shuffled completions, 1% of sends refused" accounts connected 10000
fault_case "express: shuffled completions, 1% of sends refused" accounts express 10000
fault_case "express: 20% refused, which costs QPs" accounts express 200000
ktap_test "nothing is left, or mapped" nothing_is_mapped
ktap_finish
