#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# No TX completion takes a lock of the transmit path. Probes mark where each
# completion poll begins and ends, and lockdep reports every acquisition.
#
# guest: --cpus 1
# kernels: debug

source lib/ibduo.sh

TRACE=/sys/kernel/tracing

add_probes()
{
	local poll

	for poll in ibduo_queue_poll ibduo_datagram_poll_tx ipoib_tx_poll; do
		echo "p:tx/enter_$poll $poll" && echo "r:tx/leave_$poll $poll"
	done >>$TRACE/kprobe_events &&
		printf 'p:tx/complete_%s %s\n' \
		ours ibduo_ring_complete stock ipoib_cm_handle_tx_wc >>$TRACE/kprobe_events &&
		echo 'name ~ "*_xmit_*" || name ~ "*tx_global_lock*" || name ~ "*producer_lock*"' \
		>$TRACE/events/lock/lock_acquire/filter &&
		echo 0 >$TRACE/tracing_on && echo 8192 >$TRACE/buffer_size_kb &&
		echo 1 >$TRACE/events/tx/enable
}

# traced COMMAND...: counts completions, and locks inside and outside the polls.
traced()
{
	local status=0

	: >"$TRACE"/trace
	echo 1 | tee "$TRACE"/events/lock/lock_acquire/enable >"$TRACE"/tracing_on
	"$@" || status=1
	echo 0 | tee "$TRACE"/tracing_on >"$TRACE"/events/lock/lock_acquire/enable

	read -r COMPLETIONS STRAYS INSIDE OUTSIDE < <(awk '
		/^#/ { next }
		{ match($0, /\[[0-9]+\]/); cpu = substr($0, RSTART, RLENGTH) }
		/ enter_/ { polling[cpu] = 1 }
		/ leave_/ { polling[cpu] = 0 }
		/ complete_/ { completions[polling[cpu] + 0]++ }
		/ lock_acquire: / { locks[polling[cpu] + 0]++ }
		END { print completions[1] + 0, completions[0] + 0, locks[1] + 0, locks[0] + 0 }
	' "$TRACE"/trace)
	echo "$COMPLETIONS completions took $INSIDE locks; the rest of the kernel took $OUTSIDE"
	expect "$COMPLETIONS >= 20 && $STRAYS == 0 && $OUTSIDE > 0" &&
		! grep 'overrun: [1-9]' "$TRACE"/per_cpu/*/stats && return "$status"
}

# On the slow link, completions arrive while packets wait. The qdisc drops a few.
floods()
{
	sim_set "$1" rate_mbps 1 && transfer "$1" "$2" -ulo -n 100 -s 1400 -T 2000 &&
		sim_set "$1" rate_mbps 0 && transfer "$1" "$2" -n 200000
}

# is_lock_free TRANSPORT
is_lock_free()
{
	counting 1 "tx_$1_packets >= 100" traced floods 1 2 && expect "$INSIDE == 0"
}

datagram()
{
	set_express 1 off && pings 1 "${NET4}2" && is_lock_free datagram
}

connected()
{
	host_set_mode 1 connected && pings 1 "${NET4}2" -s 3000 && is_lock_free connected
}

express()
{
	set_express 1 on && host_set_mode 1 datagram && goes_express 1 2 && is_lock_free express
}

control()
{
	pings 3 "${NET4}2" -s 3000 && traced floods 3 2 && expect "$INSIDE >= $COMPLETIONS"
}

subnet_start 3 && hosts_up ibduo 1 2 && hosts_up copy:connected 3 &&
	in_net 1 ethtool -L ib0 combined 1 && add_probes || exit

ktap_plan 4
ktap_test "datagram completions take no transmit lock" datagram
ktap_test "connected completions take no transmit lock" connected
ktap_test "express completions take no transmit lock" express
ktap_test "the method sees stock's connected mode take it" control
ktap_finish
