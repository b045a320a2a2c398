#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# rdma_cm finds the adapter, port and partition from the interface's addresses.
# For an incoming request it asks the driver which interface is meant, and then
# rejects it unless that interface has the address and its namespace a listener.
#
# guest: --cpus 1
# kernels: 6.1 6.12
# routine: 6.1

source lib/tools.sh

listeners=()

listen()
{
	rm -f /run/listener
	spawn_on_host "$1" rdma-cm listen :: >/run/listener
	listeners[$1]=$!
	soon file_is /run/listener listening
}

stop_listening()
{
	kill "${listeners[$1]}" || return
	wait "${listeners[$1]}" || true
}

# end ADAPTER [PORT] [P_KEY]: as rdma-cm prints it.
end()
{
	local gid

	read -r gid <"/sys/class/infiniband/hcasim$1/ports/${2:-1}/gids/0"
	printf 'fe80::%x:%x:%x:%x/%s' "0x${gid:20:4}" "0x${gid:25:4}" "0x${gid:30:4}" \
		"0x${gid:35:4}" "${3:-0xffff}"
}

dial()
{
	in_net "$1" timeout "$SUBNET_PATIENCE" rdma-cm connect "$2" 2>&1
}

# connects HOST ADDRESS LOCAL-END REMOTE-END
connects()
{
	pings "$1" "$2" && matches "$(dial "$1" "$2")" "$3 $4"
}

# both_ways HOST NETWORK END [END OF HOST 2]: between a host and host 2.
both_ways()
{
	local far=${4:-$(end 2)}

	connects "$1" "${2}2" "$3" "$far" && connects 2 "$2$1" "$far" "$3"
}

both_families()
{
	both_ways "$1" "$NET4" "$2" && both_ways "$1" "$NET6" "$2"
}

link_local()
{
	local address

	read -r _ _ address _ < <(ip -netns h1 -brief -6 address show dev ib0 scope link)
	connects 2 "${address%/*}%ib0" "$(end 2)" "$(end 1)"
}

partition()
{
	child_up 1 && child_up 2 &&
		both_ways 1 "$CHILD_NET" "$(end 1 1 "$PKEY")" "$(end 2 1 "$PKEY")"
}

# alone HOST: no sibling listens meanwhile, since it would accept for any address.
alone()
{
	listen "$1" && both_families "$1" "$(end 1)" && stop_listening "$1"
}

# The three share a GID and a P_Key.
pods()
{
	pod_up 1 3 && pod_up 1 4 && stop_listening 1 || return
	alone 3 && alone 4
	local status=$?

	listen 1 && both_families 1 "$(end 1)" && return "$status"
}

# Reason 28 is the consumer's own refusal.
no_other_namespace_answers()
{
	listen 4 && matches "$(dial 2 "${NET4}3")" '*rejected, reason 28'
}

pods_leave()
{
	stop_listening 4 && ip -netns h3 link delete ib0 && ip -netns h4 link delete ib0
}

vrf()
{
	ip_on 1 <<-EOF && connects 2 "${NET4}1" "$(end 2)" "$(end 1)" || return
		link add red up type vrf table 10
		link set ib0 master red
	EOF
	ip -netns h1 link delete red
}

bond()
{
	pods_leave && second_port_join 1 && bond_up 1 && both_families 1 "$(end 1)"
}

bond_beside_pod()
{
	pod_up 1 3 && both_families 1 "$(end 1)" && ip -netns h3 link delete ib0
}

failover()
{
	sim_set 1 port1_down on && soon bond_uses 1 ib1 &&
		soon knows 2 "${NET4}1" "$(attribute 1 ib1 address)" &&
		both_ways 1 "$NET4" "$(end 1 2)"
}

clean_up()
{
	stop_listening 1 && stop_listening 2 && sim_set 1 port1_down off &&
		soon adapter_is_active 1 && subnet_stop
}

subnet_start 2 ports=2 && hosts_up "$DRIVER" 1 2 && modprobe rdma_ucm && listen 1 && listen 2 ||
	exit

# The debug kernel is built without VRFs.
vrfs=1
! kernel_is_slow || vrfs=0

ktap_plan $((9 + vrfs))
ktap_test "a parent connects and accepts" both_families 1 "$(end 1)"
ktap_test "a link-local address accepts" link_local
ktap_test "a child connects and accepts in its partition" partition
ktap_test "the IP address chooses among children on one P_Key" pods
ktap_test "a listener in a sibling's namespace gets no request" no_other_namespace_answers
((!vrfs)) || ktap_test "a member of a VRF accepts" vrf
ktap_test "a bond connects and accepts" bond
ktap_test "the IP address chooses a bond over its member's child" bond_beside_pod
ktap_test "after a failover the bond uses its second port" failover
ktap_test "nothing is left" clean_up
ktap_finish
