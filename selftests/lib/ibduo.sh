# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the driver's tests share: hosts, counters, devlink and verified traffic.

source lib/ktap.sh
source lib/subnet.sh

# The interface whose counters are read.
: "${INTERFACE:=ib0}"

# expect EXPRESSION: arithmetic, with the values already in it.
expect()
{
	(($*)) || fail "expected $*"
}

# matches TEXT PATTERN
matches()
{
	# shellcheck disable=SC2053 # The second argument is meant as a pattern.
	[[ $1 == $2 ]] || fail "expected '$2', found '$1'"
}

# fails_with TEXT COMMAND...: it fails, and its message has the text.
fails_with()
{
	local output

	! output=$("${@:2}" 2>&1) || fail "'${*:2}' succeeded" || return
	matches "$output" "*$1*"
}

# Hosts

# hosts_up DRIVER[:MODE] HOST...: loads the driver too.
hosts_up()
{
	local driver=${1%:*} mode='' host

	[[ $1 != *:* ]] || mode=${1#*:}
	[[ -d /sys/module/${subnet_modules[$driver]} ]] || driver_load "$driver" || return
	for host in "${@:2}"; do
		host_attach "$host" "$driver" "$mode" || return
	done
	for host in "${@:2}"; do
		wait_until "$SUBNET_PATIENCE" host_has_carrier "$host" || return
	done
}

# Before any interface is up. The default discipline drops what waits too long.
queue_without_drops()
{
	echo pfifo_fast >/proc/sys/net/core/default_qdisc
}

# child HOST NAME PKEY ADDRESS
child()
{
	ip -netns "h$1" -batch - <<-EOF && wait_until "$SUBNET_PATIENCE" host_has_carrier "$1" "$2"
		link add link ib0 name $2 type ipoib pkey $3
		address add $4/24 dev $2
		link set $2 up
	EOF
}

# partitions LINE...: after the default one.
partitions()
{
	printf '%s\n' "Default=0x7fff, ipoib, mtu=4: ALL=full;" "$@" >"$SUBNET_DIR/partitions.conf" &&
		manager_sweep
}

# in_net HOST COMMAND...: cheaper than on_host, but /sys is not the host's.
in_net()
{
	nsenter --net="/run/netns/h$1" "${@:2}"
}

# set_express HOST on|off
set_express()
{
	in_net "$1" ethtool --set-priv-flags "$INTERFACE" express "$2"
}

# pings HOST ADDRESS [PING OPTION]...: an answer comes, sooner or later.
pings()
{
	in_net "$1" ping -q -c1 -i0.1 -w"$SUBNET_PATIENCE" "${@:3}" "$2" >/dev/null ||
		fail "host $1 gets no answer from $2"
}

# Counters

# counters_read HOST ARRAY: "ethtool -S", and the sum of all drops as "drops".
counters_read()
{
	local text

	text=$(read-counters "/run/netns/h$1" "$INTERFACE") && eval "$2=($text)"
}

# counter HOST NAME
counter()
{
	local -A values

	counters_read "$1" values && echo "${values[$2]?no such counter}"
}

# counters_judge HOST CONDITION BEFORE: the condition holds of the changes.
counters_judge()
{
	local -n counters_before=$3
	local -A values
	local rest=$2 filled='' name moved=''

	counters_read "$1" values || return
	while [[ $rest =~ [a-z][a-z0-9_]* ]]; do
		name=${BASH_REMATCH[0]}
		[[ ${values[$name]-} ]] || fail "there is no counter $name" || return
		filled+=${rest%%"$name"*}$((values[$name] - ${counters_before[$name]-0}))
		rest=${rest#*"$name"}
	done
	filled+=$rest
	((filled)) && return

	for name in "${!values[@]}"; do
		[[ ${values[$name]} == "${counters_before[$name]-0}" ]] ||
			moved+=" $name=$((values[$name] - ${counters_before[$name]-0}))"
	done
	fail "host $1: expected $2, found $filled;$moved"
}

# counters_are HOST CONDITION: arithmetic on the counters' names.
counters_are()
{
	# shellcheck disable=SC2034 # Passed by name.
	local -A nothing=()

	counters_judge "$1" "$2" nothing
}

# counting HOST CONDITION COMMAND...: the command succeeds, and the condition
# holds of what it added to each counter. Nest it to watch several hosts.
counting()
{
	# shellcheck disable=SC2034 # Passed by name.
	local -A before

	counters_read "$1" before && "${@:3}" && counters_judge "$1" "$2" before
}

# counters_await HOST CONDITION BEFORE
counters_await()
{
	wait_until "$SUBNET_PATIENCE" counters_judge "$@" 2>/dev/null || counters_judge "$@"
}

# eventually HOST CONDITION: counters_are, sooner or later.
eventually()
{
	# shellcheck disable=SC2034 # Passed by name.
	local -A nothing=()

	counters_await "$1" "$2" nothing
}

# soon HOST CONDITION: the same, of what the counters gain from now on.
soon()
{
	# shellcheck disable=SC2034 # Passed by name.
	local -A before

	counters_read "$1" before && counters_await "$1" "$2" before
}

# no_drops HOST...: since the interface was made.
no_drops()
{
	local host

	for host; do
		counters_are "$host" '!drops' || return
	done
}

# checksums_held HOST...: TCP would hide corruption by sending again.
checksums_held()
{
	local host errors

	for host; do
		errors=$(in_net "$host" nstat -asz '*In'{CsumErrors,HdrErrors,TruncatedPkts}) ||
			return
		[[ ! $errors =~ \ [1-9] ]] || fail "host $host: $errors" || return
	done
}

# devlink

# devlink_handle ADAPTER: that of its first port.
devlink_handle()
{
	local paths=(/sys/class/infiniband/"hcasim$1"/ibduo.port.*)

	[[ -e ${paths[0]} ]] || fail "adapter $1 has no devlink instance" || return
	echo "auxiliary/${paths[0]##*/}"
}

# param_set ADAPTER NAME VALUE
param_set()
{
	devlink dev param set "$(devlink_handle "$1")" name "$2" value "$3" cmode runtime
}

# param_get ADAPTER NAME
param_get()
{
	local text

	text=$(devlink dev param show "$(devlink_handle "$1")" name "$2") && echo "${text##* }"
}

# diagnose ADAPTER [JQ FILTER]
diagnose()
{
	local json

	json=$(devlink -j health diagnose "$(devlink_handle "$1")" reporter fabric) || return
	if (($# > 1)); then
		jq -r "$2" <<<"$json"
	else
		echo "$json"
	fi
}

# Traffic

# transfer FROM TO [-6] [XFER OPTION]...: arrives intact. The report is left in
# $XFER_REPORT, for sim_field.
transfer()
{
	local from=$1 to=$2 network=$NET4

	shift 2
	[[ ${1-} != -6 ]] || { network=$NET6 && shift; }
	verified "$@" "h$from" "h$to=$network$to"
}

# verified XFER ARGUMENT...: like transfer, for any destinations.
verified()
{
	XFER_REPORT=$(xfer "$@") || fail "xfer $*: $XFER_REPORT"
}

# is_heard FROM TO=ADDRESS...: each gets each datagram once.
is_heard()
{
	# OpenSM answers a join before it programs the switch.
	each_second "$SUBNET_PATIENCE" verified -u -n1 -T300 "$@" 2>/dev/null
	verified -u -n 50 "$@"
}

# stream_start FROM TO [XFER OPTION]...: a transfer in the background, as $STREAM.
stream_start()
{
	xfer "${@:3}" "h$1" "h$2=$NET4$2" >/run/stream &
	STREAM=$!
}

stream_wait()
{
	wait "$STREAM" || fail "xfer: $(</run/stream)"
}

stream_stop()
{
	kill "$STREAM" && stream_wait
}

# goes_express FROM TO: sends until a connection carries some of it.
goes_express()
{
	wait_until "$SUBNET_PATIENCE" counting "$1" 'tx_express_packets' \
		transfer "$1" "$2" -n 300000 2>/dev/null ||
		fail "host $1 sends nothing by express to host $2"
}

# acquainted FROM TO: neighbours and paths are resolved, so nothing has to wait.
acquainted()
{
	pings "$1" "$NET4$2" && pings "$1" "$NET6$2"
}

# carries TRANSPORT CONDITION FROM TO [-6] [XFER OPTION]...: both ends count the
# transfer on that transport and drop nothing, and the sender meets the condition.
carries()
{
	counting "$3" "$(mostly tx "$1") && $2" counting "$4" "$(mostly rx "$1")" transfer "${@:3}"
}

# mostly tx|rx TRANSPORT: a condition. Neighbour discovery may go on meanwhile.
mostly()
{
	echo "$1_$2_bytes > 50000 && $1_bytes - $1_$2_bytes < 4000 && !drops"
}

# ip_counter HOST NAME: one of nstat's.
ip_counter()
{
	local text

	text=$(in_net "$1" nstat -asz "$2") && [[ $text =~ $2\ +([0-9]+) ]] &&
		echo "${BASH_REMATCH[1]}"
}

# ip_counter_is HOST NAME VALUE
ip_counter_is()
{
	[[ $(ip_counter "$1" "$2") == "$3" ]]
}

# Tests with the header "# hardware: yes"

# plan_for_both ALL FIRST: only the first cases run on hardware.
plan_for_both()
{
	ktap_plan "$1"
}

# Stands after those first cases.
rest_needs_simulator()
{
	:
}

[[ ! ${NETIF-} ]] || source lib/hardware.sh
