#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# An active-backup bond over the two ports of host 1.
#
# routine: 6.1

source lib/tools.sh

talks()
{
	pings 1 "${NET6}2" && exchange 1 "${NET4}1" 2 "${NET6}2"
}

# Members cannot share an address, so the bond has that of the active one.
carried_by()
{
	local address

	address=$(attribute 1 "$1" address)
	soon bond_uses 1 "$1" && soon attribute_is 1 bond0 address "$address" &&
		soon knows 2 "${NET4}1" "$address"
}

starts()
{
	bond_up 1 && talks && carried_by ib0 && matches "$(attribute 1 bond0 type)" 32 &&
		matches "$(attribute 1 bond0 broadcast)" "$(attribute 1 ib0 broadcast)"
}

offloads_pass_through()
{
	soon counting 1 'tx_gso_whole && tx_express_packets' transfer 1 2 -n 1000000 2>/dev/null
}

# The bytes that host 2 has sent and received.
traffic()
{
	echo $(($(attribute 2 ib0 statistics/rx_bytes) + $(attribute 2 ib0 statistics/tx_bytes)))
}

traffic_exceeds()
{
	(($(traffic) > $1))
}

# moves_to MEMBER FROM TO COMMAND...: the command interrupts a stream, which survives.
moves_to()
{
	local before stream status

	# Slow enough to be still running when the command takes effect.
	before=$(traffic) && sim_set "$2" rate_mbps 2 || return
	transfer "$2" "$3" -n 4000000 &
	stream=$!
	soon traffic_exceeds $((before + 100000)) && "${@:4}" && carried_by "$1" && kill -0 "$stream"
	status=$?
	sim_set "$2" rate_mbps 0
	wait "$stream" && ((status == 0)) && talks
}

connected_mode()
{
	echo connected | tee "$SUBNET_DIR"/h1/class/net/ib[01]/mode >/dev/null &&
		ip -netns h1 link set bond0 mtu 65520 && host_set_mode 2 connected &&
		pings 1 "${NET4}2" -Mdo -s 65000 && talks
}

member_leaves()
{
	ip -netns h1 link set ib0 nomaster && carried_by ib1 && talks
}

# The bond borrowed the driver's header operations, so it has to go too.
unloads()
{
	driver_unload "$DRIVER" && expect "$(ip -netns h1 -oneline link show type bond | wc -l) == 0"
}

subnet_start 2 ports=2 && hosts_up "$DRIVER" 1 2 && second_port_join 1 || exit

ktap_plan 10
ktap_test "the bond takes its members' link type and carries traffic" starts
ktap_test "large packets reach the member whole" offloads_pass_through
ktap_test "an outgoing stream survives the loss of a port" moves_to ib1 1 2 sim_set 1 port1_down on
ktap_test "an incoming stream survives its return" moves_to ib0 2 1 sim_set 1 port1_down off
ktap_test "the bond carries 65,000 bytes in connected mode" connected_mode
ktap_test "connected: an incoming stream survives the loss of a port" \
	moves_to ib1 2 1 sim_set 1 port1_down on
ktap_test "connected: an outgoing stream survives its return" \
	moves_to ib0 1 2 sim_set 1 port1_down off
ktap_test "the active member leaves the bond" member_leaves
ktap_test "the driver unloads from under the bond" unloads
ktap_test "nothing is left" subnet_stop
ktap_finish
