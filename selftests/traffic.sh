#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# TCP and UDP arrive intact on each transport, between ibduo hosts and with stock.
# With one CPU there is one queue, so one connection serves every flow.
#
# guest: --cpus 1
# guest: --cpus 1 --append swiotlb=131072,force
# hardware: yes
# routine: 6.1 6.12

source lib/ibduo.sh

STOCK=3
TCP="-n 1000000"
# Up to three fragments each.
UDP="-u -n 100 -s 8-5000 -w 8"

buffers_bounce()
{
	local slots

	read -r slots </sys/kernel/debug/swiotlb/io_tlb_used && expect "$slots > 0"
}

light_traffic_opens_nothing()
{
	acquainted 1 2 && counters_are 1 'tx_datagram_packets && !conn_opened'
}

# all_kinds FROM TO: TCP and UDP over IPv4 and IPv6.
all_kinds()
{
	local family options

	for family in "" -6; do
		for options in "$TCP" "$UDP"; do
			# shellcheck disable=SC2086 # Lists of options.
			transfer "$1" "$2" $family $options || return
		done
	done
}

# between_ibduos TRANSPORT CONDITION
between_ibduos()
{
	counting 1 "$(mostly tx "$1") && $2" counting 2 "$(mostly rx "$1")" all_kinds 1 2
}

# when_deferred TRANSPORT: sends leave and complete later, at seeded times.
when_deferred()
{
	local status=0 paced

	paced=$(sim_counter 1 paced_sends)
	sim_set 1 deferred on && sim_set 2 deferred on && between_ibduos "$1" 1 || status=1
	sim_set 1 deferred off && sim_set 2 deferred off &&
		expect "$(sim_counter 1 paced_sends) > $paced" && return "$status"
}

express_when_deferred()
{
	set_express 1 on && goes_express 1 2 && when_deferred express
}

# Only a connection can carry the ping, so there is one when it is answered.
in_connected_mode()
{
	set_express 1 off && in_net 1 ip link set ib0 type ipoib mode connected &&
		pings 1 "${NET4}2" -M 'do' -s 5000 && between_ibduos connected 1 &&
		in_net 1 ip link set ib0 type ipoib mode datagram
}

express_goes_off()
{
	set_express 1 off && wait_until "$SUBNET_PATIENCE" adapter_has_no_connection 1
}

stock_declines_express()
{
	set_express 1 on && acquainted 1 "$STOCK" &&
		counting 1 "$(mostly tx datagram) && conn_rejected == 1" all_kinds 1 "$STOCK"
}

# The largest IP packet of connected mode, in a message of 65,524 bytes.
largest_messages_arrive()
{
	counting 1 'rx_connected_packets == 20 && rx_connected_bytes == 20 * 65520' \
		transfer "$STOCK" 1 -u -n 20 -s $((65520 - 28)) -w 4
}

stock_connects()
{
	host_set_mode "$STOCK" connected && ip -netns h"$STOCK" neighbour flush dev ib0 &&
		counting 1 'conn_accepted && rx_connected_packets' acquainted "$STOCK" 1
}

subnet_start 3 && hosts_up ibduo 1 2 && hosts_up copy:datagram $STOCK || exit

[[ $(</proc/cmdline) == *swiotlb=*force* ]] && BOUNCING=1 || BOUNCING=0

plan_for_both $((16 + BOUNCING)) 5
ktap_test "light traffic goes by datagram" light_traffic_opens_nothing
ktap_test "heavy traffic opens an express connection" goes_express 1 2
ktap_test "express: GSO packets cross whole" \
	between_ibduos express 'tx_gso_whole && !tx_gso_driver && !tx_gso_core'
ktap_test "connected mode, with express off" in_connected_mode
ktap_test "datagram: the driver segments" \
	between_ibduos datagram 'tx_gso_driver && !tx_gso_whole && !tx_gso_core && !conn_opened'

rest_needs_simulator
((!BOUNCING)) || ktap_test "buffers bounce" buffers_bounce
ktap_test "datagram: deferred" when_deferred datagram
ktap_test "express: deferred" express_when_deferred
ktap_test "express off closes the connections" express_goes_off

ktap_test "to stock in datagram mode" counting 1 "$(mostly tx datagram)" all_kinds 1 $STOCK
ktap_test "from stock in datagram mode" counting 1 "$(mostly rx datagram)" all_kinds $STOCK 1
ktap_test "stock in connected mode connects" stock_connects
ktap_test "from stock in connected mode" counting 1 "$(mostly rx connected)" all_kinds $STOCK 1
ktap_test "stock's largest messages arrive" largest_messages_arrive
ktap_test "to stock in connected mode, which is asked for express once" stock_declines_express
ktap_test "no checksum failed" checksums_held 1 2 $STOCK
ktap_test "nothing is left" subnet_stop
ktap_finish
