#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Multicast groups that come and go under an unreliable SA, or that do not fit.
#
# guest: --icount
# suite: faults
# routine: 6.12

source lib/fabric.sh

GROUP=239.1.0.
CHURN_GROUPS=200
CHURN_TICKS=$(rounds 600 100)
CALM_LIMIT_MS=20000
SWITCH_GROUPS=32
TOO_MANY=40
# The longest back-off is between 8 and 16 s.
BACK_OFF_S=8
WATCH_S=48

# in_own_subnet COMMAND...: so that one case's leftovers are not blamed on another.
in_own_subnet()
{
	local status=0

	subnet_start 2 && hosts_up "$DRIVER" 1 2 && acquainted 1 2 &&
		in_net 1 sysctl -qw net.ipv4.igmp_max_memberships=1000 && "$@" || status=1
	subnet_stop && return "$status"
}

# change add|delete FIRST LAST: prints what ip needs to join or leave those groups.
change()
{
	local i

	for ((i = $2; i <= $3; i++)); do
		echo "address $1 $GROUP$i/32 dev ib0 autojoin"
	done
}

# Every 100 ms: a request to register again, and ten groups joined or left.
churn_commands()
{
	local verbs=(add delete) joined=() tick i group

	RANDOM=1
	for ((tick = 0; tick < CHURN_TICKS; tick++)); do
		for ((i = 0; i < 10; i++)); do
			group=$((tick * 10 + i))
			((group < CHURN_GROUPS)) || group=$((RANDOM % CHURN_GROUPS))
			change "${verbs[joined[group]]}" $((group + 1)) $((group + 1))
			joined[group]=$((!joined[group]))
		done
		sim_set 1 reregister 1
		pause 0.1
	done
}

churn()
{
	churn_commands | ip -netns h1 -batch -
}

churn_and_calm()
{
	during 1 sa_delay_ms 2000 fault_sa_delay during 1 sa_loss_ppm 100000 fault_sa_loss \
		sim_counting 1 fault_reregister "== $CHURN_TICKS" churn &&
		within "$CALM_LIMIT_MS" "the lists agree after" each_second "$SUBNET_PATIENCE" groups_agree 1 &&
		pause_ms $((CALM_LIMIT_MS * TIME_SCALE - ELAPSED_MS)) && groups_agree 1
}

groups_churn()
{
	local changes status=0

	changes=$(link_value 1 carrier_changes)
	stream_start 1 2 -u -l -o -n 0 -r 20
	accounted 1 churn_and_calm || status=1
	stream_stop || status=1
	echo "unicast lost $(sim_field lost "$(</run/stream)") of $(sim_field sent "$(</run/stream)")"
	matches "$(</run/stream)" '* lost=0 *' && matches "$(link_value 1 carrier_changes)" "$changes" &&
		is_heard h2 "h1=${GROUP}1" && return "$status"
}

broadcast_works()
{
	is_heard h2 "h1=${NET4}255" && is_heard h1 "h2=${NET4}255"
}

# refusals_back_off COUNTER: the simulator's, of the tries.
refusals_back_off()
{
	local status=0

	sim_counting 1 "$1" "<= $TOO_MANY * $WATCH_S / $BACK_OFF_S" pause "$WATCH_S" || status=1
	echo "tries in $WATCH_S s: ${RISE_OF[$1]}"
	return "$status"
}

receives_all()
{
	(($(sim_objects 1 mcast) == $(kernel_groups 1 | wc -l)))
}

lacks_some()
{
	! receives_all || fail "every group fits"
}

# overflow TRIES-COUNTER REASON FAILURES-COUNTER: also when the interface comes up like that.
overflow()
{
	change add 1 "$TOO_MANY" | ip -netns h1 -batch - && pause 20 && lacks_some &&
		broadcast_works && refusals_back_off "$1" &&
		if_ibduo counters_are 1 "$3 > 0" &&
		if_ibduo matches "$(if_ibduo diagnose 1)" "*\"last_error\":\"$2\"*" &&
		hang_up 1 && pause 20 && lacks_some && broadcast_works || return

	change delete 1 $((TOO_MANY - 5)) | ip -netns h1 -batch - &&
		within "$CALM_LIMIT_MS" "the rest are joined after" each_second "$SUBNET_PATIENCE" receives_all &&
		each_second "$SUBNET_PATIENCE" groups_agree 1 && is_heard h2 "h1=$GROUP$TOO_MANY"
}

switch_is_full()
{
	modprobe hcasim multicast_lids="$SWITCH_GROUPS" &&
		in_own_subnet overflow sa_requests '*refused' sa_failures
}

adapter_is_full()
{
	in_own_subnet during 1 attach_limit 16 fault_attach_limit \
		overflow fault_attach_limit '*no room*' group_failures
}

ktap_plan 3
fault_case "$CHURN_GROUPS groups churn under a slow and lossy SA" in_own_subnet groups_churn
fault_case "the switch's table is full" switch_is_full
fault_case "the adapter can attach no more" adapter_is_full
ktap_finish
