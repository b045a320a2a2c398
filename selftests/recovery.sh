#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Traffic comes back by itself after the adapter, a peer or the manager fails.
#
# guest: --icount
# routine: 6.12 debug

source lib/connections.sh

ADDRESS=$SUBNET_DIR/h1/class/net/ib0/address

both_ways()
{
	transfer 1 2 -n 200000 -T 60000 && transfer 2 1 -n 200000 -T 60000
}

# breaks PART KEY=VALUE...: of the last QP of host 1 that matches.
breaks()
{
	sim_set 1 break "$1 $(sim_field qpn "$(sim_list 1 qps state=RTS "${@:2}")")"
}

datagrams_flow()
{
	pings 2 "${NET4}1" && pings 1 "${NET4}2"
}

datagram_qp_breaks()
{
	local before

	before=$(<"$ADDRESS")
	breaks qp type=UD && eventually 1 'datagram_restarts == 1' && datagrams_flow &&
		matches "$(<"$ADDRESS")" "$before"
}

knows_new_address()
{
	[[ $(<"$ADDRESS") != "$1" && $(in_net 2 ip neighbour get "${NET4}1" dev ib0) == *$(<"$ADDRESS")* ]]
}

# Host 2 sends nothing meanwhile, so it can only have been told.
datagram_cq_breaks()
{
	local before

	before=$(<"$ADDRESS")
	breaks "$1" type=UD && wait_until "$SUBNET_PATIENCE" knows_new_address "$before" &&
		datagrams_flow
}

# connection_breaks PART SRQ: a receiver's QP has an SRQ, and a sender's none.
connection_breaks()
{
	local errors

	goes_express 1 2 && goes_express 2 1 && errors=$(counter 1 conn_local_errors) &&
		breaks "$1" type=RC "srq=$2" && eventually 1 "conn_local_errors > $errors" &&
		goes_express 1 2 && goes_express 2 1
}

# during SETTING VALUE COUNTER COMMAND...
during()
{
	local status=0

	sim_set 1 "$1" "$2" && sim_counting 1 "$3" '> 0' "${@:4}" || status=1
	sim_set 1 "$1" 0 && return "$status"
}

on_both_transports()
{
	transfer 1 2 -u -n 200 && transfer 1 2 -n 300000 && set_express 1 off &&
		transfer 1 2 -n 500000 && set_express 1 on
}

send_some()
{
	transfer 1 2 -u -l -n 5 -s 1000
}

# The datagram QP stalls, and the connections can never be drained.
completions_stop()
{
	local restarts

	restarts=$(counter 1 datagram_restarts) && send_some && eventually 1 conn_stalled &&
		send_some && eventually 1 "datagram_restarts > $restarts" &&
		ip -netns h1 link set ib0 down
}

dead_adapter_revives()
{
	goes_express 1 2 && goes_express 2 1 &&
		during lose_completions on fault_lost_completion completions_stop &&
		hang_up 1 && both_ways
}

# Ends when the Nth verb is one more than coming up and connecting take.
each_verb_fails_in_turn()
{
	local n

	for ((n = 1; n < 100; n++)); do
		ip -netns h1 link set ib0 down && sim_set 1 fail_verb "$n" &&
			ip -netns h1 link set ib0 up &&
			wait_until "$SUBNET_PATIENCE" host_has_carrier 1 &&
			pings 1 "${NET4}2" -M 'do' -s "$LARGE" ||
			fail "with verb $n" || return
		file_is "$SIM/hcasim1/fail_verb" 0 || break
	done
	sim_set 1 fail_verb 0 && expect "$n > 15 && $(sim_counter 1 fault_verb) == $n - 1"
}

walk()
{
	host_set_mode 1 connected && host_set_mode 2 connected &&
		in_net 1 sysctl -q net.ipv6.conf.ib0.disable_ipv6=1 && each_verb_fails_in_turn
}

manager_restarts()
{
	local changes=$SUBNET_DIR/h1/class/net/ib0/carrier_changes before joins status=0

	before=$(<"$changes") joins=$(counter 1 sa_joins)
	stream_start 1 2 -u -o -n 0 -r 20
	manager_stop && manager_start && eventually 1 "sa_joins > $joins" || status=1
	stream_stop && matches "$(<"$changes")" "$before" && return "$status"
}

fatal_event()
{
	sim_set 1 break adapter &&
		wait_until "$SUBNET_PATIENCE" file_is "$SUBNET_DIR/h1/class/net/ib0/carrier" 0 &&
		matches "$(diagnose 1)" '*adapter-failed*' && host_has_carrier 2
}

subnet_start 2 && hosts_up ibduo 1 2 && acquainted 1 2 || exit

ktap_plan 13
ktap_test "the datagram QP fails, and keeps its number" datagram_qp_breaks
ktap_test "a lost interrupt" during lose_interrupts 1 fault_lost_interrupt transfer 2 1 -u -n 1
ktap_test "its receive CQ fails, and the new address is announced" datagram_cq_breaks recv_cq
ktap_test "its send CQ fails" datagram_cq_breaks send_cq
ktap_test "a connection's QP fails" connection_breaks qp 0
ktap_test "a queue's send CQ fails" connection_breaks send_cq 0
ktap_test "a queue's receive CQ fails" connection_breaks recv_cq 1
ktap_test "1% of sends are refused" \
	during refuse_sends_ppm 10000 fault_send_refused on_both_transports
ktap_test "completions stop, and come back" dead_adapter_revives
ktap_test "the manager restarts: no loss, no carrier change" manager_restarts
ktap_test "each verb fails in turn" walk
ktap_test "a fatal event takes the carrier" fatal_event
ktap_test "nothing is left" subnet_stop
ktap_finish
