#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Checksum and GSO state crosses express, survives a router, and is turned into
# plain packets for whoever cannot take it.
#
# guest: --cpus 1
# hardware: yes
# routine: 6.1

source lib/ibduo.sh

# Hosts 1 to 3 are plain. The last is behind a veth, and has no adapter.
ROUTER=2 OFFLOAD=4 SMALL=5 STOCK=6 BEYOND=7
WHOLE='tx_gso_whole && !tx_gso_driver && !tx_gso_core'
UDP_GSO=(-u -n 400 -s 100-1400 -g 40 -w 80)

udp_stays_merged()
{
	counting 2 'rx_express_packets == 10' \
		carries express "$WHOLE" 1 2 "$@" "${UDP_GSO[@]}" -G &&
		expect "$(sim_field coalesced "$XFER_REPORT") == 390"
}

features()
{
	in_net "$1" ethtool -K ib0 "${@:2}" >/dev/null
}

# The change reaches the sender in a grant, on the connection that is open.
# with_receiver FEATURE CONDITION
with_receiver()
{
	local status=0

	stream_start 1 2 -n 0 -r 10
	soon 1 tx_gso_whole && features 2 "$1" off &&
		carries express "$2" 1 2 -6 -n 500000 || status=1
	stream_stop || status=1
	features 2 "$1" on && carries express "$WHOLE" 1 2 -n 500000 && return "$status"
}

# allow_big_tcp HOST PEER: TCP makes large packets only for a path that it finds
# fast, which an emulated one is not. Told to, it would grow them past the size
# limit, and have them segmented, but for the limit on segments.
allow_big_tcp()
{
	in_net "$1" big-tcp ib0 196608 &&
		in_net "$1" sysctl -q net.ipv4.tcp_min_tso_segs=255 \
			net.ipv4.tcp_{r,w}mem="4096 4000000 4000000" &&
		ip -netns "h$1" -batch - <<-EOF
			link set ib0 gso_max_segs 98
			route add $NET4$2 dev ib0 initcwnd 1000 initrwnd 1000 congctl reno
			route add $NET6$2 dev ib0 initcwnd 1000 initrwnd 1000 congctl reno
		EOF
}

# The average says it, since no counter has the largest packet.
ABOVE_64K='rx_express_bytes > 65600 * rx_express_packets'
BIG_TCP=(-n 3000000 -s 262144)

kernel_has_big_ipv4()
{
	local major minor

	IFS=.- read -r major minor _ </proc/sys/kernel/osrelease
	((major * 100 + minor >= 603))
}

big_tcp_crosses()
{
	allow_big_tcp "$1" "$2" && allow_big_tcp "$2" "$1" && goes_express "$1" "$2" || return
	counting "$2" "$ABOVE_64K" carries express "$WHOLE" "$1" "$2" -6 "${BIG_TCP[@]}" || return
	! kernel_has_big_ipv4 ||
		counting "$2" "$ABOVE_64K" carries express "$WHOLE" "$1" "$2" "${BIG_TCP[@]}"
}

# route_via_router HOST INTERFACE DESTINATION...
route_via_router()
{
	local to

	for to in "${@:3}"; do
		echo "route add $NET4$to via $NET4$ROUTER"
		echo "route add $NET6$to via $NET6$ROUTER"
	done | ip -netns "h$1" -batch - &&
		in_net "$1" sysctl -q net.ipv{4,6}.conf.{all,"$2"}.accept_redirects=0
}

# The veth has no offloads, so the router has to make real packets for it.
build_router()
{
	host_create "$BEYOND" && ip -netns h"$ROUTER" -batch - <<-EOF &&
		link add veth0 type veth peer name veth0 netns h$BEYOND
		link set veth0 up
		address add $NET4$ROUTER peer $NET4$BEYOND dev veth0
		address add $NET6$ROUTER peer $NET6$BEYOND dev veth0 nodad
	EOF
		ip -netns h"$BEYOND" -batch - <<-EOF &&
			link set veth0 up
			address add $NET4$BEYOND peer $NET4$ROUTER dev veth0
			address add $NET6$BEYOND peer $NET6$ROUTER dev veth0 nodad
		EOF
		in_net "$ROUTER" ethtool -K veth0 tx off >/dev/null &&
		in_net "$BEYOND" ethtool -K veth0 rx off >/dev/null &&
		in_net "$ROUTER" sysctl -q net.ipv{4,6}.conf.all.forwarding=1 \
			net.ipv4.conf.{all,ib0}.send_redirects=0 &&
		route_via_router 1 ib0 3 "$STOCK" "$BEYOND" && route_via_router "$STOCK" ib0 3 &&
		route_via_router "$BEYOND" veth0 1 &&
		acquainted 1 3 && acquainted 1 "$STOCK" && acquainted 1 "$BEYOND" &&
		acquainted "$STOCK" 3
}

# forwards FROM IN OUT TO: IN and OUT are the router's transports, or "veth".
forwards()
{
	local condition='!drops'

	[[ $2 == veth ]] || condition+=" && rx_$2_bytes > 2000000"
	[[ $3 == veth ]] || condition+=" && tx_$3_bytes > 2000000"
	[[ $2 != express ]] || goes_express "$1" "$ROUTER" || return
	[[ $3 != express ]] || goes_express "$ROUTER" "$4" || return
	counting "$ROUTER" "$condition" forwards_all_kinds "$1" "$4"
}

forwards_all_kinds()
{
	local udp=("${UDP_GSO[@]}")

	# Older kernels refuse UDP_SEGMENT where there is no checksum offload.
	[[ $1 != "$STOCK" ]] || udp+=(-g 1)
	transfer "$1" "$2" -n 1000000 -s 262144 && transfer "$1" "$2" -6 -n 1000000 -s 262144 &&
		transfer "$1" "$2" "${udp[@]}" && transfer "$1" "$2" -6 "${udp[@]}"
}

# The IPv4 header is sound, but the UDP checksum is 1.
bad_sum_stays_bad()
{
	goes_express 1 3 && goes_express "$ROUTER" 3 && printf '\0\1\0\1\0\11\0\1x' |
		in_net 1 socat -u - "IP4-SENDTO:${NET4}3:17" &&
		wait_until "$SUBNET_PATIENCE" ip_counter_is 3 UdpInCsumErrors 1
}

# joins HOST PROFILE: with express off.
joins()
{
	adapter_add "$1" "$2" && hosts_up ibduo "$1" && set_express "$1" off &&
		acquainted "$1" "$STOCK"
}

# to_stock CONDITION FROM [-6] [XFER OPTION]...
to_stock()
{
	counting "$2" "$(mostly tx datagram) && $1" transfer "$2" "$STOCK" "${@:3}"
}

adapter_offloads_ipv4()
{
	joins "$OFFLOAD" offload &&
		to_stock 'tx_gso_adapter && tx_csum_adapter && !tx_gso_driver' "$OFFLOAD" &&
		to_stock 'tx_gso_driver && tx_csum_adapter' "$OFFLOAD" "${UDP_GSO[@]}" &&
		counting "$OFFLOAD" 'rx_csum_adapter > 100' transfer "$STOCK" "$OFFLOAD" -n 500000
}

small_sends_datagrams()
{
	joins "$SMALL" small && to_stock 1 "$SMALL" -n 1000000 &&
		to_stock 1 "$SMALL" -6 -z -n 1000000 && to_stock 1 "$SMALL" "${UDP_GSO[@]}"
}

# express_both_ways HOST: with host 1.
express_both_ways()
{
	set_express "$1" on && acquainted "$1" 1 && goes_express "$1" 1 && goes_express 1 "$1" &&
		carries express "$WHOLE" "$1" 1 -z && carries express "$WHOLE" 1 "$1" -6
}

subnet_start 3 && adapter_add $STOCK && hosts_up ibduo 1 2 3 && hosts_up copy:datagram $STOCK &&
	acquainted 1 2 && goes_express 1 2 && goes_express 2 1 || exit

plan_for_both 25 6
ktap_test "express: sendfile" carries express "$WHOLE" 1 2 -z
ktap_test "express: UDP GSO to a socket without GRO" carries express "$WHOLE" 1 2 "${UDP_GSO[@]}"
ktap_test "express: UDP GSO stays merged, IPv4" udp_stays_merged
ktap_test "express: UDP GSO stays merged, IPv6" udp_stays_merged -6
ktap_test "gro off on a live connection" with_receiver gro 'tx_gso_core && !conn_opened'
ktap_test "rx off on a live connection" with_receiver rx 'tx_gso_core && !conn_opened'

rest_needs_simulator
ktap_test "offload: the adapter sums and segments IPv4" adapter_offloads_ipv4
ktap_test "offload: the driver does it for IPv6" \
	to_stock 'tx_gso_driver && !tx_gso_adapter && !tx_csum_adapter' $OFFLOAD -6
ktap_test "offload: express" express_both_ways $OFFLOAD
ktap_test "small: datagrams" small_sends_datagrams
ktap_test "small: express without an SRQ" express_both_ways $SMALL

acquainted 1 $STOCK
ktap_test "datagram: sendfile" to_stock tx_gso_core 1 -z -n 1000000
ktap_test "datagram: UDP GSO" to_stock 'tx_gso_driver == 10' 1 -6 "${UDP_GSO[@]}"

ktap_test "BIG TCP" big_tcp_crosses 1 2
ktap_test "BIG TCP in the small buffers of a small adapter" big_tcp_crosses 1 $SMALL
ktap_test "BIG TCP by datagram" to_stock '(tx_gso_driver || tx_gso_core)' 1 -6 -s 262144

ktap_test "a router" build_router
ktap_test "router: express to express" forwards 1 express express 3
ktap_test "router: express to datagram" forwards 1 express datagram $STOCK
ktap_test "router: express to veth" forwards 1 express veth $BEYOND
ktap_test "router: datagram to express" forwards $STOCK datagram express 3
ktap_test "router: veth to express" forwards $BEYOND veth express 1
ktap_test "no checksum failed" checksums_held 1 2 3 $OFFLOAD $SMALL $STOCK $BEYOND
ktap_test "router: a bad checksum is not vouched for" bad_sum_stays_bad
ktap_test "nothing is left" subnet_stop
ktap_finish
