#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# systemd-networkd makes a child in each mode, and gets leases from dnsmasq.
#
# guest: --icount --with systemd --with udev --with dnsmasq-base
# kernels: 6.1 6.12
# routine: 6.12

source lib/managers.sh

# configure MODE MTU
configure()
{
	local dir=/etc/systemd/network

	mkdir -p "$dir"
	cat >"$dir"/parent.network <<-EOF
		[Match]
		Name=ib0
		Type=infiniband
		[Link]
		MTUBytes=$2
		[Network]
		DHCP=ipv4
		IPoIB=$CHILD
	EOF
	cat >"$dir"/child.netdev <<-EOF
		[NetDev]
		Name=$CHILD
		Kind=ipoib
		[IPoIB]
		PartitionKey=$PKEY
		Mode=$1
	EOF
	cat >"$dir"/child.network <<-EOF
		[Match]
		Name=$CHILD
		Kind=ipoib
		[Link]
		MTUBytes=$2
		[Network]
		DHCP=ipv4
		[DHCPv4]
		# By default it follows the QPN, so a new child would need a new lease.
		IAID=1
	EOF
}

# starts MODE MTU: Debian 12's networkd ignores [IPoIB] in a .network file, so
# it cannot set the mode of a parent.
starts()
{
	configure "$@" && echo "$1" >/sys/class/net/ib0/mode || return
	SYSTEMD_LOG_TARGET=console /lib/systemd/systemd-networkd &>/run/manager.log &
	networkd=$!
	leased ib0 "$NET4" "$@"
}

# networkd makes up a GUID for the child, which no port would answer to.
child_starts()
{
	local parent

	parent=$(attribute 1 ib0 address)
	child_leased "$@" && matches "$(attribute 1 "$CHILD" address)" "*${parent:12}"
}

recovers()
{
	sim_set 1 port1_down on && eventually lacks_address 1 ib0 "${NET4}1" &&
		eventually lacks_address 1 "$CHILD" "${CHILD_NET}1" && sim_set 1 port1_down off &&
		leased ib0 "$NET4" "$@" && child_leased "$@"
}

stops()
{
	kill "$networkd" && wait "$networkd" && ip link delete "$CHILD" && ip link set ib0 down &&
		ip address flush dev ib0
}

stage_start || exit

ktap_plan 9
for setting in "connected 60000" "datagram 2000"; do
	read -r mode mtu <<<"$setting"
	ktap_test "$mode: the parent gets a lease" starts "$mode" "$mtu"
	ktap_test "$mode: a child is made and gets a lease" child_starts "$mode" "$mtu"
	ktap_test "$mode: both get new leases after an outage" recovers "$mode" "$mtu"
	ktap_test "$mode: networkd stops" stops
done
ktap_test "nothing is left" stage_stop
ktap_finish
