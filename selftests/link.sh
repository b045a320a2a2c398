#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The interface as the stack sees it: its identity, MTU, groups and drops.
#
# guest: --cpus 1
# routine: 6.12

source lib/ibduo.sh

NET=/sys/class/net
STOCK=3
# The IPoIB header, and an empty UDP datagram from host 1 to host 2's port 9.
ENCAP=08:00:00:00
PACKET=45:00:00:1c:00:00:00:00:40:11:f6:cd:c0:00:02:01:c0:00:02:02:00:09:00:09:00:08:00:00
members=()

# attribute HOST NAME
attribute()
{
	echo "$(<"$SUBNET_DIR/h$1/class/net/ib0/$2")"
}

# What ib0 is, apart from its address.
identity()
{
	local name

	for name in type addr_len broadcast flags mtu dev_port tx_queue_len; do
		echo "$name $(<"$NET/ib0/$name")"
	done
	readlink -f "$NET"/ib0/device
	[[ $(ip -details -json link show ib0) =~ \"info_kind\":\"[^\"]*\" ]] &&
		echo "${BASH_REMATCH[0]}"
}

refuses_beside_stock()
{
	local error

	driver_load stock && STOCK_IDENTITY=$(identity) || return
	! error=$(modprobe ibduo 2>&1) || fail "ibduo loaded" || return
	matches "$error" '*Device or resource busy' &&
		matches "$(dmesg | tail -n5)" "*ibduo: ib_ipoib is loaded; unload it first*" &&
		[[ ! -d /sys/module/ibduo ]] && driver_unload stock
}

names_follow_ports()
{
	local adapter

	driver_load ibduo || return
	for adapter in 0 1 2 3; do
		matches "$(driver_interface ibduo "$adapter")" ib"$adapter" || return
	done
	matches "$(echo "$NET"/ib*)" "$NET/ib0 $NET/ib1 $NET/ib2 $NET/ib3"
}

looks_like_stock()
{
	matches "$(identity)" "$STOCK_IDENTITY" && matches "$STOCK_IDENTITY" 'type 32*"ipoib"'
}

address_is_flag_qpn_gid()
{
	local address gid qpn

	address=$(attribute 1 address) gid=$(</sys/class/infiniband/hcasim1/ports/1/gids/0)
	address=${address//:/}
	printf -v qpn %#x $((16#${address:2:6}))
	matches "$address" "80??????${gid//:/}" &&
		matches "$(sim_list 1 qps "qpn=$qpn")" '*type=UD*state=RTS*'
}

ethtool_names_driver()
{
	local bus

	bus=$(readlink -f /sys/class/infiniband/hcasim1/device)
	matches "$(in_net 1 ethtool -i ib0)" "driver: ibduo?version: ?*
firmware-version: $(</sys/class/infiniband/hcasim1/fw_ver)*
bus-info: ${bus##*/}
supports-statistics: yes*supports-priv-flags: yes"
}

ethtool_lists_counters()
{
	matches "$(in_net 1 ethtool -S ib0)" \
		"* tx_datagram_packets: [1-9]* tx_drop_no_path: 128?* rx_queue_0_bytes: [1-9]*"
}

mode_datagram_is_accepted()
{
	ip -netns h1 link set ib0 type ipoib mode datagram && host_set_mode 1 datagram &&
		matches "$(attribute 1 mode)" datagram
}

# send_frames HOST COUNT BYTES: from a packet socket. The bytes are as in an address.
send_frames()
{
	local frame="\\x${3//:/\\x}" i

	for ((i = 0; i < $2; i++)); do
		printf %b "$frame"
	done >/run/frames
	in_net "$1" socat -u -b $(((${#3} + 1) / 3)) OPEN:/run/frames INTERFACE:ib0
}

header_is_address_and_type()
{
	send_frames 1 1 "$(attribute 2 address):$ENCAP:$PACKET" &&
		wait_until "$SUBNET_PATIENCE" ip_counter_is 2 UdpNoPorts 1
}

# group_works ADDRESS CONDITION: from ibduo and from stock, to both and to the sender.
group_works()
{
	local all=("h1=$1" "h2=$1" "h$STOCK=$1")

	counting 2 "$2" is_heard h1 "${all[@]}" && counting 2 "$2" is_heard h"$STOCK" "${all[@]}"
}

# join HOST GROUP: outlasts the transfers, which would each join anew.
join()
{
	xfer -u -l -n 0 -r 1 -s 8 "h$1" "h$1=$2" &
	members[$1]=$!
}

leave()
{
	kill -KILL "${members[$1]}"
	wait "${members[$1]}" 2>/dev/null
	return 0
}

multicast_works()
{
	join 1 "$1" && join 2 "$1" && join "$STOCK" "$1" && group_works "$1" 'multicast > 50'
}

attached_to()
{
	(($(sim_objects "$1" mcast) == $2))
}

# Host 2 hears no more of the group, but can still send to it.
leaving_works()
{
	local attached status=0

	attached=$(sim_objects 2 mcast) && leave 2 &&
		wait_until "$SUBNET_PATIENCE" attached_to 2 $((attached - 1)) &&
		counting 2 'rx_bytes < 5000' verified -u -n 50 -s 1000 h1 "h$STOCK=$1" &&
		is_heard h2 "h1=$1" "h$STOCK=$1" && attached_to 2 $((attached - 1)) || status=1
	leave 1 && leave "$STOCK" && return "$status"
}

empty_frame_is_dropped()
{
	counting 1 'tx_drop_malformed == 1 && drops == 1 && tx_dropped == 1' \
		send_frames 1 1 "$(attribute 2 address):$ENCAP"
}

empty_datagram_is_dropped()
{
	send_frames "$STOCK" 1 "$(attribute 2 address):$ENCAP" &&
		eventually 2 'rx_drop_malformed == 1' &&
		matches "$(attribute 2 statistics/rx_errors)" 1
}

# While the SA cannot answer, 128 packets wait for the path.
unknown_port_is_dropped()
{
	local address

	address=$(attribute 2 address)
	sim_set 0 dark on && send_frames 1 130 "${address%:*:*}:ee:ee:$ENCAP:$PACKET" &&
		sim_set 0 dark off &&
		eventually 1 'tx_drop_wait_full == 2 && tx_drop_no_path == 128' &&
		counters_are 1 "drops == $(attribute 1 statistics/tx_dropped)"
}

hot_added_ports_work()
{
	local second

	adapter_add 4 ports=2 &&
		second=$(wait_until "$SUBNET_PATIENCE" driver_interface ibduo 4 2) &&
		host_up 4 ibduo && host_create 5 && ip link set "$second" netns h5 name ib0 &&
		ip -netns h5 address add "${NET4}5/24" dev ib0 && ip -netns h5 link set ib0 up &&
		matches "$(attribute 4 dev_port) $(attribute 5 dev_port)" "0 1" &&
		pings 4 "${NET4}5" && goes_express 4 5 && goes_express 5 1
}

removal_takes_both_ports()
{
	adapter_remove 4 &&
		[[ ! -e $SUBNET_DIR/h4/class/net/ib0 && ! -e $SUBNET_DIR/h5/class/net/ib0 ]]
}

# datagrams_carry MTU: and the interface takes no larger.
datagrams_carry()
{
	matches "$(attribute 1 mtu)" "$1" && acquainted 1 2 &&
		counting 2 "rx_datagram_bytes >= 5 * $1" transfer 1 2 -u -n 5 -s $(($1 - 28)) &&
		ip_counter_is 2 IpReasmReqds 0 || return
	ip -netns h1 link set ib0 mtu $(($1 + 1)) 2>/dev/null
	matches "$(attribute 1 mtu)" "$1"
}

subnet_start 3 || exit

ktap_plan 23
ktap_test "ibduo refuses to load beside ib_ipoib" refuses_beside_stock
ktap_test "each port gets the next name" names_follow_ports
ktap_test "type, kind, flags, MTU and broadcast address are stock's" looks_like_stock
hosts_up ibduo 1 2 && hosts_up copy:datagram $STOCK || exit
ktap_test "the address is flag 0x80, QPN and GID" address_is_flag_qpn_gid
ktap_test "the link header is 24 bytes: address and type" header_is_address_and_type
ktap_test "ethtool -i" ethtool_names_driver
ktap_test "mode datagram is accepted" mode_datagram_is_accepted
ktap_test "a group MTU of 2048 gives 2044" datagrams_carry 2044

ktap_test "broadcast" group_works "${NET4}255" 'rx_datagram_packets > 50 && multicast < 50'
for group in 239.1.2.3 ff05::1:2:3; do
	ktap_test "multicast to $group" multicast_works $group
	ktap_test "leaving $group" leaving_works $group
done

ktap_test "drop: a frame with no packet" empty_frame_is_dropped
ktap_test "drop: a datagram with no packet" empty_datagram_is_dropped
ktap_test "drop: too many wait for a path, and then there is none" unknown_port_is_dropped
ktap_test "ethtool -S has them by reason" ethtool_lists_counters

ktap_test "both ports of a hot-added adapter carry traffic" hot_added_ports_work
ktap_test "removal takes both interfaces" removal_takes_both_ports
ktap_test "nothing is left" subnet_stop

SUBNET_GROUP_MTU=5 subnet_start 2 && hosts_up ibduo 1 2 || exit
ktap_test "a group MTU of 4096 gives 4092" datagrams_carry 4092
ktap_test "TCP at that MTU" eval 'set_express 1 off && carries datagram tx_gso_driver 1 2 -6'
ktap_test "nothing is left again" subnet_stop
ktap_finish
