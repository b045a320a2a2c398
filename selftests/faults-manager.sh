#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The subnet manager is swamped, fails over, or withholds what a carrier needs.
#
# guest: --icount
# suite: faults
# routine: 6.1

source lib/fabric.sh

CURE_LIMIT_MS=3000
PAUSE_LIMIT_MS=100
STORM=1000
! kernel_is_slow || STORM=600
SA_RATE=50
SA_OUTSTANDING=16
# Its port has an MTU of 2048.
SMALL=4
STANDBY=5
CHILD_NET=198.51.100.
RED="Red=0x0002, ipoib: ALL=full;"
BLUE="Blue=0x0001, ipoib: ALL=full;"
GREEN="Green=0x0003, ipoib: ALL=full;"

declare -A reasons_given=()

# unharmed COMMAND...: flows to known peers, one on each transport, lose nothing.
unharmed()
{
	local changes flows status=0

	changes=$(cat "$SUBNET_DIR"/h?/class/net/ib0/carrier_changes)
	xfer -u -l -o -n 0 -r 40 -s 200 h1 "h2=${NET4}2" "h3=${NET4}3" "h4=${NET4}4" >/run/flows &
	flows=$!
	pause 2
	timed ibduo_counting 1 'tx_express_packets > 400 && tx_connected_packets > 400 &&
		tx_datagram_packets > 400' accounted 1 "$@" || status=1
	kill "$flows" && wait "$flows" || fail "$(</run/flows)" || status=1

	flows_read /run/flows 3 "$ELAPSED_MS" || return
	echo "running flows lost $LOST"
	in_time "their longest pause" "$PAUSE_MS" "$PAUSE_LIMIT_MS" && expect "$LOST == 0" &&
		matches "$(cat "$SUBNET_DIR"/h?/class/net/ib0/carrier_changes)" "$changes" &&
		return "$status"
}

# Query storm

storm_begins()
{
	local queries answers

	within 1000 "$STORM ARP requests in" phantoms_ask "$STORM" && pause 9 || return
	queries=$(sim_counter 1 phantom_queries) answers=$(sim_counter 1 phantom_answers)
	echo "after 10 s: $queries queries, $answers peers answered"
	expect "$answers >= 8 * $SA_RATE && $queries <= $answers + $SA_OUTSTANDING + 1"
}

ask_for_a_minute()
{
	local round

	for ((round = 0; round < 3; round++)); do
		phantoms_ask "$STORM" && pause 19 || return
	done
}

storm_meets_silence()
{
	local status=0

	during 1 sa_silent on fault_sa_silent \
		sim_counting 1 sa_path_requests "<= 60 * $SA_RATE" ask_for_a_minute || status=1
	echo "requests in 60 s of silence: ${RISE_OF[sa_path_requests]}"
	return "$status"
}

ask_and_wait()
{
	phantoms_ask "$STORM" && pause 4
}

storm_ends()
{
	within $((STORM * 1000 / SA_RATE + 10000)) "all are answered after" \
		wait_until "$SUBNET_PATIENCE" \
		sim_counting 1 phantom_answers ">= $STORM" ask_and_wait 2>/dev/null
}

storm()
{
	local status=0

	storm_begins || status=1
	storm_meets_silence || status=1
	storm_ends && return "$status"
}

query_storm()
{
	meet_phantoms && unharmed during 1 sa_rate "$SA_RATE" fault_sa_rate storm
}

# Failover

is_standby()
{
	[[ $(sminfo --Ca hcasim0 "$(port_value "$STANDBY" lid)" 2>&1) == *STANDBY* ]]
}

follows_standby()
{
	file_is /sys/class/infiniband/hcasim1/ports/1/sm_lid "$1" || { pause 0.2 && false; }
}

silence_sa()
{
	local host

	for host in 1 2 3 4; do
		sim_set "$host" sa_silent "$1" || return
	done
}

# takeover PID: the standby polls for 40 s before it believes the master dead.
takeover()
{
	silence_sa on && manager_stop && subnet_manager_pid=$1 &&
		wait_until 120 follows_standby "$(port_value "$STANDBY" lid)" &&
		silence_sa 10000ms && pause 10 &&
		within 20000 "the new SA has every group after" all_rejoin
}

all_rejoin()
{
	local host

	for host in 1 2 3 4; do
		each_second "$SUBNET_PATIENCE" groups_agree "$host" || return
	done
}

manager_fails_over()
{
	local master=$subnet_manager_pid standby

	adapter_add "$STANDBY" &&
		manager_start --guid "$(port_guid "$STANDBY")" --log_file "$SUBNET_DIR/standby.log" ||
		return
	standby=$subnet_manager_pid subnet_manager_pid=$master
	each_second "$SUBNET_PATIENCE" is_standby &&
		unharmed sim_counting 1 fault_sa_silent '> 0' takeover "$standby" &&
		acquainted 2 3 && transfer 2 3 -n 100000
}

# Its node is still up, and so refuses each request. A path lasts ten minutes.
manager_stays_away()
{
	local changes report

	changes=$(link_value 1 carrier_changes)
	pings 1 "${NET4}4" && manager_stop || return
	report=$(in_net 1 ping -q -c33 -i20 "${NET4}4")
	manager_start && pause 5 && [[ $report =~ [0-9]+\ received ]] &&
		echo "of 33 pings, ${BASH_REMATCH[0]}" && matches "$report" '* 33 received*' &&
		matches "$(link_value 1 carrier_changes)" "$changes"
}

# No carrier

reason()
{
	[[ $(diagnose "$1") =~ \"name\":\"$INTERFACE\"[^\[]*\"no_carrier\":\"([^\"]*) ]] &&
		echo "${BASH_REMATCH[1]}"
}

# explained HOST PATTERN: by a reason that no other cause has had.
explained()
{
	local text

	text=$(reason "$1") && echo "$text" && matches "$text" "$2" || return
	[[ ${reasons_given[$text]-$2} == "$2" ]] || fail "another cause has that reason" || return
	reasons_given[$text]=$2
}

# cured HOST REASON CURE...: after long enough for any back-off to reach its limit.
cured()
{
	local status=0

	pause 20
	lacks_carrier "$1" "$INTERFACE" || fail "there is a carrier" || status=1
	if_ibduo explained "$1" "$2" || status=1
	"${@:3}" && within "$CURE_LIMIT_MS" "carrier after" \
		wait_until "$SUBNET_PATIENCE" host_has_carrier "$1" "$INTERFACE" && return "$status"
}

no_cable()
{
	sim_set 2 port1_down on && cured 2 '*no physical link' sim_set 2 port1_down off &&
		answers 1 "${NET4}2"
}

no_manager()
{
	manager_stop && sim_set 2 port1_down on && sim_set 2 port1_down off &&
		cured 2 'no subnet manager*' manager_start && answers 1 "${NET4}2"
}

no_administrator()
{
	ip -netns h2 link set ib0 down && pause 1 && manager_stop && ip -netns h2 link set ib0 up &&
		cured 2 '*administrator does not answer' manager_start && answers 1 "${NET4}2"
}

# OpenSM changes a group that exists only when it starts.
repartition()
{
	partitions "$@" && manager_restart
}

# child_lacks PARTITION REASON CURE
child_lacks()
{
	local status=0

	partitions && pause 1 && partitions "$1" && pause 1 &&
		ip -netns h"$SMALL" link add link ib0 name red up type ipoib pkey 0x8002 || return
	INTERFACE=red cured "$SMALL" "$2" "$3" "$RED" || status=1
	ip -netns h"$SMALL" link delete red && pause 1 && return "$status"
}

# key_index PKEY: in host 1's table.
key_index()
{
	local file

	file=$(grep -lx "$1" /sys/class/infiniband/hcasim1/ports/1/pkeys/*) && echo "${file##*/}"
}

red_works()
{
	answers 1 "${CHILD_NET}2" && verified -n 200000 h1 "h2=${CHILD_NET}2"
}

# keeps_out_of PKEY INDEX: it has the place that Red had, and no QP of host 1 uses it.
keeps_out_of()
{
	matches "$(key_index "$1")" "$2" && matches "$(sim_list 1 qps "pkey=$1" state=RTS)" ''
}

red_has_moved()
{
	[[ $(key_index 0x8002) != "$1" ]]
}

# With this setting OpenSM sorts each table, but grants nothing until one changes.
key_moves()
{
	local index

	partitions && pause 1 && manager_restart 'keep_pkey_indexes FALSE' && pause 1 &&
		partitions "$RED" && pause 2 &&
		child 1 red 0x8002 "${CHILD_NET}1" && child 2 red 0x8002 "${CHILD_NET}2" &&
		red_works && index=$(key_index 0x8002) && partitions "$BLUE" "$RED" &&
		wait_until "$SUBNET_PATIENCE" red_has_moved "$index" &&
		sim_counting 2 drop_pkey '== 0' \
			within "$CURE_LIMIT_MS" "traffic after" answers 1 "${CHILD_NET}2" &&
		sim_counting 2 drop_pkey '== 0' red_works && keeps_out_of 0x8001 "$index"
}

try_red()
{
	! in_net 1 ping -q -c3 -i0.1 -W1 "${CHILD_NET}2" &>/dev/null || fail "red still works"
}

key_goes_and_returns()
{
	local index

	index=$(key_index 0x8002) && partitions "$BLUE" "$GREEN" &&
		wait_until "$SUBNET_PATIENCE" lacks_carrier 1 red &&
		sim_counting 2 drop_pkey '== 0' sim_counting 2 drop_no_qp '== 0' try_red &&
		keeps_out_of 0x8003 "$index" &&
		INTERFACE=red cured 1 '*P_Key is not in*' partitions "$RED" "$GREEN" &&
		red_works && keeps_out_of 0x8003 "$index"
}

# Host 1 learns its address without the flag that invites them.
no_connections_to()
{
	local address

	address=$(link_value "$1" address) &&
		ip -netns h1 neighbour replace "$NET4$1" dev ib0 lladdr "00:${address#*:}"
}

# Host 1 reaches host 2 by express, host 3 by a connection and host 4 by datagrams.
subnet_start 3 && adapter_add $SMALL small && hosts_up "$DRIVER:connected" 1 3 &&
	hosts_up "$DRIVER" 2 4 && limit_transport 3 connected && no_connections_to 4 &&
	acquainted 1 2 && acquainted 1 3 && pings 1 "${NET4}4" || exit

ktap_plan 13
fault_case "a storm of $STORM path queries" query_storm
fault_case "the standby manager takes over, and is silent for 10 s" manager_fails_over
fault_case "the manager is away for eleven minutes" manager_stays_away
fault_case "no carrier: no cable" no_cable
fault_case "no carrier: no manager" no_manager
fault_case "no carrier: no administrator" no_administrator
fault_case "no carrier: no P_Key" child_lacks '' '*P_Key is not in*' partitions
fault_case "no carrier: no broadcast group" \
	child_lacks "${RED/, ipoib/}" '*group does not exist' partitions
fault_case "no carrier: the group's MTU" \
	child_lacks "${RED/ipoib/ipoib, mtu=5}" "*group's MTU is above*" repartition
fault_case "no carrier: the group's rate" \
	child_lacks "${RED/ipoib/ipoib, rate=12}" "*group's rate is above*" repartition
fault_case "a child's key moves" key_moves
fault_case "a child's key is removed, and restored" key_goes_and_returns
ktap_test "nothing is left" subnet_stop
ktap_finish
