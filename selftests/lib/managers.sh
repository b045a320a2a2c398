# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A stage for network managers. They need udev, so host 1 is the initial
# namespace here. Host 2 serves DHCP on its parent and on its child.

source lib/tools.sh

# The pools have one address each, which is the one that host 1 always has.
dhcp_serve()
{
	on_host 2 dnsmasq --conf-file=/dev/null --port=0 --user=root --group=root --no-ping \
		--dhcp-authoritative --dhcp-leasefile=/run/leases --log-facility=/run/dnsmasq.log \
		--pid-file=/run/dnsmasq.pid --dhcp-option=option:router \
		--dhcp-range="${NET4}1,${NET4}1" --dhcp-range="${CHILD_NET}1,${CHILD_NET}1"
}

# Leaves host 1's ib0 down and without addresses.
stage_start()
{
	local interface

	subnet_start 2 && hosts_up "$DRIVER:connected" 2 && child_up 2 &&
		ip -netns h2 link set $CHILD type ipoib mode connected && dhcp_serve || return

	interface=$(driver_interface "$DRIVER" 0) && ip link set "$interface" name manager &&
		interface=$(driver_interface "$DRIVER" 1) && ip link set "$interface" name ib0 &&
		ip netns attach h1 $$ && ln -s /sys "$SUBNET_DIR/h1" || return

	systemd-sysusers 2>/dev/null && systemd-machine-id-setup 2>/dev/null &&
		udev_start && udevadm trigger --action=add --subsystem-match=net --settle
}

stage_stop()
{
	kill "$(</run/dnsmasq.pid)" && udevadm control --exit && rm "$SUBNET_DIR/h1" &&
		ip netns delete h1 && ip link set ib0 down && subnet_stop
}

# leased INTERFACE NETWORK MODE MTU: it has its address, and packets of that size pass.
leased()
{
	eventually has_address 1 "$1" "${2}1" || fail "$(tail -n 30 /run/dnsmasq.log /run/manager.log)" ||
		return
	matches "$(attribute 1 "$1" mode) $(attribute 1 "$1" mtu)" "$3 $4" &&
		pings 1 "${2}2" -Mdo -s $(($4 - 28)) && exchange 1 "${2}1" 2 "${2}2"
}

# child_leased MODE MTU
child_leased()
{
	leased $CHILD $CHILD_NET "$@" && matches "$(attribute 1 $CHILD pkey)" $PKEY
}
