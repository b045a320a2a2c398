# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What every fault scenario must meet. In the guest's environment, DRIVER=stock
# measures ib_ipoib instead, and CASE=PATTERN picks cases by their description.

source lib/connections.sh

: "${DRIVER:=ibduo}"
: "${TIME_SCALE:=1}"

# The kernel's own rate limit lets this many lines through in this time.
LOG_BURST=10
LOG_INTERVAL_MS=5000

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

# logs_little COMMAND...: the kernel's log grows no faster than a rate limit allows.
logs_little()
{
	local log_lines log_status=0

	dmesg --clear
	timed "$@" || log_status=1
	mapfile -t log_lines < <(dmesg --level=emerg,alert,crit,err,warn,notice)
	((${#log_lines[@]} <= LOG_BURST * (ELAPSED_MS / LOG_INTERVAL_MS + 1))) ||
		fail "${#log_lines[@]} lines logged in $ELAPSED_MS ms, the last: ${log_lines[-1]}" ||
		return
	return $log_status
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

	sim_set "$1" "$2" "$3" && sim_counting "$1" "$4" '> 0' "${@:5}" || during_status=1
	sim_set "$1" "$2" 0 && return $during_status
}
