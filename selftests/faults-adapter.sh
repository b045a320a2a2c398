#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Traffic comes back by itself after a QP or CQ fails or a send completes late,
# and an adapter that dies takes nothing else with it.
#
# suite: faults
# guest: --icount
# routine: 6.1

source lib/faults.sh

ADDRESS=$SUBNET_DIR/h1/class/net/ib0/address
CHILD_NET=198.51.100.
SUBNET_PARTITIONS="Second=0x8001, ipoib: ALL=full;"
DOOMED=3

# QP and CQ errors

# datagram_qp_breaks PART
datagram_qp_breaks()
{
	local before

	before=$(<"$ADDRESS")
	use_transport datagram 1 2 && acquainted 1 2 &&
		ibduo_counting 1 'datagram_restarts == 1' sim_counting 1 error_completions '> 0' \
			back_within 2000 breaks 1 "$1" type=UD &&
		matches "$(<"$ADDRESS")" "$before" && both_ways 1 2
}

knows_new_address()
{
	[[ $(<"$ADDRESS") != "$1" && $(in_net 2 ip neighbour get "${NET4}1" dev ib0) == *$(<"$ADDRESS")* ]]
}

# Host 2 sends nothing at first, so it can only have been told.
datagram_cq_breaks()
{
	local before

	before=$(<"$ADDRESS")
	use_transport datagram 1 2 && acquainted 1 2 && breaks 1 "$1" type=UD &&
		within 2000 "announced" wait_until $((3 * TIME_SCALE)) knows_new_address "$before" &&
		ibduo_counting 1 'datagram_restarts == 1' back_within 2000 breaks 1 "$1" type=UD &&
		both_ways 1 2
}

# connection_breaks PART SRQ: a receiver's QP has an SRQ, and a sender's none.
connection_breaks()
{
	use_transport express 1 2 && connects 1 2 &&
		ibduo_counting 1 'conn_local_errors && conn_opened + conn_accepted' \
			back_within 2000 breaks 1 "$1" type=RC "srq=$2" &&
		connects 1 2 && both_ways 1 2
}

# Late completions

child_add()
{
	local -A mtus=([datagram]=$DATAGRAM_MTU [connected]=65520)

	in_net "$1" ip -batch - <<-EOF &&
		link add link ib0 name child type ipoib pkey 0x8001 mode $2
		address add $CHILD_NET$1/24 dev child
		link set child mtu ${mtus[$2]} up
	EOF
		wait_until "$SUBNET_PATIENCE" host_has_carrier "$1" child
}

change_mode()
{
	local mode

	mode=$(<"$SUBNET_DIR/h1/class/net/ib0/mode")
	host_set_mode 1 connected && host_set_mode 1 datagram && host_set_mode 1 "$mode"
}

delete_child()
{
	ip -netns h1 link delete child
}

flap()
{
	hang_up 1
}

# Too long for the driver to copy, so the adapter is given the packet itself.
send_long()
{
	in_net 1 bash -c "printf %1400s >/dev/udp/$1/9"
}

# Stock's sending QP has an SRQ too, but its receiving QP sends no grants.
sending_qpn()
{
	[[ $DRIVER != ibduo ]] || set -- "$@" srq=0
	sim_field qpn "$(sim_list 1 qps state=RTS "$@" | grep -v ' sent=0 ')"
}

# The link is slow, so the ring is in use when the old completion arrives.
busy_at()
{
	# Not before the stalled QP has gone, since it takes its CQ's other users with it.
	local lead=$((LEAD_MS < 600 ? LEAD_MS : 600))
	local wait=$(($1 - ${EPOCHREALTIME/./} / 1000 - lead))

	((wait < 0)) || pause_ms "$wait"
	during 1 rate_mbps 2 paced_sends transfer 1 2 -uo -s 1400 -t $((lead * 3)) -w 16
}

# outlasts SECONDS ACTION TRANSPORT
outlasts()
{
	local network=$NET4 qp=(type=UD pkey=0xffff) due

	[[ $3 == datagram ]] || qp[0]=type=RC
	if [[ $2 == delete_child ]]; then
		network=$CHILD_NET qp[1]=pkey=0x8001
		child_add 1 "$(<"$SUBNET_DIR/h1/class/net/ib0/mode")" || return
	fi
	pings 1 "${network}2" && pause_ms "$LEAD_MS" && pings 1 "${network}2" &&
		sim_set 1 hold_send "$(sending_qpn "${qp[@]}") $(($1 * 1000))" &&
		sim_counting 1 fault_held_send '== 1' send_held "${network}2" || return
	due=$((${EPOCHREALTIME/./} / 1000 + $1 * 1000))
	within 5000 "held $1 s, $2" "$2" && pings 1 "${NET4}2" && busy_at "$due"
}

send_held()
{
	send_long "$1" && pause 0.01
}

# completes_late TRANSPORT SECONDS
completes_late()
{
	local stale='== 0'

	# Only a datagram QP is reset and used again.
	[[ $1 != datagram ]] || stale='== 2'
	use_transport "$1" 1 2 || return
	sim_counting 1 stale_completions "$stale" sim_counting 1 held_sends_changed '== 0' \
		sim_counting 1 held_sends_read '== 3' outlasts_all "$2" "$1"
}

outlasts_all()
{
	local action

	for action in flap change_mode delete_child; do
		outlasts "$1" "$action" "$2" || return
	done
}

# A dead adapter

# revives SETTING COUNTER
revives()
{
	use_transport express 1 2 && connects 1 2 &&
		ibduo_counting 1 'drops' probing 5000 during 1 "$1" on "$2" pause 5 &&
		within 2000 "traffic back" pings 1 "${NET4}2" && recovers_fully
}

recovers_fully()
{
	pause 9 && in_net 1 ip route flush cache && in_net 2 ip route flush cache &&
		connects 1 2 && both_ways 1 2
}

with_event()
{
	sim_set "$DOOMED" dead on && sim_set "$DOOMED" break adapter &&
		within 1000 "carrier off" wait_until $((2 * TIME_SCALE)) \
			file_is "$SUBNET_DIR/h$DOOMED/class/net/ib0/carrier" 0 &&
		if_ibduo says_why
}

says_why()
{
	matches "$(diagnose "$DOOMED")" '*adapter-failed*'
}

without_event()
{
	sim_set "$DOOMED" dead on
}

refusing_posts()
{
	sim_set "$DOOMED" dead on && sim_set "$DOOMED" refuse_sends_ppm 1000000
}

# Verbs succeed, so each farewell has to time out.
silently()
{
	sim_set "$DOOMED" dark on && sim_set "$DOOMED" lose_completions on
}

# Each change needs RTNL, which a removal might hold while it waits.
administer_while()
{
	local longest=0

	while
		timed ip -netns h1 link set ib0 txqueuelen 1000 || return
		((longest >= ELAPSED_MS)) || longest=$ELAPSED_MS
		[[ -e /proc/$1 ]]
	do
		pause 0.5
	done
	in_time "slowest command on another interface" "$longest" 1000
}

# Without adapter_remove, which would take stock down first.
unplug()
{
	local removal status=0

	unset "subnet_host_drivers[$DOOMED]"
	within 15000 "removal" eval "echo $DOOMED >$SIM/remove" &
	removal=$!
	administer_while "$removal" || status=1
	wait "$removal" && return "$status"
}

die_and_unplug()
{
	local status=0

	sim_counting "$DOOMED" "$2" '> 0' eval "$1 && pause 3" || status=1
	unplug && return "$status"
}

# dies HOW COUNTER: with a child, and traffic both ways.
dies()
{
	local from to status=0

	use_transport express 1 2 && adapter_add "$DOOMED" && hosts_up "$DRIVER:connected" "$DOOMED" &&
		child_add "$DOOMED" connected && pings "$DOOMED" "${CHILD_NET}2" -M 'do' -s "$LARGE" &&
		connects "$DOOMED" 1 && connects 1 2 || return
	xfer -ulo -t 4000 -s 9000 -r "$PROBE_RATE" h1 "h$DOOMED=$NET4$DOOMED" >/dev/null &
	to=$!
	xfer -ulo -t 4000 -s 9000 -r "$PROBE_RATE" "h$DOOMED" "h1=${NET4}1" >/dev/null &
	from=$!
	probing 5000 die_and_unplug "$@" && in_time "others' longest pause" "$PAUSE_MS" 100 &&
		expect "$LOST == 0" || status=1
	wait "$to" && wait "$from" && both_ways 1 2 && return "$status"
}

queue_without_drops && subnet_start 2 && hosts_up_silent "$DRIVER" 1 2 && child_add 2 connected || exit

ktap_plan 20
fault_case "a send-queue error keeps the QP's number" datagram_qp_breaks send_queue
fault_case "a QP error keeps its number" datagram_qp_breaks qp
fault_case "a receive CQ error: the new address is announced" datagram_cq_breaks recv_cq
fault_case "a send CQ error: the new address is announced" datagram_cq_breaks send_cq
fault_case "an error of a connection's QP" connection_breaks qp 0
fault_case "an error of a queue's send CQ" connection_breaks send_cq 0
fault_case "an error of a queue's receive CQ" connection_breaks recv_cq 1
for transport in datagram express; do
	for seconds in 4 6 30; do
		fault_case "$transport: a send is $seconds s late" completes_late $transport $seconds
	done
done
fault_case "completions stop, and come back" revives lose_completions fault_lost_completion
fault_case "the adapter is dead, and comes back" revives dead fault_dead
fault_case "dead with a fatal event, then unplugged" dies with_event fault_dead
fault_case "dead without an event, then unplugged" dies without_event fault_dead
fault_case "dead and refusing posts, then unplugged" dies refusing_posts fault_send_refused
fault_case "dead but for its verbs, then unplugged" dies silently fault_lost_completion
ktap_test "nothing is left" subnet_stop
ktap_finish
