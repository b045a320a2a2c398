#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Streams and backlogs are handled in batches, and nothing else waits for one.
#
# guest: --icount
# kernels: 6.1 6.12
# routine: 6.12

source lib/ibduo.sh
source lib/iperf.sh

PACKETS=3000

# flood: from a connected socket, as fast as it is let.
flood()
{
	iperf_serve 2 && in_net 1 iperf3 --client "${NET4}2" --udp --length 64 --bitrate 0 \
		--blockcount "$PACKETS" >/dev/null
}

is_gathered()
{
	counting 2 "rx_interrupts < $PACKETS / 2" flood
}

is_not_gathered()
{
	counting 2 "rx_interrupts > $PACKETS * 9 / 10" flood
}

# Moderation would put 100 us on each.
round_trips_do_not_wait()
{
	is_gathered && matches "$(in_net 1 ping -qf -c 500 "${NET4}2")" '*mdev = */0.0[0-5]?/*'
}

can_be_turned_off()
{
	in_net 2 ethtool --set-priv-flags ib0 coalesce-streams off && is_not_gathered &&
		in_net 2 ethtool --set-priv-flags ib0 coalesce-streams on && is_gathered
}

gives_way_to_settings()
{
	in_net 2 ethtool -C ib0 rx-frames 1 && is_not_gathered && in_net 2 ethtool -C ib0 rx-frames 0
}

backlog_is_batched()
{
	at_rate 20 counting 1 'tx_doorbells * 8 < tx_packets && !drops' flood
}

pings_beside_bulk()
{
	stream_start 1 2 -n 0 && pause 0.2 &&
		counting 1 'tx_datagram_packets >= 15' in_net 1 ping -q -c20 -i0.02 "${NET4}2" >/dev/null &&
		stream_stop
}

ping_passes_only_bulk()
{
	at_rate 100 pings_beside_bulk && pause 0.1 &&
		counting 1 'tx_express_packets >= 5' in_net 1 ping -q -c5 -i0.02 "${NET4}2" >/dev/null
}

queue_without_drops
subnet_start 2 && hosts_up ibduo 1 2 && acquainted 1 2 && goes_express 1 2 || exit

ktap_plan 7
ktap_test "a one-way stream shares interrupts" is_gathered
ktap_test "round trips just after it do not wait" round_trips_do_not_wait
ktap_test "that can be turned off" can_be_turned_off
ktap_test "it gives way to ethtool -C" gives_way_to_settings
ktap_test "a backlog shares doorbells, and a connected socket loses nothing" backlog_is_batched
ktap_test "ping passes bulk data as a datagram, and only then" ping_passes_only_bulk
ktap_test "nothing is left" subnet_stop
ktap_finish
