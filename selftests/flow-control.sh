#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Express windows: hosts 1 to 8 send to a host that is slow to take its packets.
#
# guest: --icount
# kernels: 6.1 6.12
# routine: 6.1

source lib/connections.sh

SENDERS=(1 2 3 4 5 6 7 8)
SHARED=9
# It has no SRQ, and takes six messages for a large packet.
SMALL=10
BASE_WINDOW=4
LARGEST_WINDOW=64

# all_send TO [XFER OPTION]...: sets $LEAST and $MOST to the extreme shares.
all_send()
{
	local host flows=() status=0 report

	for host in "${SENDERS[@]}"; do
		xfer "${@:2}" "h$host" "h$1=$NET4$1" >"/tmp/flow$host" &
		flows[host]=$!
	done
	LEAST='' MOST=0
	for host in "${SENDERS[@]}"; do
		wait "${flows[host]}" || fail "$(<"/tmp/flow$host")" || status=1
		report=$(sim_field received "$(<"/tmp/flow$host")") || return
		((report < MOST)) || MOST=$report
		((${LEAST:-report} < report)) || LEAST=$report
	done
	return "$status"
}

connect_all()
{
	local host

	for host in "${SENDERS[@]}"; do
		connects "$host" "$1" || return
	done
}

# crowds TO [XFER OPTION]...
crowds()
{
	# A sender that lost its connection would dial again at once.
	counting "$1" '!conn_accepted && !drops' with_fault "$1" late \
		sim_counting "$1" rc_received '> 1000' sim_counting "$1" rnr_naks_sent '>= 0' \
		all_send "$@" || return
	echo "${RISE_OF[rnr_naks_sent]} RNR NAKs in ${RISE_OF[rc_received]} messages;" \
		"shares $LEAST to $MOST"
	expect "${RISE_OF[rnr_naks_sent]} * 1000 < ${RISE_OF[rc_received]}" &&
		expect "$MOST <= 2 * $LEAST"
}

crowds_small()
{
	connect_all "$SMALL" && crowds "$SMALL" -u -s 64 -w 128 -t 300
}

windows_are()
{
	[[ $(connection_values "$SHARED" window) =~ ^($1\ ?){8}$ ]]
}

# Eight busy windows are each smaller than the one that a lone sender can have.
windows_lapse()
{
	! windows_are "$BASE_WINDOW" && pause 1.5 && windows_are "$BASE_WINDOW" ||
		fail "the windows are $(connection_values "$SHARED" window)" || return
	transfer 2 "$SHARED" -u -n 300 -s 64 &&
		matches " $(connection_values "$SHARED" window) " "* $LARGEST_WINDOW *"
}

# Grants travel to the sender, as do acknowledgements.
survives_lost_grants()
{
	counting 1 '!conn_opened && !drops && tx_window_full' with_fault 1 lossy \
		transfer 1 "$SHARED" -u -n 1000 -s 64 -w 100
}

packet_outgrows_window()
{
	pause 1.5 && counting 1 'tx_express_packets == 3 && !conn_opened' \
		sim_counting "$SMALL" rc_received "> 3 * $BASE_WINDOW" \
		transfer 1 "$SMALL" -u -n 3 -s 65000 -r 1
}

queues_held()
{
	grep -E '^(cq|qp|srq) ' "$SIM/hcasim$SHARED/ledger"
}

pools_go()
{
	expect "$(sim_objects "$SHARED" srq) == 1" && pause 35 &&
		matches "$(queues_held)" "$IDLE_QUEUES"
}

# The control: standard senders know no window.
overruns_without_windows()
{
	set_express "$SHARED" off && connect_all "$SHARED" &&
		with_fault "$SHARED" late sim_counting "$SHARED" rnr_naks_sent '> 10' \
		all_send "$SHARED" -ulo -s 64 -n 200
}

subnet_start 9 && adapter_add $SMALL small sges=3 && hosts_up ibduo:connected "${SENDERS[@]}" &&
	hosts_up ibduo $SHARED $SMALL || exit
IDLE_QUEUES=$(queues_held) && connect_all $SHARED || exit

ktap_plan 9
ktap_test "eight UDP senders share a slow receiver" crowds $SHARED -u -s 64 -w 128 -t 600
ktap_test "idle windows lapse, and serve another sender" windows_lapse
ktap_test "eight TCP senders share it" crowds $SHARED -t 800 -s 20000 -b 200000
ktap_test "lost grants cause no deadlock" survives_lost_grants
ktap_test "they share a receiver without an SRQ" crowds_small
ktap_test "a packet may be larger than the window" packet_outgrows_window
ktap_test "pools go with the idle connections" pools_go
ktap_test "without windows the same load overruns" overruns_without_windows
ktap_test "nothing is left" subnet_stop
ktap_finish
