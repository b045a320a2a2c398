# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Stands in for the simulated subnet when $NETIF names a real interface. Hosts 1
# and 2 are children of $NETIF and of the peer's interface, in namespaces of
# their own, so the tests change no setting or address that is in use.

# Our programs, on the peer.
peer_tools=
hardware_hosts=()
GUEST_CPUS=$(sed -n 's/^# guest: --cpus \([0-9]*\).*/\1/p' "$0" | head -n1)

# on_peer COMMAND...
on_peer()
{
	if [[ $REMOTE_TYPE == netns ]]; then
		nsenter --net="/run/netns/$REMOTE_ARGS" "$@"
	else
		# shellcheck disable=SC2029 # Quoted here, to reach the peer as they are.
		ssh -- "$REMOTE_ARGS" "PATH=${peer_tools@Q}:\$PATH:/usr/sbin; ${*@Q}"
	fi
}

# on_machine HOST COMMAND...
on_machine()
{
	if (($1 == 1)); then
		command "${@:2}"
	else
		on_peer "${@:2}"
	fi
}

in_net()
{
	on_machine "$1" nsenter --net="/run/netns/h$1" "${@:2}"
}

read-counters()
{
	on_machine "${1##*/h}" read-counters "$@"
}

peer_interface()
{
	local lines

	lines=$(on_peer ip -oneline address show to "${REMOTE_V4:-$REMOTE_V6}") &&
		[[ $lines =~ ^[0-9]+:\ ([^ ]+) ]] ||
		fail "the peer has no interface with the address ${REMOTE_V4:-$REMOTE_V6}" || return
	echo "${BASH_REMATCH[1]}"
}

subnet_start()
{
	local xfer

	[[ ${REMOTE_TYPE-} =~ ^(ssh|netns)$ && ${REMOTE_ARGS-} && ${REMOTE_V4-}${REMOTE_V6-} ]] ||
		fail "set REMOTE_TYPE (ssh or netns), REMOTE_ARGS, and REMOTE_V4 or REMOTE_V6" || return
	trap subnet_stop EXIT
	[[ $REMOTE_TYPE == ssh ]] || return 0

	xfer=$(type -P xfer) && peer_tools=$(on_peer mktemp -d) &&
		tar -C "${xfer%/*}" -c xfer read-counters | on_peer tar -C "$peer_tools" -x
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
	[[ ! $peer_tools ]] || on_peer rm -r "$peer_tools" || status=1
	hardware_hosts=() peer_tools=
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
