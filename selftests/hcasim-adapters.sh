#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Adapters of each kind come and go in a running subnet.
#
# guest: --cpus 2
# routine: 6.1

source lib/hcasim.sh

# joins HOST MODE [PROFILE] [OPTION=VALUE]...
joins()
{
	adapter_add "$1" "${@:3}" && host_up "$1" stock "$2" && reaches "$1" 1
}

offloads_work()
{
	joins 2 datagram offload &&
		counts 2 lso_requests counts 2 tx_checksums transfers 2 1 &&
		counts 2 rx_checksums transfers 1 2
}

# The IPv4 header is sound, but the UDP checksum is 1.
bad_checksum_is_noticed()
{
	printf '\0\1\0\1\0\11\0\1x' | on_host 1 socat -u - "IP4-SENDTO:${NET4}2:17" &&
		wait_until "$SUBNET_PATIENCE" eval '! checksums_held 2 2>/dev/null'
}

small_works()
{
	joins 3 datagram small && transfers 3 1 && expect "$(sim_objects 3 srq) == 0"
}

connects_without_srq()
{
	joins 4 connected srqs=0 && host_set_mode 1 connected && transfers 1 4 &&
		[[ $(sim_list 4 qps type=RC srq=0) ]]
}

second_port_works()
{
	local interface

	adapter_add 5 ports=2 && interface=$(driver_interface stock 5 2) &&
		ip address add "${NET4}5/24" dev "$interface" && ip link set "$interface" up &&
		reaches 1 5 && [[ $(sim_list 5 qps type=UD port=2 state=RTS) ]]
}

removed_under_traffic()
{
	local flood status=0

	spawn_on_host 1 ping -q -f -s1000 "${NET4}3" >/dev/null
	flood=$!
	wait_until "$SUBNET_PATIENCE" counts 3 ud_received pause 0.2 2>/dev/null &&
		echo 3 >"$SIM/remove" || status=1
	kill "$flood"
	wait "$flood" 2>/dev/null
	[[ ! -e /sys/class/infiniband/hcasim3 ]] && return "$status"
}

# refuses FILE TEXT MESSAGE
refuses()
{
	! echo "$2" 2>/dev/null >"$SIM/$1" || fail "$1 took '$2'" || return
	[[ $(dmesg --level err) == *"$3"* ]] || fail "no word of '$3' after '$2'"
}

bad_input_is_explained()
{
	refuses add 1 "already exists" &&
		refuses add 80 "from 0 to 79" &&
		refuses add "" "'' is not an adapter number" &&
		refuses add "9 huge" "no profile 'huge'" &&
		refuses add "9 ports=3" "ports takes a number from 1 to 2" &&
		refuses add "9 small colour=red" "no option 'colour'" &&
		refuses remove 9 "no adapter 9" &&
		refuses hcasim1/dark 10 "dark takes on, off or a time" &&
		refuses hcasim1/rate_mbps -1 "rate_mbps takes a number" &&
		refuses hcasim1/rc_drop_ppm 1000001 "from 0 to 1000000" &&
		refuses hcasim1/port1_down 5ms "port1_down takes on or off"
}

newline_is_optional()
{
	printf 12 >"$SIM/hcasim1/seed" && file_is "$SIM/hcasim1/seed" 12
}

subnet_start 1 && stock_hosts datagram 1 || exit

ktap_plan 10
ktap_test "offload: checksums and segmentation" offloads_work
ktap_test "offload: a bad checksum is not vouched for" bad_checksum_is_noticed
ktap_test "small: datagrams" small_works
ktap_test "removal under traffic" removed_under_traffic
ktap_test "the adapter comes back" joins 3 datagram
ktap_test "connections without an SRQ" connects_without_srq
ktap_test "a second port" second_port_works
ktap_test "bad input is explained" bad_input_is_explained
ktap_test "a write needs no newline" newline_is_optional
ktap_test "nothing is left" subnet_stop
ktap_finish
