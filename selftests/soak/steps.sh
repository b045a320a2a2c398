# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What can happen in a round. Most steps run in the background, so that they race
# with the next ones. A command may be refused, but it has to return.

COMMANDS=(
	"ip link set ib0 type ipoib mode datagram|connected"
	"ip link set ib0 type ipoib mode datagram|connected"
	"ip link set red type ipoib mode datagram|connected"
	"ip link set ib0|red mtu 1280|1500|2044|2044|9000|65520"
	"ethtool -G ib0|red rx 32|100|512 tx 32|64|256"
	"ethtool -L ib0|red combined 1|1|2|3"
	"ethtool --set-priv-flags ib0|red express on|on|off"
	"ethtool -K ib0 sg|tx|rx|tso|gro|rxhash|tx-udp-segmentation on|on|off"
	"ethtool -C ib0 rx-usecs 0|50|2000 rx-frames 0|16 adaptive-rx|adaptive-tx on|off"
	"ethtool --set-tunable ib0 tx-copybreak|rx-copybreak 0|100|256"
	"ip address add|delete 239.9.9.1/32|239.9.9.2/32 dev ib0 autojoin"
)

# The first value of each is its default.
PARAMETERS=(
	"rnr_timer_us 320|10|20000"
	"rnr_retry 7|0|3"
	"retry_count 7|0|2"
	"packet_lifetime_us 40000|2000"
	"connect_timeout_ms 2000|100"
	"stall_timeout_ms 2000|100"
	"max_connections 4096|2|6"
)

# The simulator's settings. Each lasts for a pulse.
FAULTS=(
	"dark on"
	"port1_down on"
	"rate_mbps 2|20"
	"rc_gap_us 2000|50000"
	"rc_no_buffers on"
	"rc_drop_next 1|10"
	"rc_drop_ppm 1000|50000"
	"hold_rx_irq on"
	"rx_irq_delay_us 500|20000"
	"ignore_cm_req on"
	"fail_verb 1|2|3|5|8"
	"refuse_sends_ppm 10000|200000"
	"lose_interrupts 1|3"
	"race_point 1|2|3|4"
	"attach_limit 1|4"
	"sa_silent on"
	"sa_delay_ms 100|1000"
	"sa_loss_ppm 100000|500000"
	"sa_rate 5|50"
)

PULSES=(0.02 0.1 0.3 1 2.5)
STEPS=(command{,,,,,,,,,} fault{,,,,,,,,,} bounce{,,} child{,,} parameter{,,} breakage{,,}
	lateness deferral{,} reregistration partition manager rarity)

racers=()

# race COMMAND...
race()
{
	"$@" &
	racers+=($!)
}

racers_have_ended()
{
	local pid

	for pid in "${racers[@]}"; do
		has_ended "$pid" || return
	done
}

await_racers()
{
	wait_until "$RECOVERY" racers_have_ended || fail "$(ps -eo pid,stat,wchan:30,args)" || return
	racers=()
}

# attempt COMMAND...: keeps the score in $OUTCOMES.
attempt()
{
	local error

	if error=$("$@" 2>&1); then
		echo accepted >>"$OUTCOMES"
	else
		echo refused >>"$OUTCOMES"
		log "  refused: $*: ${error//$'\n'/ }"
	fi
}

# pulse SECONDS COMMAND UNDO
# shellcheck disable=SC2086 # The commands are several words.
pulse()
{
	attempt $2
	pause "$1"
	attempt $3
}

# race_pulse COMMAND UNDO
race_pulse()
{
	local seconds

	roll seconds "${PULSES[@]}"
	log "$1, and after $seconds s: $2"
	race pulse "$seconds" "$@"
}

race_attempt()
{
	log "$*"
	race attempt "$@"
}

# Each step takes a host.

step_command()
{
	local command

	roll_line command "${COMMANDS[@]}"
	# shellcheck disable=SC2086 # Several words.
	race_attempt in_net "$1" $command
}

step_parameter()
{
	local setting

	roll_line setting "${PARAMETERS[@]}"
	race_attempt param_set "$1" "${setting% *}" "${setting#* }"
}

step_bounce()
{
	local interface

	roll interface ib0 ib0 red
	race_pulse "ip -netns h$1 link set $interface down" "ip -netns h$1 link set $interface up"
}

# The manager has no partition 0x8002.
step_child()
{
	local key name=child$step_number

	roll key 0xffff 0x8001 0x8002
	race_pulse "ip -netns h$1 link add link ib0 name $name up type ipoib pkey $key" \
		"ip -netns h$1 link delete $name"
}

step_fault()
{
	local fault

	roll_line fault "${FAULTS[@]}"
	race_pulse "sim_set $1 $fault" "sim_set $1 ${fault% *} 0"
}

step_deferral()
{
	local value

	roll value on on off
	race_attempt sim_set "$1" deferred "$value"
}

step_reregistration()
{
	race_attempt sim_set "$1" reregister 1
}

# to_nth_qp HOST TYPE NUMBER SETTING WORD...: the word QPN stands for that QP.
to_nth_qp()
{
	local qps value=${*:5}

	mapfile -t qps < <(sim_list "$1" qps state=RTS "type=$2")
	((${#qps[@]})) || fail "no such QP" || return
	sim_set "$1" "$4" "${value/QPN/$(sim_field qpn "${qps[$3 % ${#qps[@]}]}")}"
}

# strike_qp HOST TEMPLATE
strike_qp()
{
	local what

	roll_words what "RC|RC|UD 0|1|2|3|4|5 $2"
	# shellcheck disable=SC2086 # Several words.
	race_attempt to_nth_qp "$1" $what
}

step_breakage()
{
	strike_qp "$1" "break qp|qp|send_queue|send_cq|recv_cq QPN"
}

step_lateness()
{
	strike_qp "$1" "hold_send QPN 100|4000"
}

# set_partition [LINE]: after the default one.
set_partition()
{
	sed -i "2c\\${1:-#}" "$SUBNET_DIR/partitions.conf" && manager_sweep
}

restore_partition()
{
	set_partition "$SUBNET_PARTITIONS"
}

step_partition()
{
	race_pulse set_partition restore_partition
}

# OpenSM dies of SIGHUP until it has set itself up.
manager_answers()
{
	sa_members &>/dev/null
}

step_manager()
{
	local seconds

	roll seconds "${PULSES[@]}"
	log "the manager is gone for $seconds s"
	await_racers && manager_stop && pause "$seconds" && manager_start &&
		wait_until "$RECOVERY" manager_answers
}

reload()
{
	local host

	driver_unload ibduo && driver_load ibduo || return
	for host in "${HOSTS[@]}"; do
		furnish "$host" || return
	done
}

# replug HOST [SETTING VALUE]: the adapter may die first.
replug()
{
	(($# == 1)) || { sim_set "$@" && pause 0.5; } || return
	adapter_remove "$1" && plug "$1" && furnish "$1"
}

# These take the interfaces away, so nothing but the traffic races with them.
step_rarity()
{
	local command

	roll command reload reload reload "replug $1" "replug $1 break adapter" \
		"replug $1 lose_completions on" "replug $1 dead on"
	await_racers && log "$command" && $command
}

step_number=0

take_step()
{
	local step host seconds

	step_number=$((step_number + 1))
	roll step "${STEPS[@]}"
	roll host 1 "${HOSTS[@]}"
	roll seconds 0.001 0.05 0.2 0.5
	"step_$step" "$host" && pause "$seconds"
}
