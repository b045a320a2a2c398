#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Of eight peers one is dark, slow, lossy or short of buffers, or takes less than
# our MTU. With one CPU there is one queue, so all flows share it.
#
# suite: faults
# guest: --icount
# routine: 6.1

source lib/stall.sh

HEALTHY=(2 3 4 5 6 7 8)
FAILING=9
DATAGRAM_PEER=3
DEAF_PEER=4
GROUP4=239.1.1.1
GROUP6=ff05::101

# A lossy or slow peer

empty_each_second()
{
	local second

	for ((second = 0; second < $1; second++)); do
		pause 0.3 && sim_set 2 rc_no_buffers 50ms && pause 0.7 || return
	done
}

# stream_through SECONDS COMMAND...: RC must hide the fault, so this is UDP.
stream_through()
{
	local status=0

	stream_start 1 2 -u -t $(($1 * 1000)) -s 60000 -r 50 -T 3000
	"${@:2}" || status=1
	stream_wait || status=1
	echo "$(</run/stream)"
	return "$status"
}

# survives RNR-CONDITION RETRY-CONDITION COMMAND...
survives()
{
	ibduo_counting 1 '!conn_opened && !conn_rnr_exceeded && !conn_retry_exceeded && !drops' \
		sim_counting 1 rc_failures '== 0' sim_counting 1 rnr_naks_received "$1" \
		sim_counting 1 retries "$2" "${@:3}" &&
		echo "${RISE_OF[rnr_naks_received]} RNR NAKs, ${RISE_OF[retries]} retries"
}

rides_out_shortages()
{
	local seconds

	seconds=$(rounds 30 3)
	use_transport "$1" 1 2 && connects 1 2 &&
		survives '> 0' '== 0' stream_through "$seconds" empty_each_second "$seconds"
}

# The seed decides which packets are lost.
rides_out_loss()
{
	use_transport "$1" 1 2 && connects 1 2 && sim_set 2 seed 1 &&
		survives '== 0' '> 0' during 2 rc_drop_ppm 1000 fault_rc_drop \
			stream_through $(($(rounds 30 4) * TIME_SCALE)) true
}

# Mixed MTUs

forget_mtus()
{
	ip -netns h1 -4 route flush cache && ip -netns h1 -6 route flush cache table all
}

# offer HOST=ADDRESS HEADERS LIMIT SIZE: the first packet arrives, or is above the
# limit and counted. Those after it arrive, since the sender has then learnt.
offer()
{
	local options=(-u -s $(($4 - $2)) -T $((3000 * TIME_SCALE))) too_big=$(($4 > $3))

	ibduo_counting 1 "drops == $too_big && tx_drop_too_big == drops" \
		verified "${options[@]}" -l -n 1 h1 "$1" &&
		matches "$XFER_REPORT" "* lost=$too_big *" || fail "at $4 bytes" || return
	((too_big)) || return 0
	verified "${options[@]}" -n 2 h1 "$1" || fail "after $4 bytes" || return
	forget_mtus
}

# offer_sizes HOST=ADDRESS HEADERS LIMIT
offer_sizes()
{
	local sizes=(2043 2044 2045 65520) size

	[[ ! ${FULL-} ]] || sizes+=(2048 4092 4096 9000 32768 65519)
	for size in "${sizes[@]}"; do
		offer "$@" "$size" || fail "that was to $1" || return
	done
}

without_df()
{
	local status=0

	in_net 1 sysctl -q net.ipv4.ip_no_pmtu_disc=1 && "$@" || fail "without DF" || status=1
	in_net 1 sysctl -q net.ipv4.ip_no_pmtu_disc=0 && return "$status"
}

# takes HOST IPV4 IPV6 LIMIT
takes()
{
	offer_sizes "h$1=$2" 28 "$4" && without_df offer_sizes "h$1=$2" 28 "$4" &&
		offer_sizes "h$1=$3" 48 "$4"
}

# Both drivers accept connections in either mode, so the datagram peer is made by
# clearing the flag in its address.
start_afresh()
{
	local address

	address=$(<"$SUBNET_DIR/h$1/class/net/ib0/address")
	hang_up 1 && forget_mtus || return
	(($1 != DATAGRAM_PEER)) || ip -netns h1 -batch - <<-EOF || return
		neighbour replace $NET4$1 lladdr 00${address:2} dev ib0
		neighbour replace $NET6$1 lladdr 00${address:2} dev ib0
	EOF
	acquainted 1 "$1"
}

# TCP may wait for one attempt to connect, and no longer.
tcp_flows()
{
	start_afresh "$1" && within 3000 "TCP to host $*" transfer 1 "$@" -n 300000 -T 10000
}

# peer_takes HOST LIMIT
peer_takes()
{
	start_afresh "$1" && takes "$1" "$NET4$1" "$NET6$1" "$2" &&
		tcp_flows "$1" && tcp_flows "$1" -6
}

# reaches_group ADDRESS: the first packets may leave before the switch knows of it.
reaches_group()
{
	ip -netns h2 address add "$1" dev ib0 autojoin &&
		wait_until "$SUBNET_PATIENCE" verified -u -n 1 -T 300 h1 "h2=$1" 2>/dev/null
}

# IPv4 keeps a group's MTU only if there is a route for groups.
group_takes()
{
	hang_up 1 && ip -netns h1 route add 224.0.0.0/4 dev ib0 && reaches_group "$GROUP4" &&
		reaches_group "$GROUP6" && takes 2 "$GROUP4" "$GROUP6" "$DATAGRAM_MTU"
}

subnet_start $FAILING && hosts_up "$DRIVER:connected" 1 "${HEALTHY[@]}" $FAILING || exit

ktap_plan 14
fault_case "one of eight is dark for 8 s" \
	harmless $FAILING dark udp 8000 "$GAVE_UP && conn_timeouts > 1"
fault_case "it is served again once it is back" recovers $FAILING
fault_case "one of eight is slow" harmless $FAILING slow udp 500 "$SLOWED"
fault_case "one of eight posts no receives" harmless $FAILING starved udp 3000 "$STALLED"
fault_case "it is served again once it does" recovers $FAILING
for transport in connected express; do
	fault_case "$transport: no receives for 50 ms a second" rides_out_shortages $transport
	fault_case "$transport: 0.1% of packets are lost" rides_out_loss $transport
done
fault_case "MTU 65520 to a connected peer" peer_takes 2 65520
fault_case "MTU 65520 to a datagram peer" peer_takes $DATAGRAM_PEER $DATAGRAM_MTU
fault_case "MTU 65520 to a peer that ignores requests" \
	with_fault $DEAF_PEER deaf peer_takes $DEAF_PEER $DATAGRAM_MTU
fault_case "MTU 65520 to a group" group_takes
ktap_test "nothing is left" subnet_stop
ktap_finish
