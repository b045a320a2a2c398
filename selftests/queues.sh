#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Flows spread over the queues and stay in order, and full rings lose nothing.
#
# guest: --cpus 4
# hardware: yes
# routine: 6.12

source lib/ibduo.sh

QUEUES=$SUBNET_DIR/h1/class/net/ib0/queues
FOUR_UDP=(-f 4 -u -n 200 -s 1000 -w 16)

# busy_queues tx|rx: a counters' expression for how many took a flow's worth.
busy_queues()
{
	local queue

	for queue in 0 1 2 3; do
		printf '(%s_queue_%d_bytes >= 200000) + ' "$1" "$queue"
	done
	echo 0
}

# A new flow that shares its entry with one of the last four seconds takes that
# one's queue, and not the next in turn.
forget_flows()
{
	pause 4.2
}

# spreads CONDITION COMMAND...
spreads()
{
	forget_flows &&
		counting 1 "$(busy_queues tx) >= 3 && $1" counting 2 "$(busy_queues rx) >= 3" "${@:2}"
}

has_four_queues()
{
	matches "$(echo "$QUEUES"/*)" "$(echo "$QUEUES"/{rx,tx}-{0..3})"
}

# Only datagrams that are under way when the connection opens can be passed.
reorders_once_at_most()
{
	counting 1 'tx_datagram_packets && conn_opened == 1' \
		transfer 1 2 -u -o -n 600 -r 1000 -s 1000 -w 16 &&
		expect "$(sim_field reordered "$XFER_REPORT") < 16"
}

# all_queues_connect FROM TO: also keeps the connections from closing as idle.
all_queues_connect()
{
	wait_until "$SUBNET_PATIENCE" \
		counting "$1" "$(busy_queues tx) == 4 && $(mostly tx express)" \
		transfer "$1" "$2" -f 4 -n 200000 2>/dev/null || fail "not every queue connects"
}

# Besides the datagram QP's two, and those of the RDMA core.
queues_have_own_cqs()
{
	all_queues_connect 2 1 && all_queues_connect 1 2 &&
		expect "$(sim_objects 1 cq) - $IDLE_CQS == 2 * 4"
}

tcp_spreads_in_order()
{
	local queued

	all_queues_connect 2 1 && all_queues_connect 1 2 || return
	queued=$(ip_counter 2 TcpExtTCPOFOQueue) &&
		spreads "$(mostly tx express)" transfer 1 2 -f 4 -n 1000000 &&
		expect "$(ip_counter 2 TcpExtTCPOFOQueue) == $queued"
}

# With the link slow, a packet on another queue would pass those that wait.
flow_keeps_its_queue()
{
	local cpu status=0

	all_queues_connect 1 2 && stream_start 1 2 -u -n 0 -s 1000 || return
	for cpu in 0 1 2 3 0; do
		soon 1 'tx_packets > 20' &&
			taskset --all-tasks --pid --cpu-list "$cpu" "$STREAM" >/dev/null || status=1
	done
	stream_stop && return "$status"
}

bql_is_settled()
{
	local queue

	for queue in "$QUEUES"/tx-*; do
		file_is "$queue/byte_queue_limits/inflight" 0 || return
	done
}

bql_counts()
{
	wait_until "$SUBNET_PATIENCE" bql_is_settled &&
		matches " $(cat "$QUEUES"/tx-*/byte_queue_limits/limit)" '*[[:space:]][1-9]*'
}

# BQL would stop a queue long before its ring is full.
shrink_rings()
{
	local queue

	for queue in "$QUEUES"/tx-*; do
		echo max >"$queue/byte_queue_limits/limit_min" || return
	done
	in_net 1 ethtool -G ib0 tx 32
}

# fills TRANSPORT CONDITION [XFER OPTION]...: with four flows of UDP, then of TCP.
fills()
{
	at_rate 10 carries "$1" "$2" 1 2 -f 4 -u -s 400-1400 -b 4000000 "${@:3}" &&
		at_rate 10 carries "$1" 1 1 2 -f 4 -n 150000
}

window_fills()
{
	local before status=0

	before=$(counter 1 tx_window_full) && sim_set 2 hold_rx_irq on || return
	stream_start 1 2 -u -n 400 -s 1000 -w 400 -b 4000000
	eventually 1 "tx_window_full > $before" || status=1
	sim_set 2 hold_rx_irq off
	stream_wait && return "$status"
}

# The receiver gets no interrupt until its buffers have run out.
receiver_pushes_back()
{
	all_queues_connect 1 2 && counting 1 "$(mostly tx express)" window_fills
}

express_rings_fill()
{
	all_queues_connect 1 2 && fills express tx_ring_full -n 200 -w 100
}

datagrams_spread_in_order()
{
	set_express 1 off && set_express 2 off &&
		wait_until "$SUBNET_PATIENCE" adapter_has_no_connection 1 && forget_flows &&
		counting 1 "$(busy_queues tx) >= 3 && $(mostly tx datagram)" \
			transfer 1 2 "${FOUR_UDP[@]}"
}

work_is_batched()
{
	local sender='tx_doorbells * 8 < tx_packets && tx_completions * 4 < tx_packets'

	counting 2 'rx_posts * 8 < rx_packets && rx_copied * 8 < rx_packets' \
		carries datagram "$sender" 1 2 -u -n 320 -s 1400 -g 16
}

[[ ${NETIF-} ]] || queue_without_drops
subnet_start 2 && hosts_up ibduo 1 2 && acquainted 1 2 || exit
[[ ${NETIF-} ]] || IDLE_CQS=$(sim_objects 1 cq)

plan_for_both 15 3
ktap_test "a flow reorders only as it changes transport" reorders_once_at_most
ktap_test "four TCP flows take three queues or more at each end, in order" tcp_spreads_in_order
ktap_test "so do four UDP flows" spreads "$(mostly tx express)" transfer 1 2 "${FOUR_UDP[@]}"

rest_needs_simulator
ktap_test "four CPUs get four queues" has_four_queues
ktap_test "each queue has a connection, a TX CQ and an RX CQ" queues_have_own_cqs
ktap_test "a flow stays in order while its sender changes CPU" at_rate 10 flow_keeps_its_queue
ktap_test "BQL learns a limit, and gets every byte back" bql_counts
ktap_test "express: a full window loses nothing" receiver_pushes_back
ktap_test "rings shrink" shrink_rings
ktap_test "express: full rings lose nothing" express_rings_fill
ktap_test "datagram: four flows take three queues or more, in order" datagrams_spread_in_order
ktap_test "datagram: posts and completions are batched, pages are not copied" work_is_batched
ktap_test "datagram: a full ring loses nothing" \
	fills datagram 'tx_ring_full && tx_queue_stops' -n 160 -g 8 -w 48
ktap_test "BQL gets every byte back again" bql_counts
ktap_test "nothing is left" subnet_stop
ktap_finish
