#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each tunable's range, and its effect as the simulated adapters see it.
# Host 1 dials at once. Hosts 2 to 4 answer by datagram, and host 5 is stock.
#
# guest: --icount
# kernels: 6.1 6.12
# routine: 6.1

source lib/connections.sh

STOCK=5
ACK_TIMEOUT_US=67109
FABRIC_ACK_TIMEOUT_US=2147484

# Ranges

instances_are_named()
{
	local host

	for host in 1 2; do
		matches "$(<"$SUBNET_DIR/h$host/class/net/ib0/devlink_handle")" \
			"$(devlink_handle "$host")" || return
	done
	param_set 1 retry_count 3 && matches "$(param_get 2 retry_count)" 7 &&
		param_set 1 retry_count 7
}

# has_range NAME DEFAULT LEAST MOST
has_range()
{
	local value

	for value in $(($3 - 1)) $(($4 + 1)); do
		((value < 0)) || matches "$(param_set 2 "$1" "$value" 2>&1)" "*$1 is * to *" ||
			return
	done
	matches "$(param_get 2 "$1")" "$2" &&
		param_set 2 "$1" "$3" && param_set 2 "$1" "$4" && param_set 2 "$1" "$2"
}

# Retries

redial()
{
	hang_up 1 && connects 1 "$1"
}

has_failures()
{
	(($(sim_counter "$1" rc_failures) > $2))
}

# send_fails FROM TO STATUS TRIES MICROSECONDS: as the sender's adapter saw it.
send_fails()
{
	local before failure elapsed

	before=$(sim_counter "$1" rc_failures) && send_one "$1" "$2" && pause "$(($5 / 1000000))" &&
		wait_until 2 has_failures "$1" "$before" && failure=$(sim_list "$1" rc_failures) &&
		matches "${failure##*$'\n'}" "*status=$3 tries=$4 *" &&
		elapsed=$(sim_field elapsed_us "$failure") || return
	expect "$elapsed >= $5 - $4 && $elapsed <= $5 * 102 / 100 + 2000"
}

# runs_out FROM TO TRIES TIMER_US: the receiver has no buffer.
runs_out()
{
	with_fault "$2" starved send_fails "$1" "$2" rnr_retry_exceeded "$3" $((($3 - 1) * $4))
}

new_connection_runs_out()
{
	redial "$1" && runs_out 1 "$@"
}

rnr_retries_are_counted()
{
	local retries

	for retries in 0 1 2 3 4 5 6; do
		with_param 1 rnr_retry "$retries" new_connection_runs_out 2 $((retries + 1)) 320 ||
			return
	done
	counters_are 1 'conn_rnr_exceeded == 7'
}

# rnr_timer_becomes ASKED ROUNDED: on a connection that is already open.
rnr_timer_becomes()
{
	redial 2 && with_param 2 rnr_timer_us "$1" \
		eval "matches \$(param_get 2 rnr_timer_us) $2 && runs_out 1 2 3 $2"
}

rnr_timer_is_live()
{
	rnr_timer_becomes 1 10 && rnr_timer_becomes 1000 1280 &&
		rnr_timer_becomes 50000 61440 && rnr_timer_becomes 500000 655360
}

send_and_wait()
{
	send_one 1 2 && pause_ms "$1"
}

# stalls MILLISECONDS: the NAKs come 10.24 ms apart, so they tell the time.
stalls()
{
	redial 2 &&
		counting 1 'conn_stalled == 1 && !conn_rnr_exceeded' \
		sim_counting 1 rc_failures '== 0' \
		with_param 2 rnr_timer_us 10240 with_fault 2 starved \
		sim_counting 1 rnr_naks_received '> 7' send_and_wait $(($1 + 2000)) &&
		near $((RISE_OF[rnr_naks_received] * 10240)) $(($1 * 1000)) 5
}

progress_is_no_stall()
{
	redial 2 && counting 1 '!conn_stalled && tx_express_packets >= 50' \
		with_fault 2 slow transfer 1 2 -u -n 50 -w 50 &&
		expect "$(sim_field last_ms "$XFER_REPORT") > 3 * 300"
}

# goes_unanswered TRIES ACK_TIMEOUT_US
goes_unanswered()
{
	redial 2 && counting 1 'conn_retry_exceeded == 1' \
		with_fault 2 dark send_fails 1 2 retry_exceeded "$1" $(($1 * $2))
}

retries_are_counted()
{
	with_param 1 retry_count 0 goes_unanswered 1 "$ACK_TIMEOUT_US" &&
		with_param 1 retry_count 3 goes_unanswered 4 "$ACK_TIMEOUT_US" &&
		goes_unanswered 8 "$ACK_TIMEOUT_US"
}

# loss_costs PACKETS
loss_costs()
{
	redial 2 && sim_set 2 rc_drop_next "$1" &&
		counting 1 '!drops && !conn_opened' sim_counting 1 retries "== $1" \
		transfer 1 2 -u -n 1 &&
		near "$(sim_field first_ms "$XFER_REPORT")" $(($1 * ACK_TIMEOUT_US / 1000)) 5
}

lifetime_sets_ack_timeout()
{
	with_param 1 packet_lifetime_us 5000 goes_unanswered 1 8389 &&
		with_param 1 packet_lifetime_us 0 goes_unanswered 1 "$FABRIC_ACK_TIMEOUT_US" &&
		with_param 1 packet_lifetime_us 60000000 goes_unanswered 1 "$FABRIC_ACK_TIMEOUT_US"
}

# Connecting

# Leaves host 1 with host 2's address and path, but with no connection.
forget_connection()
{
	hang_up 1 && host_set_mode 1 datagram && pings 1 "${NET4}2" && host_set_mode 1 connected
}

# gives_up FAULT MILLISECONDS CONDITION: on the number of requests.
gives_up()
{
	forget_connection && counting 1 'conn_timeouts == 1' with_fault 2 "$1" \
		sim_counting 1 cm_reqs_sent "$3" timed learns_mtu 1 "${NET4}2" || return
	echo "gave up after $ELAPSED_MS ms"
	near "$ELAPSED_MS" "$2" 20
}

connect_timeout_is_met()
{
	with_param 1 connect_timeout_ms 500 gives_up deaf 500 '>= 3' &&
		with_param 1 connect_timeout_ms 6000 gives_up deaf 6000 '>= 3'
}

datagrams_flow_meanwhile()
{
	forget_connection &&
		counting 1 'conn_timeouts == 1 && tx_datagram_packets >= 125 && !drops' \
		with_fault 2 deaf transfer 1 2 -u -r 50 -n 125 &&
		expect "$(sim_field first_ms "$XFER_REPORT") < 20" &&
		expect "$(sim_field pause_ms "$XFER_REPORT") < 40"
}

late_answer_keeps_mtu()
{
	forget_connection && sim_set 2 ignore_cm_req 1000ms &&
		counting 1 'conn_opened == 1 && !drops' sim_counting 2 fault_cm_req '> 1' \
		transfer 1 2 -u -n 10 -s 60000 &&
		expect "$(sim_field first_ms "$XFER_REPORT") > 900" &&
		matches "$(path_mtu 1 "${NET4}2")" whole
}

# The limit

has_connections()
{
	local host lid qps

	qps=$(sim_list 1 qps type=RC) || return
	for host; do
		read -r lid <"/sys/class/infiniband/hcasim$host/ports/1/lid"
		matches "$qps" "*peer_lid=$((lid)) *" || return
	done
	qps=${qps//[^$'\n']/}
	expect "${#qps} + 1 == $#"
}

oldest_gives_way()
{
	redial 2 && connects 1 3 && pause 1 && connects 1 2 && pause 3 &&
		counting 1 'conn_evicted == 1 && !drops' connects 1 4 &&
		pause 1 && has_connections 2 4
}

busy_ones_stay()
{
	hang_up 1 && counting 1 'conn_opened == 2 && !conn_evicted && conn_refused && !drops' \
		sim_counting 1 cm_reqs_sent '== 2' \
		verified -u -o -r 10 -n 60 h1 "h2=${NET4}2" "h3=${NET4}3" "h4=${NET4}4"
}

lower_limit_closes()
{
	redial 2 && connects 1 3 && pause 0.1 && connects 1 4 &&
		counting 1 'conn_evicted == 2' with_param 1 max_connections 1 pause 1 &&
		has_connections 4
}

# Standard peers

# stock_runs_out TRIES TIMER_US
stock_runs_out()
{
	hang_up "$STOCK" && connects "$STOCK" 2 && runs_out "$STOCK" 2 "$@"
}

stricter_terms_hold()
{
	with_param 2 rnr_retry 2 with_param 2 rnr_timer_us 20000 stock_runs_out 3 20480
}

overrun_is_redialed()
{
	redial "$STOCK" &&
		counting 1 'conn_rnr_exceeded == 1' runs_out 1 "$STOCK" 1 0 &&
		counting 1 'conn_opened == 1' transfer 1 "$STOCK" -u -n 1 -s "$LARGE" &&
		expect "$(sim_field first_ms "$XFER_REPORT") < 10"
}

subnet_start 5 && hosts_up ibduo:connected 1 && hosts_up ibduo 2 3 4 &&
	hosts_up copy:connected $STOCK || exit

ktap_plan 30
ktap_test "each port has an instance, named in sysfs" instances_are_named
ktap_test "range of rnr_timer_us" has_range rnr_timer_us 320 1 655360
ktap_test "range of rnr_retry" has_range rnr_retry 7 0 7
ktap_test "range of retry_count" has_range retry_count 7 0 7
ktap_test "range of packet_lifetime_us" has_range packet_lifetime_us 40000 0 60000000
ktap_test "range of connect_timeout_ms" has_range connect_timeout_ms 2000 50 600000
ktap_test "range of stall_timeout_ms" has_range stall_timeout_ms 2000 50 600000
ktap_test "range of max_connections" has_range max_connections 4096 1 32768

ktap_test "rnr_retry 0 to 6 fail after that many retries" rnr_retries_are_counted
ktap_test "the receiver's rnr_retry binds the sender too" \
	with_param 2 rnr_retry 4 new_connection_runs_out 2 5 320
ktap_test "rnr_timer_us is rounded up, and reaches live connections" \
	with_param 1 rnr_retry 2 rnr_timer_is_live
ktap_test "rnr_retry 7 ends only at the stall timeout" stalls 2000
ktap_test "stall_timeout_ms moves that end" with_param 1 stall_timeout_ms 300 stalls 300
ktap_test "slow progress is no stall" with_param 1 stall_timeout_ms 300 progress_is_no_stall
ktap_test "retry_count sets the number of tries" retries_are_counted
ktap_test "a lost packet costs 67 ms" loss_costs 1
ktap_test "seven losses in a row cost no connection" loss_costs 7
ktap_test "packet_lifetime_us caps the fabric's ACK timeout" \
	with_param 1 retry_count 0 with_param 1 stall_timeout_ms 5000 lifetime_sets_ack_timeout

ktap_test "a connect to a dark peer gives up in 2 s" gives_up dark 2000 '>= 6'
ktap_test "the fabric's lifetime means fewer requests, in the same time" \
	with_param 1 packet_lifetime_us 0 gives_up deaf 2000 '== 1'
ktap_test "connect_timeout_ms sets that time" connect_timeout_is_met
ktap_test "datagrams flow during a connect" datagrams_flow_meanwhile
ktap_test "a slow connect loses nothing, and leaves the path MTU whole" late_answer_keeps_mtu

ktap_test "at max_connections the least recently used gives way" \
	with_param 1 max_connections 2 oldest_gives_way
ktap_test "three busy peers do not thrash two places" with_param 1 max_connections 2 busy_ones_stay
ktap_test "a lower limit applies at once" lower_limit_closes

ktap_test "stock is offered 6 RNR retries of 10.24 ms" stock_runs_out 7 10240
ktap_test "or fewer and longer ones" stricter_terms_hold
ktap_test "stock gets no RNR retry, and a redial at once" overrun_is_redialed
ktap_test "nothing is left" subnet_stop
ktap_finish
