# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Steps that an administrator takes, each followed by what can be seen of it.
# They run on host 1, beside host 2, and must read the same under any driver.

H1_NET=$SUBNET_DIR/h1/class/net

# step COMMAND...: prints it with its outcome. The wording of errors may differ.
step()
{
	if "$@" &>/dev/null; then
		echo "$*: done"
	else
		echo "$*: refused"
	fi
}

ip1()
{
	ip -netns h1 "$@"
}

# store FILE TEXT
store()
{
	echo "$2" >"$H1_NET/$1"
}

# show FILE...: a QPN is whatever the adapter had free, so it is left out.
show()
{
	local file value

	for file; do
		{ read -r value <"$H1_NET/$file"; } 2>/dev/null || value='(none)'
		[[ $file != */address || $value != ??:* ]] || value=${value:0:3}QPN${value:11}
		echo "$file = $value"
	done
}

show_links()
{
	# Carrier comes when it comes, and the queues and offloads are meant to differ.
	ip1 -details -oneline link show type ipoib | sed -E '
		s/^[0-9]+: //; s/NO-CARRIER,|,LOWER_UP//g; s/ qdisc .* mode DEFAULT//
		s/(infiniband ..:)..:..:../\1QPN/; s/ minmtu [0-9]+//; s/ addrgenmode.*//' | sort
}

gets_carrier()
{
	wait_until "$SUBNET_PATIENCE" host_has_carrier "$@"
}

steps_identity()
{
	show ib0/{type,addr_len,address,broadcast,dev_port,dev_id,mtu,tx_queue_len,flags} \
		ib0/{pkey,mode,umcast,parent,speed,duplex,name_assign_type}
	echo "device: $(realpath "$H1_NET/ib0/device")"
	grep -v IFINDEX "$H1_NET/ib0/uevent"
	show_links
	in_net 1 ethtool ib0 | grep -E 'Speed|Duplex|Port|Auto-neg|Link detected'
	in_net 1 ethtool -i ib0 | grep -E '^(firmware-version|bus-info)'
	in_net 1 ethtool -S ib0 | sed -n '2,9s/:.*//p'
	step in_net 1 ethtool -C ib0 rx-usecs 7 rx-frames 9
	in_net 1 ethtool -c ib0 | grep -E '^rx-(usecs|frames):'
	step in_net 1 ethtool -C ib0 rx-usecs 65536
	step in_net 1 ethtool -C ib0 rx-usecs 0 rx-frames 0
	step ip1 link delete ib0
	show ib0/type
}

steps_mode_and_mtu()
{
	local mtu

	for mtu in 67 1500 4092 4093 2044; do
		step ip1 link set ib0 mtu $mtu
		show ib0/mtu
	done
	step store ib0/mode connected
	show ib0/{mode,mtu}
	step ip1 link set ib0 mtu 9000
	step store ib0/mode connected
	step ip1 link set ib0 mtu 65521
	show ib0/mtu
	step pings 1 "${NET4}2"
	step store ib0/mode unreliable
	step ip1 link set ib0 type ipoib mode datagram
	show ib0/{mode,mtu}
	step ip1 link set ib0 type ipoib mode connected umcast 1
	show_links
	show ib0/umcast
	step store ib0/umcast 0
	step store ib0/mode datagram
	show ib0/{mode,mtu,umcast}
}

steps_sysfs_children()
{
	local pkey

	for pkey in 0x8001 0x0002 0X800A 32779 0x8001 0xffff 0 0x8000 0x10000 -1 junk; do
		step store ib0/create_child "$pkey"
	done
	show ib0.{8001,0002,800a,800b}/{pkey,parent,mode,umcast,broadcast,address,dev_port}
	show_links
	echo "on the adapter: $(echo "$H1_NET"/ib0/device/net/* | wc -w)"
	step store ib0.8001/create_child 0x8003
	step store ib0/delete_child 0x8009
	for pkey in 0x8001 0x8002 0x800a 0x800b; do
		step store ib0/delete_child $pkey
	done
	wait_until "$SUBNET_PATIENCE" test ! -e "$H1_NET/ib0.800b"
	show_links
}

steps_netlink_children()
{
	step ip1 link add link ib0 name same type ipoib
	step ip1 link add link ib0 name red type ipoib pkey 0x0001 mode connected
	step ip1 link add link ib0 name red2 type ipoib pkey 0x8001 umcast 1
	step ip1 link add link ib0 name red type ipoib pkey 0x8002
	step ip1 link add link ib0 name bad type ipoib pkey 0
	step ip1 link add link ib0 name bad type ipoib pkey 0x8000
	step ip1 link add link red name bad type ipoib pkey 0x8002
	step ip1 link add link lo name bad type ipoib
	step ip1 link add name bad type ipoib
	echo "addresses: $(cat "$H1_NET"/{ib0,same,red,red2}/address | sort -u | wc -l)"
	show_links

	step ip1 link set ib0 down
	step ip1 link set ib0 up
	step gets_carrier 1 red2
	step gets_carrier 1 same
	step gets_carrier 1 red
	step gets_carrier 1
	show_links

	ip -netns h2 -batch - <<-EOF
		link add link ib0 name red type ipoib pkey 0x8001
		address add 198.51.100.2/24 dev red
		link set red up
	EOF
	step ip1 address add 198.51.100.1/24 dev red
	step pings 1 198.51.100.2
	step ip1 link set ib0 down
	show {same,red,red2}/flags
	step ip1 link delete red
	step ip1 link delete red2
	step ip1 link delete same
	step ip1 link set ib0 up
	step gets_carrier 1
}

steps_namespaces()
{
	ip netns add pod
	step ip1 link add link ib0 name guest type ipoib
	step ip1 link set guest netns pod
	ip -netns pod -batch - <<-EOF
		address add ${NET4}50/24 dev guest
		link set guest up
	EOF
	step pings 2 "${NET4}50"
	step pings 1 "${NET4}50"
	ip netns delete pod
	step wait_until "$SUBNET_PATIENCE" test -e /sys/class/net/guest
	step ip link delete guest
}

steps_guid()
{
	local own

	own=$(<"$H1_NET/ib0/address")
	set_address()
	{
		ip1 link set ib0 address "${own:0:$((${#own} - ${#1}))}$1"
	}

	step set_address 99
	step ip1 link set ib0 down
	step ip1 link add link ib0 name kid type ipoib
	step set_address 00:00:00:00:00:00:00:00
	step set_address 77:00:00:00:00:00:00:00:01
	step set_address 99
	show {ib0,kid}/address
	step set_address "${own: -2}"
	show {ib0,kid}/address
	step ip1 link delete kid
	step ip1 link set ib0 up
	step gets_carrier 1
	step pings 1 "${NET4}2"
}

steps_virtual_functions()
{
	step ip1 link set ib0 vf 1 node_guid 00:11:22:33:44:55:66:77
	step ip1 link set ib0 vf 1 port_guid 00:11:22:33:44:55:66:88
	step ip1 link set ib0 vf 1 state enable
	step ip1 link set ib0 vf 99 state enable
	cat "$SIM/hcasim1/vfs"
}
