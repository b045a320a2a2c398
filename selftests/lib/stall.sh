# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Host 1 sends to healthy hosts and to a peer that then fails.

source lib/faults.sh

HEALTHY=(2)

# What host 1 counts of each fault.
# shellcheck disable=SC2034 # For the tests.
{
	GAVE_UP='tx_parked && conn_retry_exceeded'
	STALLED='tx_parked && conn_stalled'
	SLOWED='tx_parked && !conn_opened'
}

# mads_sent PEER: the management datagrams of host 1 and the peer together.
mads_sent()
{
	echo $(($(sim_counter 1 mads_sent) + $(sim_counter "$1" mads_sent)))
}

# disturb PEER FAULT tcp|udp|shared MILLISECONDS: sets $PAUSE_MS and $LOST for
# the healthy flows, and $MADS. "shared" is UDP from one socket to all.
# shellcheck disable=SC2034 # The results are the caller's.
disturb()
{
	local peer=$1 total=$(($4 + LEAD_MS)) healthy=() failing=h$1=$NET4$1
	local load='' rate=$((2000 / TIME_SCALE)) flow host before status=0

	for host in "${HEALTHY[@]}"; do
		healthy+=("h$host=$NET4$host")
	done
	before=$(mads_sent "$peer") || return
	case $3 in
	tcp) xfer -n 0 -s 250000 -r 20 h1 "$failing" >/dev/null & load=$! ;;
	udp) xfer -ulo -n 0 -s 1400 -r $rate h1 "$failing" >/dev/null & load=$! ;;
	esac
	if [[ $load ]]; then
		xfer -ulo -t $total -s 1400 -r $PROBE_RATE h1 "${healthy[@]}" >/tmp/flow &
	else
		xfer -ulo -t $total -s 1400 -r $rate h1 "${healthy[@]}" "$failing" >/tmp/flow &
	fi
	flow=$!

	pause_ms $LEAD_MS
	with_fault "$peer" "$2" pause_ms "$4" || status=1
	MADS=$(($(mads_sent "$peer") - before))
	[[ ! $load ]] || { kill -KILL "$load" && wait "$load"; } 2>/dev/null || true
	wait "$flow" || status=1

	flows_read /tmp/flow ${#HEALTHY[@]} $total && return $status
}

# harmless PEER FAULT LOAD MILLISECONDS CONDITION: on host 1's counters.
harmless()
{
	local host

	hang_up 1 || return
	for host in "${HEALTHY[@]}" "$1"; do
		connects 1 "$host" || return
	done
	ibduo_counting 1 "$5 && tx_queue_0_packets == tx_packets" disturb "${@:1:4}" || return
	echo "$LOST lost, $MADS management datagrams in $4 ms"
	in_time "longest pause" "$PAUSE_MS" 100 && expect "$LOST == 0 && $MADS <= 200"
}

# The longest back-off is 8 s. The stack would keep a smaller MTU for longer.
recovers()
{
	pause 9 && in_net 1 ip route flush cache && connects 1 "$1"
}
