#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# No peer can stall traffic to the others. With one CPU there is one queue, so
# the flows share it.
#
# guest: --icount
# kernels: 6.1 6.12
# routine: 6.12

source lib/stall.sh

EXPRESS=3
STOCK=4

suffer_shortage()
{
	stream_start "$STOCK" 2 -u -n 100 -r 200 && pause 0.2 &&
		sim_set 2 rc_no_buffers 50ms && stream_wait
}

stock_rides_out_shortage()
{
	connects "$STOCK" 2 && counting 2 '!conn_accepted && rx_connected_packets >= 100' \
		sim_counting "$STOCK" rc_failures '== 0' \
		sim_counting 2 fault_rc_no_buffers '>= 4' suffer_shortage
}

# Stock's peers share one send ring, which a send that never ended would fill.
stock_reaches_others()
{
	connects "$STOCK" "$EXPRESS" &&
		sim_counting "$STOCK" rc_failures '> 1' with_fault 2 starved \
		verified -ul -t 600 -s 1400 -r 500 \
		"h$STOCK" "h2=${NET4}2" "h$EXPRESS=$NET4$EXPRESS" &&
		expect "$(sim_field lost "$XFER_REPORT") == 0" &&
		expect "$(sim_field received "$XFER_REPORT") > 150" &&
		expect "$(sim_field pause_ms "$XFER_REPORT") <= 100"
}

subnet_start 4 && hosts_up ibduo:connected 1 && hosts_up ibduo 2 $EXPRESS &&
	hosts_up copy:connected $STOCK || exit

REDIALED='conn_rnr_exceeded > 1'

ktap_plan 15
ktap_test "a dark peer, TCP" harmless $EXPRESS dark tcp 1000 "$GAVE_UP"
ktap_test "a dark peer, one socket" harmless $EXPRESS dark shared 700 "$GAVE_UP"
ktap_test "a slow peer, TCP" harmless $EXPRESS slow tcp 500 "$SLOWED"
ktap_test "a slow peer, one socket" harmless $EXPRESS slow shared 300 "$SLOWED"
ktap_test "a peer without buffers, TCP" harmless $EXPRESS starved tcp 2300 "$STALLED"
ktap_test "a peer without buffers, one socket" harmless $EXPRESS starved shared 2200 "$STALLED"

ktap_test "dark stock, TCP" harmless $STOCK dark tcp 1000 "$GAVE_UP"
# When it speeds up again, our backlog may overrun it and cost the connection.
ktap_test "slow stock, TCP" harmless $STOCK slow tcp 500 tx_parked
ktap_test "slow stock, one socket" harmless $STOCK slow shared 300 tx_parked
ktap_test "stock without buffers, TCP" harmless $STOCK starved tcp 1000 "$REDIALED"
ktap_test "stock without buffers, UDP for 8 s" harmless $STOCK starved udp 8000 "$REDIALED"
ktap_test "it is served again once it has some" recovers $STOCK

ktap_test "a stock sender rides out our 50 ms shortage" stock_rides_out_shortage
ktap_test "and reaches others if the shortage never ends" stock_reaches_others
ktap_test "nothing is left" subnet_stop
ktap_finish
