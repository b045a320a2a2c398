#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Children keep to their partitions, and follow the manager's changes to them.
#
# guest: --cpus 2
# routine: 6.1

source lib/ibduo.sh

RED="Red=0x0001, ipoib, mtu=4: ALL=full;"
BLUE="Blue=0x0002, ipoib, mtu=4: ALL=full;"
SUBNET_PARTITIONS="$RED $BLUE"
NET=198.51.100.

red_carries_express()
{
	pings 1 "${NET}2" && INTERFACE=red counting 2 'rx_express_bytes > 500000' \
		verified h1 "h2=${NET}2"
}

partition_carries_traffic()
{
	child 1 red 0x8001 "${NET}1" && child 2 red 0x8001 "${NET}2" &&
		counting 2 'rx_bytes < 5000' red_carries_express
}

# Host 3 is on the same IP network, and is even told the link address.
other_partition_hears_nothing()
{
	child 3 blue 0x8002 "${NET}3" &&
		ip -netns h3 neighbour add "${NET}2" dev blue \
			lladdr "$(<"$SUBNET_DIR/h2/class/net/red/address")" || return
	! in_net 3 ping -q -c3 -i0.1 -W1 -s1000 "${NET}2" >/dev/null || fail "it crossed" || return
	expect "$(sim_counter 2 drop_pkey) > 0"
}

many_share_one_key()
{
	local i

	for ((i = 0; i < 16; i++)); do
		echo "link add link ib0 name pod$i type ipoib pkey 0x8001"
		echo "link set pod$i up"
	done | ip -netns h3 -batch - && wait_until "$SUBNET_PATIENCE" host_has_carrier 3 pod15 &&
		matches "$(cat "$SUBNET_DIR"/h3/class/net/pod*/address | sort -u | wc -l)" 16 &&
		ip -netns h3 link delete blue && ip -netns h3 address add "${NET}15/24" dev pod15 &&
		verified -n 300000 h1 "h3=${NET}15"
}

red_has_no_key()
{
	[[ $(diagnose 1 '.interfaces[] | select(.name == "red").state') == no-pkey ]]
}

revoked_key_stops_traffic()
{
	partitions "$BLUE" && wait_until "$SUBNET_PATIENCE" red_has_no_key &&
		! host_has_carrier 1 red && host_has_carrier 1 &&
		matches "$(sim_list 1 qps type=RC pkey=0x8001)" ''
}

key_returns()
{
	partitions "$BLUE" "$RED" && wait_until "$SUBNET_PATIENCE" host_has_carrier 1 red &&
		wait_until "$SUBNET_PATIENCE" host_has_carrier 2 red && red_carries_express
}

# refusal CAUSE IP-ARGUMENT...
refusal()
{
	matches "$(ip -netns h1 link "${@:2}" 2>&1) $(dmesg | tail -n1)" "*$1*"
}

refusals_name_their_cause()
{
	refusal 'cannot have children' add link red name bad type ipoib &&
		refusal 'P_Keys 0 and 0x8000' add link ib0 name bad type ipoib pkey 0x8000 &&
		refusal 'not an ibduo interface' add link lo name bad type ipoib &&
		refusal 'Name the parent' add name bad type ipoib &&
		refusal 'cannot change' set red type ipoib pkey 0x8002 &&
		refusal 'needs connected mode' set red mtu 9000 &&
		refusal 'while the interface is down' set red address \
			"$(<"$SUBNET_DIR/h1/class/net/ib0/address")" || return
	! echo rc >"$SUBNET_DIR/h1/class/net/red/mode" &&
		matches "$(dmesg | tail -n1)" '*mode is "datagram" or "connected"' &&
		! echo 0x18001 >"$SUBNET_DIR/h1/class/net/ib0/create_child" &&
		matches "$(dmesg | tail -n1)" '*a P_Key is a number*'
} 2>/dev/null

every_child_has_the_files()
{
	local red=$SUBNET_DIR/h1/class/net/red

	printf connected >"$red/mode" &&
		matches "$(cat "$red"/{pkey,parent,mode,umcast,devlink_handle} | xargs)" \
			"0x8001 ib0 connected 0 $(devlink_handle 1)"
}

# The parent has joined the group, as a program that uses verbs might have.
umcast_leaves_a_joined_group_alone()
{
	ip -netns h2 address add 239.9.9.1/32 dev ib0 autojoin &&
		child 2 twin 0xffff 203.0.113.2 && ip -netns h2 link set twin type ipoib umcast 1 &&
		wait_until "$SUBNET_PATIENCE" twin_groups_are '*::1 *' || return
	ip -netns h2 address add 239.9.9.1/32 dev twin autojoin &&
		ip -netns h2 address add 239.9.9.2/32 dev twin autojoin &&
		wait_until "$SUBNET_PATIENCE" twin_groups_are '*f09:902 *' &&
		! twin_groups_are '*f09:901 *' && ip -netns h2 link set twin type ipoib umcast 0 &&
		wait_until "$SUBNET_PATIENCE" twin_groups_are '*f09:901 *'
}

twin_groups_are()
{
	matches "$(diagnose 2 '[.interfaces[] | select(.name == "twin").groups[] |
		select(.usable and .membership == "full").gid + " "] | add')" "$1" 2>/dev/null
}

subnet_start 3 && hosts_up ibduo 1 2 3 || exit

# When a P_Key goes, the RDMA core forgets its groups without leaving them, and OpenSM
# keeps them. Those that we join again are left in the end, but IPv6's send-only
# groups are joined again only by chance.
for host in 1 2 3; do
	in_net "$host" sysctl -qw net.ipv6.conf.default.disable_ipv6=1
done

ktap_plan 9
ktap_test "a partition carries traffic, and the parent sees none" partition_carries_traffic
ktap_test "another partition is kept out" other_partition_hears_nothing
ktap_test "many children share one P_Key" many_share_one_key
ktap_test "a revoked P_Key stops its children" revoked_key_stops_traffic
ktap_test "they come back with it" key_returns
ktap_test "refusals name their cause" refusals_name_their_cause
ktap_test "a child made by netlink has the sysfs files" every_child_has_the_files
ktap_test "umcast leaves a group that is already joined" umcast_leaves_a_joined_group_alone
ktap_test "unloading takes the children, and nothing is left" subnet_stop
ktap_finish
