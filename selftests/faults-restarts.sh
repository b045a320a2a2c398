#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A peer restarts, or gets another LID, and nothing tells host 1. FULL=1 runs
# every kind of restart, in place of a choice that has every pair of traits.
#
# guest: --icount
# suite: faults
# routine: 6.12

# Stock may need a neighbour's whole lifetime.
: "${SUBNET_PATIENCE:=90}"
source lib/fabric.sh

RESTART_LIMIT_MS=2000
LID_LIMIT_MS=5000
# Three neighbour probes, a second apart.
PROBING_MS=3000
SA_DATABASE=$SUBNET_DIR/opensm-sa.dump

peer_driver=$DRIVER
qpn_offset=0
next_lid=100

# The functions below share these with the case that calls them.
transport='' traffic=''

carried()
{
	ibduo_counting 1 "tx_${transport}_bytes > 50000" transfer 1 2 "$@" -n 150000
}

# A connection may still be backing off, while datagrams serve.
settled()
{
	each_second $((12 * TIME_SCALE)) carried "$@"
}

prepare()
{
	limit_transport 1 "$transport" && limit_transport 2 "$transport" &&
		answers 1 "${NET4}2" && answers 1 "${NET6}2" && settled
}

# under_traffic COMMAND...: if busy, with enough to keep wanting a connection.
under_traffic()
{
	local status=0

	[[ $traffic == idle ]] || stream_start 1 2 -u -l -o -n 0 -r 40 -s 200
	"$@" || status=1
	[[ $traffic == idle ]] || stream_stop || status=1
	return "$status"
}

# reachable_within LIMIT: by both families, each timed from now.
reachable_within()
{
	local size=56 ipv6 status=0

	[[ $transport != connected ]] || size=$LARGE
	within "$1" IPv6 answers 1 "${NET6}2" -s "$size" &
	ipv6=$!
	within "$1" IPv4 answers 1 "${NET4}2" -s "$size" || status=1
	wait "$ipv6" && return "$status"
}

# peer_stops farewells|silence
peer_stops()
{
	if [[ $1 == silence ]]; then
		sim_set 2 dark on && ip -netns h2 link set ib0 down &&
			wait_until "$SUBNET_PATIENCE" sim_reaches 2 fault_dark 1 || return
	fi
	adapter_remove 2 || return
	# Earlier cases leave connections that only their idle timeout will close.
	[[ $1 == silence || $traffic == busy || $peer_driver == copy ]] ||
		if_ibduo wait_until "$SUBNET_PATIENCE" adapter_has_no_connection 1
}

# peer_starts early|late: returns once it has both its carrier and its addresses.
peer_starts()
{
	# The silent SA keeps the carrier off until the host is set up.
	adapter_add 2 qpn_offset="$qpn_offset" && sim_set 2 sa_silent on &&
		host_attach 2 "$peer_driver" && limit_transport 2 "$transport" || return
	[[ $1 == early ]] || ip -netns h2 address flush dev ib0 scope global || return
	sim_set 2 sa_silent off && wait_until "$SUBNET_PATIENCE" host_has_carrier 2 || return
	[[ $1 == early ]] || { pause 5 && ip -netns h2 -batch -; } <<-EOF
		address add ${NET4}2/24 dev ib0
		address add ${NET6}2/64 dev ib0 nodad
	EOF
}

# restart new|same farewells|silence early|late
restart()
{
	local before qpn=new

	before=$(link_value 2 address)
	[[ $1 == same ]] || qpn_offset=$((qpn_offset + 64))
	peer_stops "$2" && pause 3 && peer_starts "$3" || return
	[[ $(link_value 2 address) != "$before" ]] || qpn=same

	reachable_within "$RESTART_LIMIT_MS" && matches "$qpn" "$1"
}

# peer_restarts TRANSPORT busy|idle RESTART-ARGUMENT...
peer_restarts()
{
	transport=$1 traffic=$2
	prepare && accounted 1 under_traffic restart "${@:3}" && settled -6
}

has_lid()
{
	(($(port_value 2 lid) == $1)) && adapter_is_active 2
}

# A manager that restarts from its database need ask nobody to register again, and
# takes the LIDs from its cache. The argument runs while it is away.
renumber()
{
	local lid

	printf -v lid 0x%04x $((next_lid++))
	manager_sweep && pause 2 && manager_stop &&
		sed -i "s/^$(port_guid 2) .*/$(port_guid 2) $lid $lid/" "$SUBNET_DIR/guid2lid" &&
		"$1" &&
		manager_restart 'sa_db_dump TRUE' "sa_db_file $SA_DATABASE" 'no_clients_rereg TRUE' &&
		wait_until "$SUBNET_PATIENCE" has_lid "$lid" &&
		wait_until "$SUBNET_PATIENCE" host_has_carrier 2
}

replug()
{
	sim_set 2 port1_down on && pause 0.2 && sim_set 2 port1_down off
}

found_by_arp()
{
	renumber replug || return
	in_net 2 arping -q -c1 -w1 -I ib0 "${NET4}1" &
	reachable_within "$LID_LIMIT_MS" && { wait $! || true; }
}

# With no neighbours, the peer has nobody to probe. Host 1's own probing would
# begin by itself within a minute.
found_by_probing()
{
	forget_neighbours 2 && renumber true && pause 0.2 &&
		ip -netns h1 neighbour replace "${NET4}2" dev ib0 nud probe \
			lladdr "$(link_value 2 address)" &&
		reachable_within $((PROBING_MS + LID_LIMIT_MS))
}

# lid_changes TRANSPORT arp|probing
lid_changes()
{
	local before

	transport=$1 traffic=busy before=$(link_value 2 address)
	prepare && sim_counting 1 port_events '== 0' sim_counting 1 drop_no_route '> 0' \
		accounted 1 under_traffic "found_by_$2" &&
		matches "$(link_value 2 address)" "$before" && settled -6
}

# The interface of the driver that was loaded second would get another QPN.
peer_turns_stock()
{
	peer_driver=copy transport=datagram
	adapter_remove 2 && driver_load copy && peer_starts early &&
		forget_neighbours 1
}

restarts=(
	'datagram busy new silence early'
	'datagram idle new farewells late'
	'datagram idle same silence late'
	'datagram busy same farewells early'
	'connected busy same silence late'
	'connected idle new farewells early'
	'connected idle same silence early'
	'express busy new farewells late'
	'express idle same silence early'
	'express busy same silence early'
)
stock_restarts=(
	'datagram busy new silence early'
	'datagram idle new farewells early'
	'connected busy same silence early'
	'connected busy new silence early'
)
if [[ ${FULL-} ]]; then
	restarts=({datagram,connected,express}\ {busy,idle}\ {new,same}\ {farewells,silence}\ {early,late})
	stock_restarts=({datagram,connected}\ busy\ {new,same}\ {farewells,silence}\ early)
fi

cases=()

# add_restarts PEER TRAITS...
add_restarts()
{
	local traits words text

	for traits in "${@:2}"; do
		read -ra words <<<"$traits"
		[[ $(transports) == *${words[0]}* ]] || continue
		printf -v text '%s, %s, %s QPN, %s, %s address' "${words[@]}"
		cases+=("$1 restarts: $text|peer_restarts $traits")
	done
}

add_restarts 'a peer' "${restarts[@]}"
for kind in $(transports); do
	cases+=("silent LID change: $kind, its ARP arrives|lid_changes $kind arp")
done
if [[ $DRIVER == ibduo ]]; then
	cases+=('silent LID change: express, probing fails|lid_changes express probing')
	cases+=('the peer turns to stock|peer_turns_stock')
	add_restarts 'a stock peer' "${stock_restarts[@]}"
fi
for kind in datagram connected; do
	cases+=("silent LID change: $kind, probing fails|lid_changes $kind probing")
done

subnet_start 2 && manager_restart 'sa_db_dump TRUE' && hosts_up "$DRIVER" 1 2 || exit

ktap_plan $((${#cases[@]} + 1))
for entry in "${cases[@]}"; do
	# shellcheck disable=SC2086 # A command and its arguments.
	fault_case "${entry%|*}" ${entry#*|}
done
# Stock leaves memberships behind when its LID changes. They go with its port.
if_ibduo adapter_remove 2
ktap_test "nothing is left" subnet_stop
ktap_finish
