#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Administrators against each other, and against the fabric. The first guest has
# the exact clock for the pairs; the second has CPUs that really race.
#
# guest: --icount
# guest: --cpus 4
# suite: faults
# routine: 6.1

source lib/fabric.sh

CALL_LIMIT_MS=5000
ROUNDS=$(rounds 40 4)
CHILD_NET=198.51.100.
RED="Red=0x0002, ipoib: ALL=full;"
SUBNET_PARTITIONS=$RED
H1=$SUBNET_DIR/h1/class/net
CALLS=/run/calls

EVENTS=(cable reregister pkey manager)
ACTIONS=(sysfs_child netlink_child mode mtu down)
[[ $DRIVER != ibduo ]] || ACTIONS+=(rings)
PAIRED=("${ACTIONS[@]}" unload)

# Channels need several CPUs, whose clock runs on while the emulator waits.
if (($(nproc) > 1)); then
	CALL_LIMIT_MS=30000 PAIRED=(channels)
	if [[ $DRIVER == ibduo ]]; then
		ACTIONS+=(channels)
	else
		EVENTS=()
	fi
fi

# Each action and event takes 0 to happen, and 1 to be undone. Most actions are
# on the child, which is what a P_Key's removal hits.

sysfs_child()
{
	local files=(create_child delete_child)

	echo 0x8003 >"$H1/ib0/${files[$1]}"
}

netlink_child()
{
	local commands=('add link ib0 name kid up type ipoib pkey 0x8002' 'delete kid')

	ip -netns h1 -batch - <<<"link ${commands[$1]}"
}

# Stock gives a child that netlink made no such file.
mode()
{
	local modes=(connected datagram)

	echo "${modes[$1]}" >"$H1/ib0/mode"
}

mtu()
{
	echo $(($1 ? 2044 : 1500)) >"$H1/red/mtu"
}

down()
{
	local states=(down up)

	printf "link set %s ${states[$1]}\n" red ib0 | ip -netns h1 -batch -
}

rings()
{
	in_net 1 ethtool -G red rx $((64 << $1)) tx $((64 << $1))
}

channels()
{
	in_net 1 ethtool -L red combined $((2 - $1))
}

unload()
{
	if (($1)); then
		hosts_start
	else
		driver_unload "$DRIVER"
	fi
}

cable()
{
	sim_set 1 port1_down $((!$1))
}

reregister()
{
	(($1)) || sim_set 1 reregister 1
}

pkey()
{
	local lines=('' "$RED")

	partitions "${lines[$1]}"
}

manager()
{
	(($1)) || manager_restart
}

hosts_start()
{
	hosts_up "$DRIVER" 1 2 && child 1 red 0x8002 "${CHILD_NET}1" &&
		child 2 red 0x8002 "${CHILD_NET}2"
}

# call ACTION 0|1: notes its status and time.
call()
{
	local status=0

	timed "$@" || status=$?
	# Undoing an unload waits for carriers, which no single call does.
	[[ $* == 'unload 1' ]] || echo "$1 $status $ELAPSED_MS" >>"$CALLS"
	return "$status"
}

# calls_are_prompt ACTION...: and each of these has succeeded.
calls_are_prompt()
{
	local action status time longest=0 slowest count=0
	local -A worked=()

	while read -r action status time; do
		count=$((count + 1))
		((status)) || worked[$action]=1
		((time < longest)) || longest=$time slowest=$action
	done <"$CALLS"
	rm "$CALLS"
	for action; do
		[[ ${worked[$action]-} ]] || fail "$action never succeeded" || return
	done
	in_time "the slowest of $count calls, $slowest" "$longest" "$CALL_LIMIT_MS"
}

# happens EVENT: returns as soon as the port has reported it.
happens()
{
	local events

	events=$(sim_counter 1 port_events) && "$1" 0 &&
		wait_until "$SUBNET_PATIENCE" sim_reaches 1 port_events $((events + 1))
}

stays_down()
{
	local interface

	pause 3
	for interface in ib0 red; do
		file_is "$H1/$interface/operstate" down && ((!($(<"$H1/$interface/flags") & 1))) ||
			fail "$interface came up" || return
	done
	expect "$(sim_objects 1 mcast) == 0" && adapter_has_no_connection 1
}

recovers()
{
	wait_until "$SUBNET_PATIENCE" host_has_carrier 1 &&
		wait_until "$SUBNET_PATIENCE" host_has_carrier 1 red && answers 1 "${CHILD_NET}2"
}

# pair EVENT ACTION event|action: which comes first.
pair()
{
	local status=0

	if [[ $3 == event ]]; then
		happens "$1" && call "$2" 0 || status=1
	else
		call "$2" 0 && happens "$1" || status=1
	fi
	"$1" 1 || status=1
	[[ $2 != down ]] || stays_down || status=1
	call "$2" 1 || status=1
	recovers || status=1
	((!status)) || fail "that was $1 and $2, the $3 first"
}

all_pairs()
{
	local action first status=0

	for action in "${PAIRED[@]}"; do
		for first in event action; do
			pair "$1" "$action" "$first" || status=1
		done
	done
	return "$status"
}

carries_data()
{
	answers 1 "${NET4}2" && verified -n 200000 h1 "h2=${NET4}2" "h2=${CHILD_NET}2"
}

# The slow SA keeps the first of a pair unfinished when the second comes.
meets_every_action()
{
	local status=0

	during 1 sa_delay_ms 200 fault_sa_delay all_pairs "$1" || status=1
	calls_are_prompt "${PAIRED[@]}" && carries_data && return "$status"
}

# A call may be refused because of another.
repeat_action()
{
	local round

	for ((round = 0; round < ROUNDS; round++)); do
		call "$1" 0
		call "$1" 1
	done 2>/dev/null
}

repeat_events()
{
	while [[ ! -e /run/calm ]]; do
		pkey 0 && reregister 0 && pause 0.05 && pkey 1 && pause 0.05 || return
	done
}

# race COMMAND...: runs it once all of them have begun.
race()
{
	local action workers=() events status=0

	repeat_events &
	events=$!
	for action in "${ACTIONS[@]}"; do
		repeat_action "$action" &
		workers+=($!)
	done
	wait_until "$SUBNET_PATIENCE" test -s "$CALLS" && "$@" || status=1
	wait "${workers[@]}"
	: >/run/calm
	wait "$events" || status=1
	rm /run/calm && return "$status"
}

all_at_once()
{
	local flow status=0

	xfer -u -l -o -n 0 -r 100 h2 "h1=${CHILD_NET}1" >/run/flow &
	flow=$!
	sim_counting 1 port_events '> 1' race true || status=1
	kill "$flow" && wait "$flow" || fail "$(</run/flow)" || status=1
	call down 0 && happens reregister && stays_down && call down 1 || status=1
	calls_are_prompt "${ACTIONS[@]}" && recovers && carries_data && return "$status"
}

unload_amid_all()
{
	race call unload 0 && calls_are_prompt unload && unload 1 && carries_data
}

subnet_start 2 && hosts_start || exit

ktap_plan $((${#EVENTS[@]} + 3))
for event in "${EVENTS[@]}"; do
	fault_case "$event: before and after ${PAIRED[*]}" meets_every_action "$event"
done
fault_case "every action at once, amid P_Key events" all_at_once
fault_case "and an unload" unload_amid_all
ktap_test "nothing is left" subnet_stop
ktap_finish
