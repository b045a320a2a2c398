#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# NetworkManager sets the mode, makes a child and gets leases from dnsmasq.
#
# guest: --icount --with network-manager --with dnsmasq-base
# kernels: 6.12

source lib/managers.sh

nm()
{
	nmcli --wait "$SUBNET_PATIENCE" "$@" >/dev/null || fail "$(tail -n 30 /run/manager.log)"
}

is_ready()
{
	[[ $(nmcli -g GENERAL.STATE device show ib0 2>&1) == *disconnected* ]]
}

starts()
{
	local profile=(connection add type infiniband autoconnect no ipv6.method disabled)

	cat >/etc/NetworkManager/NetworkManager.conf <<-EOF
		[main]
		plugins=keyfile
		auth-polkit=false
		dns=none
		hostname-mode=none
		[keyfile]
		unmanaged-devices=interface-name:manager
	EOF
	mkdir -p /run/dbus && dbus-daemon --system --fork || return
	NetworkManager --debug &>/run/manager.log &
	manager=$!
	eventually is_ready &&
		matches "$(nmcli -g GENERAL.TYPE device show ib0)" infiniband &&
		nm "${profile[@]}" con-name parent mac "$(attribute 1 ib0 address)" &&
		nm "${profile[@]}" con-name child ifname "$CHILD" parent ib0 p-key "$PKEY"
}

# activates PROFILE MODE MTU
activates()
{
	nm connection modify "$1" infiniband.transport-mode "$2" infiniband.mtu "$3" &&
		nm connection up "$1"
}

parent_starts()
{
	activates parent "$@" && leased ib0 "$NET4" "$@"
}

child_starts()
{
	activates child "$@" && child_leased "$@"
}

child_stops()
{
	nm connection down child && soon test ! -e /sys/class/net/"$CHILD"
}

clean_up()
{
	kill "$manager" && wait "$manager" && stage_stop
}

stage_start || exit

ktap_plan 8
ktap_test "NetworkManager finds an InfiniBand device" starts
for setting in "connected 60000" "datagram 2000"; do
	read -r mode mtu <<<"$setting"
	ktap_test "$mode: the parent gets a lease" parent_starts "$mode" "$mtu"
	ktap_test "$mode: a child is made and gets a lease" child_starts "$mode" "$mtu"
	ktap_test "$mode: the child is deleted" child_stops
done
ktap_test "nothing is left" clean_up
ktap_finish
