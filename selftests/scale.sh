#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Many hosts under one manager, and many peers of one host. Every peer is
# reached, and what it took is given back. bench/scale has the figures.
#
# guest: --icount --memory 4 --timeout 1800
# kernels: 6.1 6.12
# suite: scale
# routine: 6.12

source lib/fabric.sh

HOSTS=64
CROWDS=(1000 10000)
! kernel_is_slow || HOSTS=8 CROWDS=(100 1000)
mapfile -t hosts < <(seq $HOSTS)

subnet_objects()
{
	file_value "$SIM/ledger" "$1"
}

# subnet_has KIND CONDITION
subnet_has()
{
	expect "$(subnet_objects "$1") $2" || fail "that is the ledger's $1"
}

# gives_back COMMAND...: what it adds to the ledger goes with its peers.
gives_back()
{
	local before

	before=$(<"$SIM/ledger")
	"$@" && forget_all_neighbours && outlast_peers && pause 35 &&
		matches "$(<"$SIM/ledger")" "$before"
}

forget_all_neighbours()
{
	local host

	for host in "${!subnet_host_drivers[@]}"; do
		forget_neighbours "$host" || return
	done
}

crowd_is_served()
{
	local handles

	handles=$(subnet_objects ah) &&
		sim_counting 1 phantom_queries "== $1" phantoms_known "$1" &&
		subnet_has ah ">= $handles + $1" &&
		sim_counting 1 phantom_packets "== $1" phantoms_get "$1" "$1" >/dev/null &&
		if_ibduo no_drops 1
}

# The groups that a host sends to as it comes up age out too.
quiet_hosts_up()
{
	hosts_up_silent "$DRIVER" "$@" && outlast_peers
}

others_come_up()
{
	local host

	for host in "${hosts[@]:1}"; do
		adapter_plug "$host" || return
	done
	quiet_hosts_up "${hosts[@]:1}"
}

all_pairs_talk()
{
	local host

	for host in "${hosts[@]}"; do
		sends_to_each "$host" "${hosts[@]}" || return
	done
	if_ibduo no_drops "${hosts[@]}"
}

# In connected mode the first packet opens a connection, with a QP at each end.
all_pairs_connect()
{
	local host

	for host in "${hosts[@]}"; do
		host_set_mode "$host" connected || return
	done
	for host in "${hosts[@]}"; do
		sends_to_each "$host" "${hosts[@]}" || return
	done
	all_pairs_talk || return
	for host in "${hosts[@]}"; do
		if_ibduo counters_are "$host" "conn_opened >= $HOSTS - 1 &&
			conn_accepted >= $HOSTS - 1 && tx_express_packets >= 2 * ($HOSTS - 1)" || return
	done
	echo "$(subnet_objects qp) QPs on the subnet"
}

subnet_start 1 && quiet_hosts_up 1 && meet_phantoms || exit

ktap_plan 6
for crowd in "${CROWDS[@]}"; do
	fault_case "$crowd peers are answered, and age out" gives_back crowd_is_served "$crowd"
done
ktap_test "$HOSTS hosts come up" others_come_up
fault_case "all pairs talk by datagram, and age out" gives_back all_pairs_talk
fault_case "all pairs connect, and age out" gives_back all_pairs_connect
ktap_test "nothing is left" subnet_stop
ktap_finish
