# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the tests of other people's programs share. To see what a program does
# over ib_ipoib, run its test with DRIVER=stock in the guest's environment.

source lib/ibduo.sh

: "${DRIVER:=ibduo}"

# A second partition, and the network that the hosts' children have in it.
PKEY=0x8001
CHILD=ib0.8001
CHILD_NET=198.51.100.
SUBNET_PARTITIONS="Second=$PKEY, ipoib: ALL=full;"

soon()
{
	wait_until "$SUBNET_PATIENCE" "$@"
}

or_pause()
{
	"$@" || { pause 0.5 && false; }
}

# For what waits on a program's timers. Under --icount, only idle time is free.
eventually()
{
	soon or_pause "$@"
}

# ip_on HOST <COMMANDS
ip_on()
{
	ip -netns "h$1" -batch -
}

# attribute HOST INTERFACE FILE
attribute()
{
	echo "$(<"$SUBNET_DIR/h$1/class/net/$2/$3")"
}

# attribute_is HOST INTERFACE FILE PATTERN
attribute_is()
{
	file_is "$SUBNET_DIR/h$1/class/net/$2/$3" "$4"
}

# has_address HOST INTERFACE ADDRESS
has_address()
{
	[[ $(ip -netns "h$1" -oneline address show dev "$2" to "$3" 2>/dev/null) ]]
}

lacks_address()
{
	! has_address "$@"
}

# knows HOST ADDRESS LINK-ADDRESS: by its neighbour table.
knows()
{
	[[ $(ip -netns "h$1" neighbour show "$2") == *" lladdr $3 "* ]]
}

# exchange HOST ADDRESS HOST ADDRESS: data arrives intact, each way.
exchange()
{
	verified -n 500000 "h$1" "h$3=$4" && verified -n 500000 "h$3" "h$1=$2"
}

udev_start()
{
	/lib/systemd/systemd-udevd --daemon --resolve-names=never 2>/run/udev.log
}

# child_up HOST
child_up()
{
	ip_on "$1" <<-EOF && soon host_has_carrier "$1" $CHILD
		link add link ib0 name $CHILD type ipoib pkey $PKEY
		address add $CHILD_NET$1/24 dev $CHILD
		link set $CHILD up
	EOF
}

# second_port_join HOST: it becomes ib1, and stays down.
second_port_join()
{
	local interface

	interface=$(soon driver_interface "$DRIVER" "$1" 2) &&
		ip link set "$interface" netns "h$1" name ib1
}

# bond_up HOST: bond0 takes over the addresses of ib0, which it prefers to ib1.
bond_up()
{
	modprobe bonding max_bonds=0 && ip_on "$1" <<-EOF || return
		link add bond0 type bond mode active-backup miimon 100 num_grat_arp 3
		address flush dev ib0
		link set ib0 down
		link set ib1 down
		link set ib0 master bond0
		link set ib1 master bond0
		link set bond0 type bond primary ib0
		address add $NET4$1/24 dev bond0
		address add $NET6$1/64 dev bond0 nodad
		link set bond0 up
	EOF
	soon bond_uses "$1" ib0 && soon attribute_is "$1" ib1 bonding_slave/mii_status up
}

# bond_uses HOST MEMBER
bond_uses()
{
	attribute_is "$1" bond0 bonding/active_slave "$2" && host_has_carrier "$1" bond0
}

# pod_up HOST POD: ipoib-cni's steps. The namespace hPOD gets ib0, a child of
# the host's on the same P_Key, with the addresses of a host of that number.
pod_up()
{
	local pkey mode

	pkey=$(attribute "$1" ib0 pkey) && mode=$(attribute "$1" ib0 mode) && host_create "$2" &&
		ip_on "$1" <<-EOF || return
		link add link ib0 name veth$2 type ipoib pkey $pkey mode $mode umcast 1
		link set veth$2 netns h$2
	EOF
	ip_on "$2" <<-EOF && soon host_has_carrier "$2"
		link set veth$2 down
		link set veth$2 name ib0
		link set ib0 up
		link set lo up
		address add $NET4$2/24 dev ib0
		address add $NET6$2/64 dev ib0 nodad
	EOF
}
