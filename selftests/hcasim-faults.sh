#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each fault switch fires, has its effect on the stock driver, and clears.
# Times are checked on the clock that counts instructions.
#
# guest: --icount
# kernels: 6.1 6.12
# routine: 6.12

source lib/hcasim.sh

# Stock never retries, and OpenSM's packet lifetime gives it this ACK timeout.
ACK_TIMEOUT_US=2147483

silent()
{
	! answers 1 "${NET4}2" || fail "host 2 answered"
}

# with_fault SETTING VALUE COUNTER COMMAND...: on adapter 2, between good pings.
with_fault()
{
	local status=0

	reaches 1 2 && sim_set 2 "$1" "$2" || return
	counts 2 "${@:3}" || status=1
	sim_set 2 "$1" 0 && reaches 1 2 && return "$status"
}

# send_fails STATUS ELAPSED_US: a ping ends host 1's connection in this way.
send_fails()
{
	local before failure elapsed

	before=$(sim_counter 1 rc_failures) && silent &&
		wait_until 5 eval "((\$(sim_counter 1 rc_failures) > $before))" &&
		failure=$(sim_list 1 rc_failures | tail -n1) &&
		elapsed=$(sim_field elapsed_us "$failure") || return
	[[ $failure == *"status=$1 tries=1 "* ]] || fail "$failure" || return
	expect "$elapsed >= $2 && $elapsed < $2 + 10000"
}

goes_dark()
{
	send_fails retry_exceeded "$ACK_TIMEOUT_US" && host_has_carrier 2
}

# pings_take MILLISECONDS COUNT [BYTES]: the slowest, when sent all at once.
pings_take()
{
	local report

	report=$(on_host 1 ping -q -c"$2" -l"$2" -s"${3:-56}" -W5 "${NET4}2") || return
	[[ $report =~ \ 0%\ packet\ loss.*=\ [0-9.]+/[0-9.]+/([0-9]+) ]] || fail "$report" || return
	expect "${BASH_REMATCH[1]} >= $1 * 95 / 100 && ${BASH_REMATCH[1]} <= $1 * 110 / 100"
}

link_rate_is_met()
{
	sim_set 1 rate_mbps 8 || return
	# At a byte a microsecond, ten of these go before the last one.
	pings_take 100 11 9934 && sim_set 1 rate_mbps 0
}

some_are_lost()
{
	[[ $(on_host 1 ping -q -c200 -i0.002 -W1 "${NET4}2") =~ \ ([0-9]+)\ received ]] &&
		expect "${BASH_REMATCH[1]} > 0 && ${BASH_REMATCH[1]} < 200"
}

hangs()
{
	counts 2 rc_received silent
}

switch_times_out()
{
	sim_set 2 rc_no_buffers 500ms && file_is "$SIM/hcasim2/rc_no_buffers" on &&
		pause 0.5 && file_is "$SIM/hcasim2/rc_no_buffers" off && answers 1 "${NET4}2"
}

# A change of mode makes stock dial again.
ignores_requests()
{
	host_set_mode 1 datagram && answers 1 "${NET4}2" &&
		host_set_mode 1 connected && counts 1 cm_reqs_sent silent &&
		host_set_mode 1 datagram && answers 1 "${NET4}2" && host_set_mode 1 connected
}

port_bounces()
{
	counts 2 fault_port_down sim_set 2 port1_down on &&
		wait_until 5 eval '! host_has_carrier 2' && silent &&
		sim_set 2 port1_down off && wait_until 5 host_has_carrier 2 && reaches 1 2
}

connection_is_listed()
{
	local qp

	reaches 1 2 && qp=$(sim_list 1 qps type=RC state=RTS received=0 | tail -n1) || return
	[[ $qp == *" srq=1 "*" min_rnr_timer=0 rnr_retry=0 retry_cnt=0 timeout=19 "* ]] ||
		fail "$qp" || return
	[[ $(sim_list 2 qps "qpn=$(sim_field peer_qpn "$qp")" "received=$(sim_field sent "$qp")") ]]
}

subnet_start 2 && stock_hosts connected 1 2 || exit

ktap_plan 13
ktap_test "both ends of a connection are listed" connection_is_listed
ktap_test "dark" with_fault dark on fault_dark goes_dark
ktap_test "slow" with_fault rc_gap_us 20000 fault_rc_gap pings_take 200 11
ktap_test "link rate" link_rate_is_met
ktap_test "no buffers" with_fault rc_no_buffers on fault_rc_no_buffers \
	send_fails rnr_retry_exceeded 0
ktap_test "a switch turns itself off" switch_times_out
ktap_test "the next packet is lost" with_fault rc_drop_next 1 fault_rc_drop \
	send_fails retry_exceeded "$ACK_TIMEOUT_US"
ktap_test "a share of packets is lost" with_fault rc_drop_ppm 50000 fault_rc_drop some_are_lost
ktap_test "receive interrupts are held" with_fault hold_rx_irq on fault_rx_irq hangs
ktap_test "receive interrupts are late" with_fault rx_irq_delay_us 100000 fault_rx_irq \
	pings_take 100 1
ktap_test "connection requests are ignored" with_fault ignore_cm_req on fault_cm_req \
	ignores_requests
ktap_test "port down and up" port_bounces
ktap_test "nothing is left" subnet_stop
ktap_finish
