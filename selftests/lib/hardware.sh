# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Stands in for the simulated subnet when $NETIF names a real interface. Hosts 1
# and 2 are children of $NETIF and of the peer's interface, in namespaces of
# their own, so the tests change no setting or address that is in use.

source lib/peer.sh

hardware_hosts=()
GUEST_CPUS=$(sed -n 's/^# guest: --cpus \([0-9]*\).*/\1/p' "$0" | head -n1)

in_net()
{
	on_machine "$1" nsenter --net="/run/netns/h$1" "${@:2}"
}

read-counters()
{
	on_machine "${1##*/h}" read-counters "$@"
}

subnet_start()
{
	trap subnet_stop EXIT
	peer_prepare xfer read-counters
}

has_carrier()
{
	[[ $(in_net "$1" ip link show ib0) == *'state UP'* ]]
}

# hardware_host HOST PARENT: with as many queues as the test's guest has CPUs.
hardware_host()
{
	[[ $(on_machine "$1" ethtool -i "$2") != *ib_ipoib* ]] ||
		fail "$2 of host $1 is not an ibduo interface" || return
	on_machine "$1" ip netns add "h$1" || return
	hardware_hosts+=("$1")
	on_machine "$1" ip link add link "$2" name selftest netns "h$1" \
		numtxqueues "$GUEST_CPUS" numrxqueues "$GUEST_CPUS" type ipoib &&
		in_net "$1" ip link set selftest name ib0 &&
		in_net "$1" sysctl -q net.ipv6.conf.ib0.accept_dad=0 &&
		in_net "$1" ethtool -L ib0 combined "$GUEST_CPUS" &&
		host_address "$1" | in_net "$1" ip -batch - &&
		wait_until "$SUBNET_PATIENCE" has_carrier "$1"
}

# Any further host is for the cases that need the simulator.
adapter_add()
{
	:
}

hosts_up()
{
	local theirs

	[[ $1 == ibduo ]] || return 0
	theirs=$(peer_interface) && hardware_host 1 "$NETIF" && hardware_host 2 "$theirs"
}

# A child would outlive its namespace.
subnet_stop()
{
	local host status=0

	for host in "${hardware_hosts[@]}"; do
		in_net "$host" ip link delete ib0 || status=1
		on_machine "$host" ip netns delete "h$host" || status=1
	done
	peer_release || status=1
	hardware_hosts=()
	return $status
}

plan_for_both()
{
	ktap_plan $(($2 + 1))
}

rest_needs_simulator()
{
	ktap_test "nothing is left" subnet_stop
	ktap_finish
}

# Over ssh, each end is a process. The sender's report tells the receiver what to expect.
split_xfer()
{
	local from=${*: -2:1} to=${*: -1} port=$((20000 + RANDOM % 10000))
	local pipes reports results sender receiver status=0

	pipes=$(mktemp -d) && mkfifo "$pipes"/{reports,results} || return
	on_machine "${to:1:1}" xfer -R -p $port "$@" <"$pipes/reports" >"$pipes/results" &
	receiver=$!
	exec {reports}>"$pipes/reports" {results}<"$pipes/results"
	rm -r "$pipes"

	read -ru "$results" _
	if [[ $from == h1 ]]; then
		"$(type -P xfer)" -O -p $port "$@" >&"$reports" &
	else
		on_peer xfer -O -p $port "$@" >&"$reports" &
	fi
	sender=$!
	trap 'kill "$sender"' TERM
	# The first wait ends early if we are told to stop.
	wait "$sender" || wait "$sender" || status=1
	trap - TERM

	exec {reports}>&-
	cat <&"$results"
	exec {results}<&-
	wait "$receiver" && return $status
}

if [[ ${REMOTE_TYPE-} == ssh ]]; then
	xfer()
	{
		split_xfer "$@"
	}
fi
