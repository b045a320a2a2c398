# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the tests on Soft-RoCE share. Host N's underlay address is ${UNDER4}N.

# shellcheck disable=SC2034 # The tests use them.
UNDER4=198.51.100. UNDER6=2001:db8:1::
UNDERLAY_MTU=2200

# send_by TRANSPORT: for what host 1 sends to host 2.
send_by()
{
	local mode=datagram express=off

	[[ $1 != connected ]] || mode=connected
	[[ $1 != express ]] || express=on
	set_express 1 $express && in_net 1 ip link set ib0 type ipoib mode $mode || return
	case $1 in
	express) goes_express 1 2 ;;
	connected) pings 1 "${NET4}2" -M 'do' -s 5000 ;;
	esac
}

# The queue discipline takes fragments for a flow of their own, and may reorder them.
tcp_and_udp()
{
	transfer 1 2 -n 500000 && transfer 1 2 -6 -n 500000 &&
		transfer 1 2 -u -n 40 -s 8-2000 -w 4 && transfer 1 2 -6 -u -o -n 40 -s 8-5000 -w 4
}

transport_works()
{
	send_by "$1" && acquainted 1 2 &&
		counting 1 "$(mostly tx "$1")" counting 2 "$(mostly rx "$1")" tcp_and_udp
}

# The group is joined beforehand, since that takes a moment after a socket asks.
group_works()
{
	in_net 2 ip address add "$1" dev ib0 autojoin &&
		wait_until "$SUBNET_PATIENCE" verified -u -n 10 -T 2000 h1 "h2=$1" &&
		in_net 2 ip address delete "$1/$2" dev ib0
}

groups_work()
{
	group_works 239.1.2.3 32 && group_works ff02::1234 128 && verified -u -n 10 h1 "h2=${NET4}255"
}

# says DEVLINK-HANDLE PATTERN
says()
{
	# shellcheck disable=SC2053 # The second argument is meant as a pattern.
	[[ $(devlink -j health diagnose "$1" reporter fabric) == $2 ]]
}
