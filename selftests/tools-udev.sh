#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# udev gives the same names and properties under stock and under ibduo.
#
# guest: --icount --with udev
# kernels: 6.12

source lib/tools.sh

# QEMU's ISA bridge lends the adapter its place on the bus.
SLOT=31
PORT1=ibp0s${SLOT}f0
PORT2=${PORT1}d1
NAMES=("$PORT1" "$PORT2" "$PORT1.8001" pod)

# is_named DRIVER: both ports, a child made through sysfs, and one made by netlink.
is_named()
{
	local name

	driver_load "$1" && soon test -e /sys/class/net/"$PORT1" -a -e /sys/class/net/"$PORT2" &&
		echo "$PKEY" >/sys/class/net/"$PORT1"/create_child &&
		ip link add link "$PORT2" name pod type ipoib && udevadm settle || return
	for name in "${NAMES[@]}"; do
		udevadm info --query=property "/sys/class/net/$name" || return
	done >"/run/$1.properties"
	driver_unload "$1"
}

# properties DRIVER: those that do not depend on when the interface was made.
properties()
{
	grep -Ev '^(IFINDEX|USEC_INITIALIZED)=' "/run/$1.properties"
}

only_the_driver_differs()
{
	grep -qx ID_NET_DRIVER=ibduo /run/ibduo.properties &&
		diff <(properties stock | sed 's/^ID_NET_DRIVER=ib_ipoib$/ID_NET_DRIVER=ibduo/') \
			<(properties ibduo)
}

subnet_start 1 ports=2 pci_slot=$SLOT && udev_start || exit

ktap_plan 4
ktap_test "stock's interfaces are named by slot and port" is_named stock
ktap_test "ibduo's get the same names" is_named ibduo
ktap_test "of their properties, only the driver's name differs" only_the_driver_differs
ktap_test "nothing is left" subnet_stop
ktap_finish
