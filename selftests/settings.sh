#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# ethtool's settings take effect under traffic, and a refused one changes nothing.
#
# guest: --cpus 2
# hardware: yes
# routine: 6.12

source lib/ibduo.sh

tool()
{
	in_net 1 ethtool "$1" "$INTERFACE" "${@:2}"
}

# shows OPTION NAME VALUE: the last such line, since maximums come first.
shows()
{
	local text

	text=$(tool "$1") && [[ $text =~ .*$'\n'$2:[[:space:]]+([^[:space:]]+) ]] ||
		fail "ethtool $1 shows no $2" || return
	matches "${BASH_REMATCH[1]}" "$3"
}

# refused CAUSE ARGUMENT...: ethtool or the log names the cause.
refused()
{
	local error

	! error=$(tool "${@:2}" 2>&1) || fail "ethtool took ${*:2}" || return
	matches "$error $(dmesg | tail -n2)" "*$1*"
}

both_ways()
{
	transfer 1 2 -n 600000 && transfer 2 1 -n 600000
}

address()
{
	local text

	text=$(in_net 1 ip -brief link show "$INTERFACE") && [[ $text =~ (..:){19}.. ]] &&
		echo "${BASH_REMATCH[0]}"
}

# By UDP, since the size of TCP's packets depends on the speed of the machine.
twenty_segments()
{
	transfer 1 2 -u -n 20 -g 20 -s 1000
}

rings()
{
	tool -G rx 32 tx 32 && shows -g RX 32 && shows -g TX 32 && both_ways &&
		refused 'at least 32' -G tx 31 && refused 'exceeds maximum' -G rx 100000 &&
		shows -g TX 32 || return
	# Half of so small a ring cannot hold the segments of one packet.
	set_express 1 off && both_ways && counting 1 tx_gso_core twenty_segments &&
		tool -G rx 512 tx 256 && counting 1 '!tx_gso_core' twenty_segments &&
		set_express 1 on
}

channels()
{
	tool -L combined 1 && shows -l Combined 1 &&
		counting 1 'tx_queue_0_packets && !tx_queue_1_packets' transfer 1 2 -f 4 -n 200000 &&
		refused 'exceeds maximum' -L combined 17 && tool -L combined 2 &&
		counting 1 'tx_queue_0_bytes > 200000 && tx_queue_1_bytes > 200000' \
			transfer 1 2 -f 4 -n 200000
}

# A paced flow, and how many interrupts it may cost its receiver.
paced_flow_takes()
{
	counting 1 "rx_interrupts $1" transfer 2 1 -u -n 100 -r 1000 -s 100
}

coalescing()
{
	tool -C rx-usecs 20000 rx-frames 64 tx-usecs 50 tx-frames 8 && shows -c rx-usecs 20000 &&
		shows -c tx-frames 8 && paced_flow_takes '< 30' && both_ways &&
		refused 'up to 65535' -C tx-usecs 65536 && shows -c tx-usecs 50 &&
		tool -C rx-usecs 0 rx-frames 0 tx-usecs 0 tx-frames 0 && paced_flow_takes '>= 30'
}

adaptive_coalescing()
{
	tool -C adaptive-rx on adaptive-tx on && matches "$(tool -c)" '*RX: on  TX: on*' &&
		both_ways && transfer 2 1 -u -o -n 400 && tool -C adaptive-rx off adaptive-tx off
}

offloads()
{
	goes_express 1 2 && tool -K tso off && counting 1 '!tx_gso_whole' both_ways &&
		tool -K tx off sg off rxhash off >/dev/null && both_ways &&
		tool -K tx on sg on tso on rxhash on >/dev/null &&
		counting 1 'tx_gso_whole' both_ways
}

# copybreak tx|rx BYTES CONDITION FROM TO
copybreak()
{
	tool --set-tunable "$1-copybreak" "$2" &&
		matches "$(tool --get-tunable "$1-copybreak")" "$1-copybreak: $2" &&
		counting 1 "$1_copied $3" transfer "$4" "$5" -u -n 50 -s 200
}

copybreaks()
{
	copybreak tx 100 '< 10' 1 2 && copybreak tx 256 '>= 50' 1 2 &&
		copybreak rx 100 '< 10' 2 1 && copybreak rx 256 '>= 50' 2 1 &&
		refused 'up to 256' --set-tunable tx-copybreak 257 &&
		refused 'up to 1024' --set-tunable rx-copybreak 1025
}

counter_names_are_distinct()
{
	matches "$(tool -S | sed 's/:.*//' | sort | uniq -d)" ''
}

subnet_start 2 && hosts_up ibduo 1 2 && acquainted 1 2 || exit
ADDRESS=$(address)

ktap_plan 10
ktap_test "coalescing" coalescing
ktap_test "copybreaks" copybreaks
ktap_test "channels" channels

stream_start 1 2 -n 0 -r 20 -s 1-20000
ktap_test "rings" rings
ktap_test "adaptive coalescing" adaptive_coalescing
ktap_test "offloads" offloads
ktap_test "a flow ran through these changes" stream_stop

ktap_test "counter names are distinct" counter_names_are_distinct
ktap_test "the address is the same" matches "$(address)" "$ADDRESS"
ktap_test "nothing is left" subnet_stop
ktap_finish
