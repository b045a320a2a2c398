# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Opens, breaks and inspects connections, for the tests of their timers.

source lib/ibduo.sh

DATAGRAM_MTU=2044
# Too large for a datagram.
LARGE=3000

declare -gA RISE_OF

# near VALUE WANTED PERCENT
near()
{
	expect "$1 * 100 >= $2 * (100 - $3) && $1 * 100 <= $2 * (100 + $3)"
}

pause_ms()
{
	local thousandths=$(($1 % 1000 + 1000))

	pause "$(($1 / 1000)).${thousandths:1}"
}

# timed COMMAND...: leaves the time that it took in $ELAPSED_MS.
# shellcheck disable=SC2034 # The result is the caller's.
timed()
{
	local start=${EPOCHREALTIME/./} status=0

	"$@" || status=$?
	ELAPSED_MS=$(((${EPOCHREALTIME/./} - start) / 1000))
	return $status
}

# sim_counting ADAPTER COUNTER CONDITION COMMAND...: the condition, such as
# "> 0", holds of the counter's rise, which is left in ${RISE_OF[COUNTER]}.
sim_counting()
{
	local sim_before

	sim_before=$(sim_counter "$1" "$2") && "${@:4}" || return
	RISE_OF[$2]=$(($(sim_counter "$1" "$2") - sim_before))
	expect "${RISE_OF[$2]} $3" || fail "that is $2 of adapter $1"
}

# with_fault ADAPTER FAULT COMMAND...: the fault fires during the command.
with_fault()
{
	local setting value fired status=0

	case $2 in
	dark) setting=dark value=on fired=fault_dark ;;
	slow) setting=rc_gap_us value=20000 fired=fault_rc_gap ;;
	starved) setting=rc_no_buffers value=on fired=fault_rc_no_buffers ;;
	deaf) setting=ignore_cm_req value=on fired=fault_cm_req ;;
	late) setting=rx_irq_delay_us value=20000 fired=fault_rx_irq ;;
	lossy) setting=rc_drop_ppm value=20000 fired=fault_rc_drop ;;
	esac
	sim_set "$1" "$setting" "$value" || return
	sim_counting "$1" "$fired" '> 0' "${@:3}" || status=1
	sim_set "$1" "$setting" 0 && return $status
}

# with_param ADAPTER NAME VALUE COMMAND...
with_param()
{
	local previous status=0

	previous=$(param_get "$1" "$2") && param_set "$1" "$2" "$3" || return
	"${@:4}" || fail "that was with $2 $3 on adapter $1" || status=1
	param_set "$1" "$2" "$previous" && return $status
}

# hang_up HOST: closes its connections, and forgets back-offs and path MTUs.
hang_up()
{
	in_net "$1" ip -batch - <<-EOF &&
		link set ib0 down
		link set ib0 up
		address replace $NET6$1/64 dev ib0 nodad
		route flush cache
	EOF
		wait_until "$SUBNET_PATIENCE" host_has_carrier "$1"
}

# connects FROM TO: only a connection can carry this ping.
connects()
{
	pings "$1" "$NET4$2" -M 'do' -s $LARGE
}

# send_one FROM TO: a datagram that nobody waits for.
send_one()
{
	in_net "$1" bash -c "echo >/dev/udp/$NET4$2/9"
}

# path_mtu HOST ADDRESS: prints what the stack has learnt, or "whole".
path_mtu()
{
	local route

	route=$(in_net "$1" ip route get "$2") || return
	[[ $route =~ \ mtu\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}" || echo whole
}

# learns_mtu FROM ADDRESS: a large packet is refused with the datagram's MTU.
learns_mtu()
{
	matches "$(in_net "$1" ping -c1 -W10 -M 'do' -s $LARGE "$2" 2>&1)" \
		"*mtu*=*$DATAGRAM_MTU*" && matches "$(path_mtu "$1" "$2")" $DATAGRAM_MTU
}

# connection_values ADAPTER KEY: prints it for each connection that has one.
connection_values()
{
	local json found=()

	# jq takes longer to start than most of these tests take to run.
	json=$(diagnose "$1") || return
	json=${json#*\"connections\":}
	while [[ $json =~ \"$2\":\"?([^\",\}]*)(.*) ]]; do
		found+=("${BASH_REMATCH[1]}")
		json=${BASH_REMATCH[2]}
	done
	echo "${found[*]}"
}
