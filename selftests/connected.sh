#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Standard connected mode, with stock and with ourselves. Express is off.
#
# routine: 6.1 debug

source lib/connections.sh

SHARED=1
PRIVATE=2
STOCK=3
LARGEST_PING=65492
CHILD_NET=198.51.100.
ALL_RECEIVED='rx_connected_bytes > 1000000 && !drops'

# mode_is MODE MTU: of host 1, by sysfs and by netlink.
mode_is()
{
	local interface=$SUBNET_DIR/h1/class/net/ib0

	matches "$(<"$interface/mode") $(<"$interface/mtu")" "$1 $2" &&
		matches "$(in_net 1 ip -d link show ib0)" "* mode $1 *"
}

set_by_netlink()
{
	in_net 1 ip link set ib0 type ipoib mode "$1"
}

set_by_sysfs()
{
	echo "$1" >"$SUBNET_DIR/h1/class/net/ib0/mode"
}

# switches SETTER
switches()
{
	"$1" connected && mode_is connected 65520 &&
		counting 1 tx_connected_packets connects 1 "$STOCK" &&
		"$1" datagram && mode_is datagram "$DATAGRAM_MTU" &&
		counting 1 'tx_datagram_packets && !tx_connected_packets' pings 1 "$NET4$STOCK"
}

mtu_is_bounded()
{
	! in_net 1 ip link set ib0 mtu 65520 2>/dev/null && ! set_by_sysfs express 2>/dev/null &&
		mode_is datagram "$DATAGRAM_MTU" && set_by_sysfs connected &&
		! in_net 1 ip link set ib0 mtu 65521 2>/dev/null && mode_is connected 65520
}

# carries_large FROM TO: the largest packet, UDP of any size, and TCP over IPv6.
# Small packets may pass large ones while their queue's connection opens.
carries_large()
{
	pings "$1" "$NET4$2" -M 'do' -s "$LARGEST_PING" &&
		transfer "$1" "$2" -uo -n 20 -s 8-65492 && transfer "$1" "$2" -6 -n 1000000
}

# with_stock HOST SRQ
with_stock()
{
	counting "$1" 'tx_connected_bytes > 1000000 && !drops' carries_large "$1" "$STOCK" &&
		counting "$1" "$ALL_RECEIVED" carries_large "$STOCK" "$1" &&
		matches "$(sim_list "$1" qps type=RC sent=0)" "* srq=$2 * access=0x0 *"
}

between_ourselves()
{
	counting "$PRIVATE" "$ALL_RECEIVED" carries_large "$SHARED" "$PRIVATE" &&
		counting "$SHARED" "$ALL_RECEIVED" carries_large "$PRIVATE" "$SHARED"
}

# Stock accepts a connection in either mode, and so must we.
with_datagram_stock()
{
	host_set_mode "$STOCK" datagram &&
		counting 1 'tx_connected_bytes > 500000 && !drops' transfer 1 "$STOCK" -n 500000 &&
		counting 1 'rx_datagram_bytes > 500000 && !rx_connected_packets' \
		transfer "$STOCK" 1 -n 500000 && host_set_mode "$STOCK" connected
}

from_datagram_mode()
{
	set_by_sysfs datagram &&
		counting 1 'rx_connected_bytes > 500000 && !drops' transfer "$STOCK" 1 -n 500000 &&
		counting 1 'tx_datagram_bytes > 500000 && !tx_connected_packets' \
		transfer 1 "$STOCK" -n 500000 && set_by_sysfs connected
}

# Late interrupts let packets gather, whatever the speed of the emulator.
coalesces()
{
	with_fault 1 late counting 1 'rx_connected_packets >= 64' \
		transfer "$STOCK" 1 -u -G -n 64 -s 1000 &&
		expect "$(sim_field coalesced "$XFER_REPORT") $1"
}

has_gro()
{
	coalesces '> 0' && in_net 1 ethtool -K ib0 gro off && coalesces '== 0' &&
		in_net 1 ethtool -K ib0 gro on
}

link_address()
{
	echo "$(<"$SUBNET_DIR/h$1/class/net/ib0/address")"
}

# falls_back TO: TCP starts with large segments, and has to learn.
falls_back()
{
	counting 1 'tx_drop_too_big && tx_datagram_bytes > 200000 && !tx_connected_packets' \
		transfer 1 "$1" -n 200000 && matches "$(path_mtu 1 "$NET4$1")" "$DATAGRAM_MTU" &&
		learns_mtu 1 "$NET6$1"
}

cannot_connect()
{
	local address

	address=$(link_address "$PRIVATE")
	hang_up 1 && in_net 1 ip -batch - <<-EOF &&
		neighbour replace $NET4$PRIVATE lladdr 00${address:2} dev ib0
		neighbour replace $NET6$PRIVATE lladdr 00${address:2} dev ib0
	EOF
		sim_counting 1 cm_reqs_sent '== 0' falls_back "$PRIVATE"
}

# A busy connection from stock holds the peer's only place.
will_not_connect()
{
	local holder status=0

	hang_up 1 && hang_up "$PRIVATE" && hang_up "$STOCK" &&
		connects "$STOCK" "$PRIVATE" || return
	spawn_on_host "$STOCK" ping -q -i0.2 "$NET4$PRIVATE" >/dev/null
	holder=$!
	counting "$PRIVATE" 'conn_refused && !conn_evicted' counting 1 conn_rejected \
		falls_back "$PRIVATE" || status=1
	kill "$holder"
	wait "$holder"
	return "$status"
}

add_child()
{
	in_net "$1" ip -batch - <<-EOF &&
		link add link ib0 name child type ipoib pkey 0x8001 mode connected
		address add $CHILD_NET$1/24 dev child
		link set child mtu 65520 up
	EOF
		wait_until "$SUBNET_PATIENCE" host_has_carrier "$1" child
}

is_turned_away()
{
	in_net 1 ip route flush cache &&
		counting "$PRIVATE" 'conn_wrong_partition && !conn_accepted' \
		learns_mtu 1 "${CHILD_NET}9"
}

# The child dials the QPN of the peer's parent. Both ports are in both partitions.
partition_is_checked()
{
	add_child 1 && add_child "$PRIVATE" && pings 1 "$CHILD_NET$PRIVATE" -M 'do' -s "$LARGE" &&
		in_net 1 ip neighbour add "${CHILD_NET}9" dev child \
		lladdr "$(link_address "$PRIVATE")" &&
		set_express "$PRIVATE" on && is_turned_away &&
		INTERFACE=child set_express 1 off && is_turned_away
}

SUBNET_PARTITIONS="Other=0x0001, ipoib: ALL=full;"
subnet_start 1 && adapter_add $PRIVATE plain srqs=0 && adapter_add $STOCK &&
	hosts_up ibduo $SHARED && hosts_up ibduo:connected $PRIVATE &&
	hosts_up copy:connected $STOCK &&
	set_express $SHARED off && set_express $PRIVATE off || exit

ktap_plan 13
ktap_test "ip link sets the mode" switches set_by_netlink
ktap_test "sysfs sets the mode" switches set_by_sysfs
ktap_test "the MTU goes up to 65520, in connected mode only" mtu_is_bounded
ktap_test "to and from stock, with an SRQ" with_stock $SHARED 1
ktap_test "to and from stock, without an SRQ" with_stock $PRIVATE 0
ktap_test "between ourselves" between_ourselves
ktap_test "with stock in datagram mode" with_datagram_stock
ktap_test "in datagram mode, with stock in connected mode" from_datagram_mode
ktap_test "GRO" has_gro
ktap_test "a peer that cannot connect gets datagrams" cannot_connect
ktap_test "a peer that will not connect gets datagrams" \
	with_param $PRIVATE max_connections 1 will_not_connect
ktap_test "requests from another partition are rejected" partition_is_checked
ktap_test "nothing is left" subnet_stop
ktap_finish
