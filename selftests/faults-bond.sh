#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Active-backup bonds at both ends, under load: ports fail, members are released
# and bonds deleted.
#
# suite: faults
# guest: --icount
# routine: 6.1

source lib/faults.sh
source lib/tools.sh

# OpenSM ignores a switch whose traps keep coming less than 5 s apart.
cables_change()
{
	pause 5 && back_within 2000 "$@"
}

# fails_over HOST MEMBER on|off: sets the cable of its first port.
fails_over()
{
	cables_change sim_set "$1" port1_down "$3" && bond_uses "$1" "$2" && both_ways 1 2
}

both_fail()
{
	sim_set 1 port1_down "$1" && sim_set 2 port1_down "$1"
}

both_fail_over()
{
	cables_change both_fail "$2" && bond_uses 1 "$1" && bond_uses 2 "$1" && both_ways 1 2
}

ports_fail()
{
	both_ways 1 2 && fails_over 1 ib1 on && fails_over 2 ib1 on && both_fail_over ib0 off
}

in_connected_mode()
{
	echo connected | tee "$SUBNET_DIR"/h[12]/class/net/ib[01]/mode >/dev/null &&
		ip -netns h1 link set bond0 mtu 65520 && ip -netns h2 link set bond0 mtu 65520 &&
		connects 1 2 && both_fail_over ib1 on && fails_over 1 ib0 off && fails_over 2 ib0 off
}

# tear_down HOST ROUND: with both members, the active one released, or the other.
tear_down()
{
	local released=(ib0 ib1 '')

	{
		[[ ! ${released[$2 % 3]} ]] || echo "link set ${released[$2 % 3]} nomaster"
		echo "link delete bond0"
	} | ip_on "$1"
}

rebuild_often()
{
	local round host

	for ((round = 0; round < $1; round++)); do
		host=$((round % 2 + 1))
		tear_down "$host" "$round" && bond_up "$host" && pings 1 "${NET4}2" && pause 0.1 ||
			fail "in round $round" || return
	done
}

under_load()
{
	local load=(-ulo -n 0 -s 200-9000 -r $((200 / TIME_SCALE))) there back status=0

	xfer "${load[@]}" h1 "h2=${NET4}2" >/tmp/there &
	there=$!
	xfer "${load[@]}" h2 "h1=${NET4}1" >/tmp/back &
	back=$!
	"$@" || status=1
	kill "$there" "$back"
	wait "$there" && wait "$back" && expect "$(sim_field received "$(</tmp/there)") > 0" &&
		expect "$(sim_field received "$(</tmp/back)") > 0" && both_ways 1 2 && return "$status"
}

subnet_start 2 ports=2 && hosts_up "$DRIVER" 1 2 && second_port_join 1 && second_port_join 2 &&
	bond_up 1 && bond_up 2 || exit

# The bonding driver logs each change itself, so only other lines count.
LOG_OTHERS='bond0'

ktap_plan 4
fault_case "ports fail in turn, and return together" ports_fail
fault_case "connected: ports fail together, and return in turn" in_connected_mode
fault_case "members are released and bonds deleted" under_load rebuild_often "$(rounds 200 6)"
ktap_test "nothing is left" subnet_stop
ktap_finish
