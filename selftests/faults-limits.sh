#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Tables and bounce buffers that are full refuse what is new, and harm nothing old.
#
# guest: --icount --append swiotlb=16384,force
# suite: faults
# kernels: 6.1 6.12 kcsan
# routine: 6.12

source lib/fabric.sh

MAX_GROUPS=2048
MAX_PEERS=65536

# memberships add|delete
memberships()
{
	local i

	for ((i = 0; i < MAX_GROUPS; i++)); do
		echo "address $1 239.1.$((i / 256)).$((i % 256))/32 dev ib0 autojoin"
	done | ip -netns h1 -batch -
}

# They are joined while the interface is down, so that it meets them all at once.
too_many_groups()
{
	in_net 1 sysctl -qw net.ipv4.igmp_max_memberships=4096 &&
		{ in_net 1 sysctl -qw net.core.optmem_max=1000000 || sysctl -qw net.core.optmem_max=1000000; } &&
		ip -netns h1 link set ib0 down && memberships add &&
		ip -netns h1 link set ib0 up && eventually 1 group_failures &&
		matches "$(dmesg)" "*cannot join more than $MAX_GROUPS groups*" &&
		answers 1 "${NET4}2" && transfer 1 2 -n 100000 &&
		ip -netns h1 link set ib0 down && memberships delete && ip -netns h1 link set ib0 up &&
		answers 1 "${NET4}2" && each_second "$SUBNET_PATIENCE" groups_agree 1
}

too_many_peers()
{
	counting 1 'tx_drop_peer_limit > 0 && tx_drop_peer_limit < 30' \
		in_net 1 spray-link ib0 "$MAX_PEERS" && transfer 1 2 -n 100000 &&
		outlast_peers && counting 1 '!drops && tx_packets >= 100' in_net 1 spray-link ib0 100
}

# shellcheck disable=SC2120 # One call has an option.
large_datagrams()
{
	transfer 1 2 -u -n 80 -s 1400 -g 40 "$@"
}

# Each interface that is up keeps its buffers mapped.
no_room_to_map()
{
	local i

	set_express 1 off && large_datagrams || return
	for ((i = 0; i < 64; i++)); do
		printf '%s\n' "link add link ib0 name hog$i type ipoib" "link set hog$i group 7 up"
	done | ip -netns h1 -force -batch - 2>/dev/null
	pause 1
	counting 1 tx_drop_dma large_datagrams -l && ip -netns h1 link delete group 7 &&
		answers 1 "${NET4}2" && counting 1 '!drops' large_datagrams
}

queue_without_drops
subnet_start 2 && hosts_up_silent ibduo 1 2 && acquainted 1 2 || exit

ktap_plan 4
ktap_test "more than $MAX_PEERS peers" too_many_peers
ktap_test "more than $MAX_GROUPS groups" too_many_groups
ktap_test "no room to map a packet" no_room_to_map
ktap_test "nothing is left" subnet_stop
ktap_finish
