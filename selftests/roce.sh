#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# RoCE interfaces on two rxe devices, at the ends of the veth pair e1 and e2.
#
# guest: --icount
# suite: roce
# routine: 6.1 6.12

source lib/ibduo.sh
source lib/roce.sh

devlink_handle()
{
	local paths=(/sys/class/infiniband/"rxe$1"/ibduo.port.*)

	echo "auxiliary/${paths[0]##*/}"
}

shows()
{
	wait_until "$SUBNET_PATIENCE" says "$(devlink_handle "$1")" "*$2*" || diagnose "$1"
	says "$(devlink_handle "$1")" "*$2*"
}

make_underlay()
{
	sysctl -q net.ipv4.conf.all.{accept_local=1,arp_ignore=1} && modprobe -a ibduo rdma_rxe &&
		ip -batch - <<-EOF
			link add e1 type veth peer e2
			address add ${UNDER4}1/24 dev e1
			address add ${UNDER4}2/24 dev e2
			link set e1 up
			link set e2 up
		EOF
}

# roce_host HOST LOWER
roce_host()
{
	host_create "$1" && ip link add link "$2" name ib0 netns "h$1" type ipoib &&
		host_address "$1" | ip -netns "h$1" -batch - && carrier_comes "$1"
}

carrier_comes()
{
	wait_until "$SUBNET_PATIENCE" host_has_carrier "$1"
}

# carrier_goes HOST REASON
carrier_goes()
{
	shows "$1" "$2" && file_is "$SUBNET_DIR/h$1/class/net/ib0/carrier" 0
}

nothing_appears()
{
	fails_with 'rdma link add' ip link add link e1 name ib0 type ipoib &&
		rdma link add rxe1 type rxe netdev e1 && rdma link add rxe2 type rxe netdev e2 &&
		[[ ! $(ip link show type ipoib) ]]
}

comes_up()
{
	ip link set e1 mtu "$UNDERLAY_MTU" && ip link set e2 mtu "$UNDERLAY_MTU" &&
		roce_host 1 e1 && roce_host 2 e2 && acquainted 1 2 &&
		matches "$(in_net 1 ip link show ib0)" '*mtu 2044*:ff:ff:c6:33:64:01 brd*'
}

refusals()
{
	local address

	address=$(<"$SUBNET_DIR/h1/class/net/ib0/address")
	fails_with 'use a VLAN' ip link add link e1 name bad type ipoib pkey 0x8001 &&
		! in_net 1 ip link set ib0 address "${address%??}09" &&
		! param_set 1 traffic_class 256 && [[ ! $(ip link show type ipoib) ]]
}

# has_mac HOST GID MAC: what its address handle was made with.
has_mac()
{
	[[ $(diagnose "$1" ".interfaces[0] | (.paths + .groups)[] | select(.gid == \"$2\").mac") == "$3" ]]
}

macs_are_right()
{
	has_mac 1 "::ffff:${UNDER4}2" "$(</sys/class/net/e2/address)" &&
		has_mac 1 ff12:401b:ffff::ffff:ffff 01:00:5e:42:80:20 || fail "$(diagnose 1)" || return
	matches "$(ip maddress show dev e1)" '*inet  239.194.128.32*'
}

mac_changes()
{
	ip link set e2 address 02:00:00:00:00:22 && ip neighbour flush dev e1 &&
		acquainted 1 2 &&
		wait_until 10 has_mac 1 "::ffff:${UNDER4}2" 02:00:00:00:00:22 && goes_express 1 2
}

underlay_groups()
{
	ip maddress show dev e2 | grep -c 'inet  239\.'
}

underlay_has_groups()
{
	(($(underlay_groups) == $1))
}

# The bits in which the two differ cancel out in the folding.
groups_share()
{
	local before

	before=$(underlay_groups)
	in_net 2 ip -batch - <<-EOF && shows 2 'ff12:401b:ffff::f04:5' &&
		address add 239.0.0.4/32 dev ib0 autojoin
		address add 239.4.0.5/32 dev ib0 autojoin
	EOF
		wait_until 10 underlay_has_groups $((before + 1)) &&
		in_net 2 ip address delete 239.0.0.4/32 dev ib0 &&
		verified -u -n 10 h1 h2=239.4.0.5 && in_net 2 ip address delete 239.4.0.5/32 dev ib0 &&
		wait_until 10 underlay_has_groups "$before"
}

follows_carrier()
{
	ip link set e1 mtu 300 && carrier_goes 1 'too small for RoCE' &&
		with_mtu "$UNDERLAY_MTU" 2044 && ip link set e2 down && carrier_goes 1 'Ethernet device has no carrier' &&
		carrier_goes 2 'Ethernet device is down' && ip link set e2 up &&
		carrier_comes 1 && carrier_comes 2 && transfer 1 2 -n 300000
}

follows_address()
{
	ip address flush dev e2 && sysctl -q net.ipv6.conf.e2.disable_ipv6=1 &&
		carrier_goes 2 'has no IP address' && ip address add "${UNDER4}22/24" dev e2 &&
		carrier_comes 2 && matches "$(<"$SUBNET_DIR/h2/class/net/ib0/address")" '*:c6:33:64:16' &&
		goes_express 1 2
}

# with_mtu UNDERLAY OURS
with_mtu()
{
	ip link set e1 mtu "$1" && ip link set e2 mtu "$1" &&
		wait_until 10 file_is "$SUBNET_DIR/h1/class/net/ib0/mtu" "$2" &&
		wait_until 10 file_is "$SUBNET_DIR/h2/class/net/ib0/mtu" "$2" &&
		carrier_comes 1 && carrier_comes 2 && pings 1 "${NET4}2" -M 'do' -s $(($2 - 28)) &&
		transfer 1 2 -n 300000
}

follows_mtu()
{
	with_mtu 9000 4092 && with_mtu 2128 2044 && with_mtu 1500 1020 &&
		shows 1 'too small for IPv6' && matches "$(dmesg)" '*ib0: The MTU is too small for IPv6*' &&
		matches "$(ip link add link e1 name more type ipoib 2>&1)" 'Warning: *small for IPv6*' &&
		ip link delete more && with_mtu "$UNDERLAY_MTU" 2044
}

shares_a_device()
{
	roce_host 5 e1 && pings 5 "${NET4}1" && pings 5 "${NET4}2" && goes_express 5 1 &&
		in_net 5 ip link delete ib0
}

# vlan_host HOST LOWER
vlan_host()
{
	ip -batch - <<-EOF && roce_host "$1" "v$1"
		link add link $2 name v$1 type vlan id 7 egress-qos-map 2:5
		address add 203.0.113.$1/24 dev v$1
		link set v$1 up
	EOF
}

vlans_keep_apart()
{
	vlan_host 3 e1 && vlan_host 4 e2 && acquainted 3 4 && goes_express 3 4 &&
		! in_net 3 ping -c2 -i0.2 -w1 "${NET4}2" >/dev/null && counters_are 2 rx_other_vlan &&
		[[ ! $(in_net 2 ip neighbour show "${NET4}3") ]]
}

# DSCP 26 with ECN, which the stack gives priority 2, and our VLAN maps to 5.
class_reaches_the_wire()
{
	local capture

	param_set 1 traffic_class 106 || return
	timeout "$SUBNET_PATIENCE" tcpdump -c3 -nqi e2 -w /dev/null 2>/dev/null \
		'vlan 7 and udp port 4791 and ip[1] == 106' &
	capture=$!
	while kill -0 "$capture" 2>/dev/null; do
		pings 3 "${NET4}4" || return
	done
	wait "$capture" && shows 1 '"sl":5'
}

gone()
{
	[[ ! -e $SUBNET_DIR/h$1/class/net/ib0 ]]
}

underlay_goes()
{
	goes_express 3 4 && ip link delete v4 && gone 4 && ip -batch - <<-EOF && gone 3
		link add link v3 name more group 5 type ipoib
		link set v3 group 5
		link delete group 5
	EOF
}

adapter_goes()
{
	rdma link delete rxe2 && gone 2 && underlay_has_groups 0
}

unloads()
{
	rmmod ibduo && gone 1 && [[ $(ip maddress show dev e1) != *' 239.'* ]] &&
		matches "$(rdma resource show rxe1)" '*qp 1 *' && ip link delete e1 &&
		wait_until "$SUBNET_PATIENCE" test ! -e /sys/class/infiniband/rxe1
}

make_underlay || exit

ktap_plan 19
ktap_test "no interface appears unasked, or without an RDMA device" nothing_appears
ktap_test "ip link makes one, and ping answers" comes_up
ktap_test "P_Keys and set addresses are refused" refusals
ktap_test "datagram" transport_works datagram
ktap_test "connected" transport_works connected
ktap_test "express" transport_works express
ktap_test "multicast and broadcast" groups_work
ktap_test "address handles have the right MACs" macs_are_right
ktap_test "they follow a neighbour's new MAC" mac_changes
ktap_test "two groups share one of the underlay's" groups_share
ktap_test "it follows the address" follows_address
ktap_test "it follows the MTU, and explains one too small for IPv6" follows_mtu
ktap_test "two interfaces share an Ethernet device" shares_a_device
ktap_test "a VLAN is a network of its own" vlans_keep_apart
ktap_test "traffic_class marks the packets" class_reaches_the_wire
ktap_test "it goes with its Ethernet device" underlay_goes
ktap_test "it follows the carrier" follows_carrier
ktap_test "it goes with its RDMA device" adapter_goes
ktap_test "nothing is left" unloads
ktap_finish
