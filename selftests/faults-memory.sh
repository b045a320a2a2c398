#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Allocations fail: all large ones, all atomic ones, and each of the driver's in
# turn. Only the kernels that we build can do that. DMA debugging is off, since it
# complains and stops when its own allocations fail.
#
# suite: faults
# guest: --icount --append kcsan.early_enable=0 --append dma_debug=off
# kernels: debug
# routine: debug

source lib/walk.sh

SLAB=/sys/kernel/debug/failslab
PAGES=/sys/kernel/debug/fail_page_alloc
PLENTY=1000000000
ANYWHERE=(0 0xffffffffffffffff)
# Before the driver is loaded, all that is known is that it will be in here.
MODULES=(0xffffffffa0000000 0xffffffffff000000)
# From the allocator's check up to a caller in the driver, through a verb or two.
NEAR=8

# inject DIRECTORY NAME=VALUE...
inject()
{
	local setting

	for setting in "${@:2}"; do
		echo "${setting#*=}" >"$1/${setting%=*}" || return
	done
}

# aim DEPTH START END: only allocations with such an address on the stack fail.
aim()
{
	local injector

	for injector in $SLAB $PAGES; do
		inject "$injector" probability=0 verbose=0 "stacktrace-depth=$1" \
			"require-start=$2" "require-end=$3" || return
	done
}

find_driver()
{
	local symbols

	mapfile -t symbols < <(grep -i " t .*\[${subnet_modules[$DRIVER]}\]" /proc/kallsyms | sort)
	IN_DRIVER=("0x${symbols[0]%% *}" "0x${symbols[-1]%% *}")
}

# failing DIRECTORY COMMAND...: every allocation that it is set up for fails.
failing()
{
	local status=0 failed

	inject "$1" interval=1 times="$PLENTY" probability=100 && "${@:2}" || status=1
	inject "$1" probability=0 || return
	failed=$((PLENTY - $(<"$1/times")))
	echo "${1##*/}: $failed failed"
	expect "$failed > 0" && return "$status"
}

# Large allocations

every_transport_works()
{
	local transport

	for transport in datagram connected express; do
		use_transport "$transport" 1 2 && pings 1 "${NET4}2" && both_ways 1 2 || return
		[[ $transport == datagram ]] || pings 1 "${NET4}2" -M 'do' -s 65000 || return
	done
}

# KASAN's red zones make even a slab of 4 KiB objects larger than a page.
spare_slabs()
{
	local symbols

	mapfile -t symbols < <(grep -m1 -A1 ' ___slab_alloc$' /proc/kallsyms)
	inject "$PAGES" "reject-start=0x${symbols[0]%% *}" "reject-end=0x${symbols[1]%% *}"
}

# Only the driver's: without them, this kernel could start no program.
without_large()
{
	! kernel_is_slow || spare_slabs || return
	aim 32 "${IN_DRIVER[@]}" && inject "$PAGES" min-order=1 ignore-gfp-wait=N &&
		failing "$PAGES" every_transport_works && inject "$PAGES" reject-start=0 reject-end=0
}

# Atomic allocations

without_atomic()
{
	aim 32 "${ANYWHERE[@]}" && inject "$SLAB" ignore-gfp-wait=Y &&
		inject "$PAGES" min-order=0 ignore-gfp-wait=Y && failing "$SLAB" failing "$PAGES" "$@"
}

# then_wait SECONDS COMMAND...
then_wait()
{
	"${@:2}" && pause "$1"
}

posted()
{
	sim_field recvs_posted "$(sim_list 1 qps type=UD)"
}

is_stocked()
{
	(($(posted) * 10 >= $1 * 9))
}

# after_shortage SECONDS COMMAND...: traffic is back 2 s after the memory.
after_shortage()
{
	local stock

	stock=$(posted) && probing $(($1 * 1000 + 3000 * TIME_SCALE)) without_atomic then_wait "$@" &&
		in_time "pause beyond the shortage" $((PAUSE_MS - $1 * 1000)) 2000 &&
		wait_until "$SUBNET_PATIENCE" is_stocked "$stock" && both_ways 1 2
}

# rides_out TRANSPORT
rides_out()
{
	use_transport "$1" 1 2 && both_ways 1 2 &&
		ibduo_counting 1 'rx_drop_no_memory + rx_refill_failures' after_shortage 5 true
}

# breaks_in_shortage PART same|new
breaks_in_shortage()
{
	local address=$SUBNET_DIR/h1/class/net/ib0/address before outcome=new

	before=$(<"$address")
	use_transport datagram 1 2 && both_ways 1 2 &&
		ibduo_counting 1 datagram_restarts after_shortage 5 breaks 1 "$1" type=UD || return
	[[ $(<"$address") != "$before" ]] || outcome=same
	matches "$outcome" "$2"
}

# Each in turn. fail-nth would miss the driver's worker and NAPI, so this uses
# "interval", which is held against a count of calls that only ever grows.

declare -A CALLS=([$SLAB]=0 [$PAGES]=0)

allocation_arm()
{
	CALLS[$INJECTOR]=$((${CALLS[$INJECTOR]} + $1))
	inject "$INJECTOR" "interval=${CALLS[$INJECTOR]}" times=1 probability=100
}

allocation_fired()
{
	file_is "$INJECTOR/times" 0
}

# The count cannot be read, and is known again only once the fault has fired.
allocation_disarm()
{
	until allocation_fired; do
		"$1_after" && "$1_before" && "$1" || return
	done
}

# walks INJECTOR STEP STRIDE START END
walks()
{
	INJECTOR=$1 WALK_STRIDE=1
	! kernel_is_slow || [[ ${FULL-} ]] || WALK_STRIDE=$3
	aim "$NEAR" "${@:4}" && inject "$1" ignore-gfp-wait=N && inject "$PAGES" min-order=0 &&
		walk allocation "$2"
}

# Makes each count known and at least 2, since an interval of 1 is not counted.
start_counts()
{
	aim 32 "${ANYWHERE[@]}" && inject $PAGES min-order=0 ignore-gfp-highmem=N || return
	for INJECTOR in $SLAB $PAGES; do
		inject "$INJECTOR" ignore-gfp-wait=N task-filter=Y && allocation_arm 2 || return
		until allocation_fired; do
			(echo 1 >/proc/self/make-it-fail && exec true) 2>/dev/null
		done
		inject "$INJECTOR" task-filter=N || return
	done
}

TRANSPORTS=(datagram connected express)
declare -A ADDRESS_AFTER=([send_queue]=same [qp]=same [recv_cq]=new [send_cq]=new)
if kernel_is_slow && [[ ! ${FULL-} ]]; then
	TRANSPORTS=(express)
	ADDRESS_AFTER=([send_queue]=same [recv_cq]=new)
fi

# If ib_cm loaded during the walk, it could be left without an adapter for good.
modprobe ib_cm && start_counts && walk_start || exit

ktap_plan $((9 + ${#TRANSPORTS[@]} + ${#ADDRESS_AFTER[@]}))
fault_case "each allocation: load" walks $SLAB load 32 "${MODULES[@]}"
hosts_up_silent "$DRIVER:connected" 1 2 && find_driver || exit
for step in add_child open connect reconfigure; do
	fault_case "each allocation: ${step/_/ a }" walks $SLAB $step 8 "${IN_DRIVER[@]}"
done
for step in add_child connect; do
	fault_case "each page: ${step/_/ a }" walks $PAGES $step 16 "${IN_DRIVER[@]}"
done
fault_case "nothing above order 0" without_large
for transport in "${TRANSPORTS[@]}"; do
	fault_case "$transport: nothing atomic for 5 s" rides_out "$transport"
done
for part in "${!ADDRESS_AFTER[@]}"; do
	fault_case "a $part error meanwhile" breaks_in_shortage "$part" "${ADDRESS_AFTER[$part]}"
done
ktap_test "nothing is left" subnet_stop
ktap_finish
