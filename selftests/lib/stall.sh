# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Host 1 sends to the healthy host 2 and to a peer that then fails.

source lib/connections.sh

# Long enough for the flows to start and, for TCP, to fill its window.
LEAD_MS=200

# mads_sent PEER: the management datagrams of host 1 and the peer together.
mads_sent()
{
	echo $(($(sim_counter 1 mads_sent) + $(sim_counter "$1" mads_sent)))
}

# disturb PEER FAULT tcp|udp|shared MILLISECONDS: sets $PAUSE_MS and $LOST for
# the healthy flow, and $MADS. "shared" is UDP from one socket to both.
# shellcheck disable=SC2034 # The results are the caller's.
disturb()
{
	local peer=$1 total=$(($4 + LEAD_MS)) healthy=h2=${NET4}2 failing=h$1=$NET4$1
	local load='' flow report before status=0

	before=$(mads_sent "$peer") || return
	case $3 in
	tcp) xfer -n 0 -s 250000 -r 20 h1 "$failing" >/dev/null & load=$! ;;
	udp) xfer -ulo -n 0 -s 1400 -r 2000 h1 "$failing" >/dev/null & load=$! ;;
	esac
	if [[ $load ]]; then
		xfer -ulo -t $total -s 1400 -r 100 h1 "$healthy" >/tmp/flow &
	else
		xfer -ulo -t $total -s 1400 -r 2000 h1 "$healthy" "$failing" >/tmp/flow &
	fi
	flow=$!

	pause_ms $LEAD_MS
	with_fault "$peer" "$2" pause_ms "$4" || status=1
	MADS=$(($(mads_sent "$peer") - before))
	[[ ! $load ]] || { kill -KILL "$load" && wait "$load"; } 2>/dev/null || true
	wait "$flow" || status=1

	read -r report </tmp/flow
	LOST=$(sim_field lost "$report") && PAUSE_MS=$(sim_field pause_ms "$report") || return
	# A flow that never resumes has no gap between two arrivals.
	total=$((total - $(sim_field last_ms "$report")))
	((PAUSE_MS >= total)) || PAUSE_MS=$total
	return $status
}
