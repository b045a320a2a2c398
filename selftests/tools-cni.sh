#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Pods get their interfaces as ipoib-cni makes them. Pods 3 and 4 are on host 1,
# and pod 5 is on host 2.
#
# guest: --cpus 1
# kernels: 6.1 6.12
# routine: 6.1

source lib/tools.sh

# talk HOST HOST
talk()
{
	pings "$1" "$NET6$2" && exchange "$1" "$NET4$1" "$2" "$NET6$2"
}

pods_start()
{
	pod_up 1 3 && pod_up 1 4 && pod_up 2 5 &&
		matches "$(ip -netns h3 -details link show ib0)" \
			"*ipoib pkey 0xffff mode $1 umcast 0001*"
}

addresses_differ()
{
	local host
	local -A seen

	for host in 1 3 4; do
		seen[$(attribute "$host" ib0 address)]=1
	done
	expect "${#seen[@]} == 3"
}

returned_child()
{
	local paths=(/sys/class/net/*/parent)

	[[ -e ${paths[0]} ]] && paths=("${paths[0]%/parent}") && echo "${paths[0]##*/}"
}

# The plugin deletes the link. If it never runs, the namespace's end gives it back.
pods_end()
{
	local orphan

	ip -netns h3 link delete ib0 && ip -netns h5 link delete ib0 && host_delete 4 &&
		orphan=$(soon returned_child) && ip link delete "$orphan" && talk 1 2
}

# The new pod has the old one's IP address, but another QPN.
pod_restarts()
{
	ip -netns h3 link delete ib0 && pod_up 1 3 &&
		in_net 3 arping -q -U -c1 -I ib0 "${NET4}3" &&
		soon knows 5 "${NET4}3" "$(attribute 3 ib0 address)" &&
		exchange 3 "${NET4}3" 5 "${NET4}5"
}

subnet_start 2 && hosts_up "$DRIVER" 1 2 || exit

ktap_plan 15
for mode in datagram connected; do
	host_set_mode 1 $mode && host_set_mode 2 $mode || exit
	ktap_test "$mode: pods get children on the parent's P_Key" pods_start $mode
	ktap_test "$mode: each has an address of its own" addresses_differ
	ktap_test "$mode: pods on one port talk" talk 3 4
	ktap_test "$mode: a pod talks to its host" talk 3 1
	ktap_test "$mode: pods on different hosts talk" talk 3 5
	ktap_test "$mode: a pod is replaced" pod_restarts
	ktap_test "$mode: pods end and the hosts carry on" pods_end
done
ktap_test "nothing is left" subnet_stop
ktap_finish
