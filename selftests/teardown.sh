#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Down, up, unload and adapter removal under traffic leave no verbs object.
# The guest's runner fails the test on any warning or leak.
#
# guest: --cpus 2
# routine: 6.1 debug

source lib/ibduo.sh

STOCK=3
GROUP=239.1.2.3
traffic=()

ledger()
{
	echo "$(<"$SIM/hcasim$1/ledger")"
}

ledger_is()
{
	[[ $(ledger "$1") == "$2" ]]
}

# returns_to ADAPTER LEDGER
returns_to()
{
	wait_until "$SUBNET_PATIENCE" ledger_is "$@" 2>/dev/null || matches "$(ledger "$1")" "$2"
}

flood()
{
	xfer -n 0 -T 600000 "$@" >/dev/null &
	traffic+=($!)
}

# Host 1 sends and receives on every transport that it has. The links are slower
# than the senders, so that packets are always in the rings, and slow enough to
# leave the debug kernel some time.
start_traffic()
{
	local host

	for host in 1 2 $STOCK; do
		sim_set "$host" rate_mbps 2 && sim_set "$host" deferred on || return
	done
	flood -f 2 h1 "h2=${NET6}2"
	flood -f 2 h2 "h1=${NET4}1"
	flood -u -l -r 4 -g 8 h1 "h$STOCK=$NET4$STOCK" "h2=${NET4}2" "h2=$GROUP"
	flood -u -l -r 4 -s 10000 h"$STOCK" "h1=${NET4}1"
	traffic_flows
}

traffic_flows()
{
	soon 1 'tx_express_packets && rx_express_packets &&
		tx_datagram_packets > 10 && rx_connected_packets'
}

# Killed, since a TCP stream whose interface is gone would wait for minutes.
stop_traffic()
{
	kill -KILL "${traffic[@]}"
	wait "${traffic[@]}" 2>/dev/null
	traffic=()
}

# under_traffic COMMAND...
under_traffic()
{
	local status=0

	acquainted 1 2 && pings "$STOCK" "${NET4}1" && start_traffic && "$@" || status=1
	stop_traffic
	return "$status"
}

set_link()
{
	ip -netns h1 link set ib0 "$1"
}

comes_up()
{
	set_link up && wait_until "$SUBNET_PATIENCE" host_has_carrier 1
}

down_and_up()
{
	set_link down && returns_to 1 "$WHILE_DOWN" && comes_up && traffic_flows
}

# Each "down" meets joins, path queries and connection requests at another stage.
flaps()
{
	local delay

	for delay in 0 0.01 0.05 0.2; do
		set_link down && set_link up && pause "$delay" || return
	done
	down_and_up
}

# Nothing that host 1 has posted completes.
down_while_stuck()
{
	sim_set 2 dark on && pause 0.1 && set_link down && returns_to 1 "$WHILE_DOWN" &&
		sim_set 2 dark off && comes_up
}

# The stream is verified, and the interface goes down in the middle of it.
stream_survives()
{
	local status=0

	stream_start 1 2 -n 0 -r 10 -T 60000
	soon 1 tx_gso_whole && set_link down && comes_up || status=1
	stream_stop && return "$status"
}

# Stock's copy stays, so only its objects do.
unloads()
{
	driver_unload ibduo && returns_to 1 "$WITHOUT_DRIVER"
}

loses_adapter()
{
	adapter_remove 1 && [[ ! -e $SUBNET_DIR/h1/class/net/ib0 ]]
}

keep_addresses()
{
	in_net 1 sysctl -q net.ipv6.conf.ib0.keep_addr_on_down=1
}

subnet_start 3 && hosts_up copy:connected $STOCK && WITHOUT_DRIVER=$(ledger 1) &&
	driver_load ibduo && WHILE_DOWN=$(ledger 1) && hosts_up ibduo 1 2 && keep_addresses || exit

ktap_plan 7
ktap_test "a TCP stream survives down and up" stream_survives
ktap_test "down leaves nothing, up brings traffic back, also in quick series" under_traffic flaps
ktap_test "down does not wait for a dead peer" under_traffic down_while_stuck
ktap_test "unloading leaves nothing" under_traffic unloads
ktap_test "the driver loads again" hosts_up ibduo 1 2
ktap_test "an adapter is removed" under_traffic loses_adapter
ktap_test "nothing is left" subnet_stop
ktap_finish
