#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Programs that send and see frames through packet sockets: arping, tcpdump and
# keepalived, which writes the 24-byte header itself.
#
# guest: --icount --with keepalived
# kernels: 6.1 6.12
# routine: 6.1

source lib/tools.sh

# Debian 12's keepalived aborts when it announces an IPv6 address on this link type.
SHARED=${NET4}100

# replies PATTERN ARPING ARGUMENT...: from host 1.
replies()
{
	matches "$(on_host 1 arping -I ib0 -w "$SUBNET_PATIENCE" "${@:2}")" "$1"
}

arping_resolves()
{
	local address

	address=$(attribute 2 ib0 address)
	# The first request is a broadcast, and the second goes to whoever answered.
	replies "*reply from ${NET4}2 \[${address^^}\]*2 probes (1 broadcast*Received 2 *" \
		-c2 "${NET4}2"
}

arping_detects_duplicates()
{
	replies '*Received 1 response*' -D "${NET4}2" &&
		on_host 1 arping -q -I ib0 -D -c1 "${NET4}77"
}

# arping_announces -U|-A
arping_announces()
{
	ip -netns h2 neighbour replace "${NET4}1" dev ib0 nud stale \
		lladdr "$(attribute 3 ib0 address)" &&
		on_host 1 arping -q -I ib0 -c1 "$1" "${NET4}1" &&
		soon knows 2 "${NET4}1" "$(attribute 1 ib0 address)"
}

# captures HOST COUNT FILTER PATTERN COMMAND...
captures()
{
	local log=/tmp/tcpdump.log capture

	: >"$log"
	spawn_on_host "$1" timeout "$SUBNET_PATIENCE" \
		tcpdump -i ib0 -nntv --immediate-mode -c "$2" "$3" &>"$log"
	capture=$!
	soon grep -q listening "$log" && "${@:5}" || fail "failed: ${*:5}" || kill "$capture"
	wait "$capture" || fail "$(<"$log")" || return
	matches "$(<"$log")" "$4"
}

# Without neighbours, no probe of the kernel's can come between.
tcpdump_decodes_arp()
{
	ip -netns h1 neighbour flush dev ib0 && ip -netns h2 neighbour flush dev ib0 || return
	captures 2 2 arp \
		"*InfiniBand (len 20)*who-has ${NET4}2*Reply ${NET4}2 is-at $(attribute 2 ib0 address)*" \
		on_host 1 arping -q -I ib0 -c1 "${NET4}2"
}

tcpdump_decodes_ping()
{
	captures 1 2 "icmp or (icmp6 and (ip6[40] == 128 or ip6[40] == 129))" \
		"*${1}1 > ${1}2: *echo request*${1}2 > ${1}1: *echo reply*" pings 1 "${1}2"
}

# tcpdump_sees_large_packets HOST
tcpdump_sees_large_packets()
{
	goes_express 1 2 && captures "$1" 1 "tcp and ip[2:2] > 5000" "*${NET4}1.* > ${NET4}2.*" \
		transfer 1 2 -n 2000000
}

# keepalived_start HOST PRIORITY
keepalived_start()
{
	local dir=/run/keepalived$1

	mkdir -p "$dir"
	cat >"$dir/config" <<-EOF
		vrrp_instance shared {
			interface ib0
			virtual_router_id 7
			priority $2
			virtual_ipaddress {
				$SHARED
			}
		}
	EOF
	spawn_on_host "$1" keepalived --vrrp --dont-fork --log-console --no-syslog \
		--use-file "$dir/config" --pid "$dir/pid" --vrrp_pid "$dir/vrrp.pid" &>"$dir/log"
	daemons[$1]=$!
}

keepalived_stop()
{
	kill "${daemons[$1]}" && wait "${daemons[$1]}"
}

# held_by HOST OTHER: host 3 sends nothing meanwhile, so only an announcement can tell it.
held_by()
{
	eventually has_address "$1" ib0 "$SHARED" && eventually lacks_address "$2" ib0 "$SHARED" &&
		eventually knows 3 "$SHARED" "$(attribute "$1" ib0 address)" ||
		fail "$(tail /run/keepalived?/log)" || return
	verified -n 100000 h3 "h$1=$SHARED"
}

keepalived_elects()
{
	keepalived_start 1 200 && eventually has_address 1 ib0 "$SHARED" && pings 3 "$SHARED" &&
		keepalived_start 2 100 && eventually grep -q BACKUP /run/keepalived2/log || return
	# Twice as long as the backup waits for an advertisement.
	pause 8
	held_by 1 2 && ! grep MASTER /run/keepalived2/log
}

keepalived_moves()
{
	sim_set 1 port1_down "$1" && held_by "$2" "$3"
}

clean_up()
{
	keepalived_stop 1 && keepalived_stop 2 && subnet_stop
}

subnet_start 3 && hosts_up "$DRIVER" 1 2 3 && pings 1 "${NET6}2" || exit

ktap_plan 13
ktap_test "arping resolves by broadcast and by unicast" arping_resolves
ktap_test "arping tells a used address from a free one" arping_detects_duplicates
ktap_test "arping announces with a request" arping_announces -U
ktap_test "arping announces with a reply" arping_announces -A
ktap_test "tcpdump decodes ARP" tcpdump_decodes_arp
ktap_test "tcpdump filters and decodes IPv4" tcpdump_decodes_ping $NET4
ktap_test "tcpdump filters and decodes IPv6" tcpdump_decodes_ping $NET6
ktap_test "tcpdump sees large packets leave" tcpdump_sees_large_packets 1
ktap_test "tcpdump sees large packets arrive" tcpdump_sees_large_packets 2
ktap_test "keepalived elects one master" keepalived_elects
ktap_test "keepalived's backup takes over and announces it" keepalived_moves on 2 1
ktap_test "keepalived's master returns and announces it" keepalived_moves off 1 2
ktap_test "nothing is left" clean_up
ktap_finish
