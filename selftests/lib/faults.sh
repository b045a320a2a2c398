# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What every fault scenario must meet. In the guest's environment, DRIVER=stock
# measures ib_ipoib instead, and CASE=PATTERN picks cases by their description.

source lib/connections.sh

: "${DRIVER:=ibduo}"

# The kernel's own rate limit lets this many lines through in this time.
LOG_BURST=10
LOG_INTERVAL_MS=5000

# Long enough for flows to start and, for TCP, to fill its window.
LEAD_MS=$((200 * TIME_SCALE))
# Packets a second, in a flow that is there to measure a pause.
PROBE_RATE=$((100 / TIME_SCALE))

# if_ibduo COMMAND...: for checks of what only ibduo has, such as its counters.
if_ibduo()
{
	[[ $DRIVER != ibduo ]] || "$@"
}

# ibduo_counting HOST CONDITION COMMAND...: with stock, just the command.
ibduo_counting()
{
	if [[ $DRIVER == ibduo ]]; then
		counting "$@"
	else
		"${@:3}"
	fi
}

# in_time WHAT MILLISECONDS LIMIT: prints the figure, and checks it.
in_time()
{
	echo "$1: $2 ms"
	expect "$2 <= $3 * $TIME_SCALE"
}

# within LIMIT WHAT COMMAND...: the command succeeds in so many milliseconds.
within()
{
	timed "${@:3}" && in_time "$2" "$ELAPSED_MS" "$1"
}

# log_is_within_limit MILLISECONDS: since the last call, the kernel has logged no
# more than a rate limit allows. Lines that match $LOG_OTHERS are not the driver's.
log_is_within_limit()
{
	local lines line count=0

	lines=$(dmesg --read-clear --level=emerg,alert,crit,err,warn,notice) || return
	while read -r line; do
		[[ ! $line || $line =~ ${LOG_OTHERS:-^$} ]] || count=$((count + 1))
	done <<<"$lines"
	((count <= LOG_BURST * ($1 / LOG_INTERVAL_MS + 1))) ||
		fail "$count lines logged in $1 ms, the last: ${lines##*$'\n'}"
}

# logs_little COMMAND...
logs_little()
{
	local log_status=0

	dmesg --clear
	timed "$@" || log_status=1
	log_is_within_limit "$ELAPSED_MS" && return $log_status
}

# fault_case DESCRIPTION COMMAND...: a ktap_test that also watches the log.
fault_case()
{
	# shellcheck disable=SC2053 # CASE is meant as a pattern.
	[[ $1 != ${CASE:-*} ]] || ktap_test "$1" logs_little "${@:2}"
}

# during ADAPTER SETTING VALUE COUNTER COMMAND...: the fault fires meanwhile.
during()
{
	local during_status=0

	sim_counting "$1" "$4" '> 0' after_setting "${@:1:3}" "${@:5}" || during_status=1
	sim_set "$1" "$2" 0 && return $during_status
}

# after_setting ADAPTER SETTING VALUE COMMAND...
after_setting()
{
	sim_set "${@:1:3}" && "${@:4}"
}

# rounds FULL ROUTINE: prints how often to repeat. FULL=1 asks for the first.
rounds()
{
	if [[ ${FULL-} ]]; then
		echo "$1"
	elif kernel_is_slow; then
		echo $((($2 + 3) / 4))
	else
		echo "$2"
	fi
}

# hosts_up_silent DRIVER[:MODE] HOST...: they look for no router, so that a fault
# meets only the test's packets.
hosts_up_silent()
{
	local host

	for host in "${@:2}"; do
		host_create "$host" && in_net "$host" sh -ec 'cd /proc/sys/net/ipv6/conf/default
			echo 0 >router_solicitations; echo 1 >mldv2_unsolicited_report_interval' || return
	done
	hosts_up "$@"
}

# qpn_of ADAPTER KEY=VALUE...: prints that of the last working QP that matches.
qpn_of()
{
	sim_field qpn "$(sim_list "$1" qps state=RTS "${@:2}")"
}

# breaks ADAPTER PART KEY=VALUE...
breaks()
{
	sim_set "$1" break "$2 $(qpn_of "$1" "${@:3}")"
}

# flows_read FILE COUNT MILLISECONDS: from xfer's first reports on a run of that
# length, the longest $PAUSE_MS and the sum $LOST.
flows_read()
{
	local reports report gap

	PAUSE_MS=0 LOST=0
	mapfile -t -n "$2" reports <"$1" && expect "${#reports[@]} == $2" || return
	for report in "${reports[@]}"; do
		[[ $report =~ \ lost=([0-9]+).*\ last_ms=([0-9]+)\ pause_ms=([0-9]+) ]] ||
			fail "xfer: $report" || return
		LOST=$((LOST + BASH_REMATCH[1]))
		# A flow that never resumes has no gap between two arrivals.
		for gap in $(($3 - BASH_REMATCH[2])) "${BASH_REMATCH[3]}"; do
			((PAUSE_MS >= gap)) || PAUSE_MS=$gap
		done
	done
}

# probing MILLISECONDS COMMAND...: hosts 1 and 2 send to each other for that long
# from the start of the command. Sets $PAUSE_MS and $LOST.
probing()
{
	local total=$(($1 + LEAD_MS)) there back status=0

	xfer -ulo -t $total -s 1400 -r $PROBE_RATE h1 "h2=${NET4}2" >/tmp/there &
	there=$!
	xfer -ulo -t $total -s 1400 -r $PROBE_RATE h2 "h1=${NET4}1" >/tmp/back &
	back=$!
	pause_ms $LEAD_MS
	"${@:2}" || status=1
	wait $there || fail "xfer: $(</tmp/there)" || status=1
	wait $back || fail "xfer: $(</tmp/back)" || status=1
	echo "$(</tmp/back)" >>/tmp/there
	flows_read /tmp/there 2 $total && return $status
}

# back_within LIMIT COMMAND...: it interrupts hosts 1 and 2 for no longer.
back_within()
{
	probing $(($1 * TIME_SCALE * 3 / 2)) "${@:2}" && in_time "longest pause" "$PAUSE_MS" "$1"
}

# both_ways HOST HOST: data arrives intact.
both_ways()
{
	transfer "$1" "$2" -n 200000 && transfer "$2" "$1" -n 200000 && checksums_held "$1" "$2"
}

# use_transport datagram|connected|express HOST...: stock has the first two.
use_transport()
{
	local mode=connected express=off host

	[[ $1 != datagram ]] || mode=datagram
	[[ $1 != express ]] || express=on
	for host in "${@:2}"; do
		if_ibduo set_express "$host" $express && host_set_mode "$host" $mode &&
			hang_up "$host" || return
	done
}
