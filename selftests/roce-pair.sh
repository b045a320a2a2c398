#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# RoCE between two guests, each with rxe on its end of an Ethernet link.
#
# guest: --cpus 1 --peer 6.1 --with tshark --timeout 1200
# also: --cpus 1 --peer 6.12 --with tshark --timeout 1200
# kernels: 6.1 6.12
# suite: roce
# routine: 6.12

NETIF=eth0 REMOTE_TYPE=ssh

source lib/ibduo.sh
source lib/iperf.sh
source lib/pair.sh
source lib/roce.sh

DEVLINK=auxiliary/ibduo.port.0
TRACE=/sys/kernel/tracing
STALL_MS=2000

# tune HOST NAME VALUE...
tune()
{
	local host=$1

	for ((; $# > 1; )); do
		on_machine "$host" devlink dev param set "$DEVLINK" name "$2" value "$3" cmode runtime &&
			shift 2 || return
	done
}

# These two are the steps of Documentation/roce.rst.
bring_up()
{
	on_machine "$1" sh -ec "
		modprobe -a ibduo rdma_rxe
		ip link set eth0 mtu $UNDERLAY_MTU up
		ip address add $UNDER4$1/24 dev eth0
		ip netns add h$1" && make_interface "$1"
}

make_interface()
{
	on_machine "$1" sh -ec "
		rdma link add rxe0 type rxe netdev eth0
		ip link add link eth0 name ib0 netns h$1 type ipoib
		ip netns exec h$1 sysctl -q net.ipv6.conf.ib0.accept_dad=0
		echo '$(host_address "$1")' | ip -netns h$1 -batch -" &&
		wait_until "$SUBNET_PATIENCE" has_carrier "$1"
}

both_come_up()
{
	pair_connect 1 && pair_await && bring_up 1 && bring_up 2 && acquainted 1 2 &&
		echo "between Linux $(uname -r) and $(on_peer uname -r)"
}

# iperf NAMESPACE-COMMAND ADDRESS LABEL
iperf()
{
	local report

	"$1" 2 iperf3 --server --one-off --daemon &&
		report=$(wait_until "$SUBNET_PATIENCE" "$1" 1 iperf3 -c "$2" -t 2 -f m 2>/dev/null) &&
		[[ $report =~ ([0-9.]+\ Mbits/sec)\ +receiver ]] && echo "iperf3, $3: ${BASH_REMATCH[1]}"
}

transport_and_iperf()
{
	transport_works "$1" &&
		counting 1 "tx_$1_bytes > tx_bytes * 9 / 10" iperf in_net "${NET4}2" "$1"
}

# impair ACTION [NETEM-OPTION]...
impair()
{
	on_machine 1 tc qdisc "$1" dev eth0 root "${@:2}" &&
		on_machine 2 tc qdisc "$1" dev eth0 root "${@:2}"
}

survives_netem()
{
	local status=0

	send_by "$1" && impair add netem loss 1% delay 5ms reorder 5% limit 10000 || return
	counting 1 "tx_$1_bytes > 50000" transfer 1 2 -n 3000000 -T 30000 &&
		matches "$(tc -s qdisc show dev eth0)" '*dropped [1-9]*' || status=1
	impair delete && return "$status"
}

# bounce HOST
bounce()
{
	send_by express || return
	stream_start 1 2 -n 0 -t 4000 -T 30000
	soon 1 'tx_express_bytes > 100000' &&
		on_machine "$1" sh -ec 'ip link set eth0 down; sleep 1; ip link set eth0 up' &&
		stream_wait || return

	# Some versions of rxe leave the CM's own QP in error after this.
	if [[ $(on_machine "$1" rdma resource show qp type GSI) == *'state ERR'* ]]; then
		echo "rxe has lost its management QP, so we make the device again"
		transfer 1 2 -n 300000 && on_machine "$1" rdma link delete rxe0 && make_interface "$1" || return
	fi
	goes_express 1 2
}

# Host 2 polls only every 100 ms, and so runs out of buffers.
provoke_rnr()
{
	on_peer ip netns exec h2 sh -ec '
		ethtool -G ib0 rx 32
		echo 100000000 >/sys/class/net/ib0/gro_flush_timeout
		echo 1000 >/sys/class/net/ib0/napi_defer_hard_irqs' &&
		send_by connected && transfer 1 2 -u -l -o -n 100 -s 100 -w 0 &&
		on_peer ip netns exec h2 sh -ec '
			echo 0 >/sys/class/net/ib0/napi_defer_hard_irqs
			echo 0 >/sys/class/net/ib0/gro_flush_timeout
			ethtool -G ib0 rx 1024'
}

FIELDS=(eth.dst ip.dst ip.dsfield udp.dstport _ws.malformed infiniband.{bth.opcode,bth.p_key}
	infiniband.aeth.syndrome.timer infiniband.cm.rep.rnrretrcount
	infiniband.cm.req.{retrcount,prim_localacktout,remoteresptout,maxcmretr})

capture()
{
	local dump status=0

	send_by datagram && in_net 1 ip neighbour flush dev ib0 &&
		tune 1 retry_count 5 packet_lifetime_us 600000 connect_timeout_ms 4096 traffic_class 104 &&
		tune 2 rnr_timer_us 40960 rnr_retry 5 || return
	tcpdump -Ui eth0 -w /tmp/roce.pcap "ip and not igmp" 2>/run/tcpdump &
	dump=$!
	wait_until "$SUBNET_PATIENCE" grep -q listening /run/tcpdump && pings 1 "${NET4}2" &&
		provoke_rnr && send_by express && pause 1 || status=1
	kill "$dump" && wait "$dump"
	tune 1 retry_count 7 packet_lifetime_us 20000 connect_timeout_ms 2000 traffic_class 0 &&
		tune 2 rnr_timer_us 320 rnr_retry 7 && send_by datagram && cp /tmp/roce.pcap /out && return "$status"
}

# seen FIELD [AWK-CONDITION]: its distinct values in the capture.
seen()
{
	local i

	for i in "${!FIELDS[@]}"; do
		[[ ${FIELDS[i]} != *"$1" ]] ||
			awk -F '\t' -v n=$((i + 1)) "(${2:-1}) && \$n != \"\" { print \$n }" /tmp/decoded
	done | sort -u | xargs
}

# The payload is left alone, since tshark takes a message's first packet for all of it.
# shellcheck disable=SC2016 # The conditions are awk's.
decodes()
{
	tshark -nr /tmp/roce.pcap -T fields -E occurrence=f "${FIELDS[@]/#/-e}" \
		--disable-protocol infiniband_sdp --disable-heuristic eth_over_ib >/tmp/decoded 2>/dev/null &&
		matches "$(seen udp.dstport)" 4791 && matches "$(seen p_key)" 65535 &&
		matches "$(seen udp.dstport '$6 == ""')$(seen malformed)" '' &&
		matches "$(seen opcode)" '0 1 100 17 2 4 5' &&
		matches "$(seen eth.dst '$2 == "239.194.128.32"')" 01:00:5e:42:80:20 &&
		matches "$(seen dsfield "\$2 == \"${UNDER4}2\" && \$6 < 5")" 0x68
}

# 40.96 ms is RNR code 24. 600 ms is time code 17, and an ACK takes twice that.
# A request waits a quarter of 4096 ms, which is code 18, and two lifetimes.
timers_are_on_the_wire()
{
	local there="\$2 == \"${UNDER4}2\"" back="\$2 == \"${UNDER4}1\""

	matches "$(seen syndrome.timer) $(seen rep.rnrretrcount "$back")" '24 0x05' &&
		matches "$(seen req.retrcount "$there") $(seen localacktout "$there")" '0x05 0x12' &&
		matches "$(seen remoteresptout "$there") $(seen maxcmretr "$there")" '0x12 0x02'
}

# trace_ms PATTERN: when the last such event happened.
trace_ms()
{
	awk -v pattern="$1" '$0 ~ pattern { time = $4 } END { printf "%d\n", time * 1000 }' "$TRACE"/trace
}

killed_peer_is_given_up()
{
	local flood status=0 took

	send_by express && echo 'name == "eth0"' >"$TRACE"/events/net/netif_receive_skb/filter &&
		echo 1 | tee "$TRACE"/events/{net/netif_receive_skb,ibduo/ibduo_state}/enable >/dev/null || return
	spawn_on_host 1 ping -q -i0.02 -s1400 "${NET4}2" >/dev/null
	flood=$!
	soon 1 'tx_express_packets > 10' && pair_kill && soon 1 conn_stalled || status=1
	echo 0 >"$TRACE"/events/enable
	kill "$flood"
	took=$(($(trace_ms 'open -> draining') - $(trace_ms netif_receive_skb)))
	echo "given up $took ms after its last packet"
	# The timeout starts with the next ping, and the guest's clock is the host's.
	expect "$status == 0 && $took > 0 && $took < $STALL_MS + 300"
}

# Its address is pinned to the old one, as if it had only just been confirmed.
rebooted_peer_is_reachable()
{
	pair_await && in_net 1 ip neighbour replace "${NET4}2" dev ib0 nud reachable lladdr "$1" &&
		bring_up 2 && in_net 1 ping -q -c1 -i0.1 -w2 "${NET4}2" >/dev/null &&
		transport_works express
}

gid_ends_in()
{
	[[ $(in_net "$1" ip link show ib0) == *"state UP"*"$2 brd"* ]]
}

# renumber OLD [NEW]: N stands for the host.
renumber()
{
	local host

	for host in 1 2; do
		[[ ! ${2-} ]] || on_machine "$host" ip address add "${2/N/$host}" dev eth0 || return
		on_machine "$host" ip address delete "${1/N/$host}" dev eth0 || return
	done
}

over_ipv6()
{
	renumber "${UNDER4}N/24" "${UNDER6}N/64" || return
	wait_until "$SUBNET_PATIENCE" gid_ends_in 1 00:00:00:01 &&
		wait_until "$SUBNET_PATIENCE" gid_ends_in 2 00:00:00:02 && groups_work &&
		transport_works datagram && transport_works connected && transport_works express
}

has_no_connection()
{
	[[ ! $(rdma resource show qp type RC) ]]
}

# A farewell that went into the loop could cost rxe its management QP.
leave_connections()
{
	set_express 2 off && send_by datagram && wait_until "$SUBNET_PATIENCE" has_no_connection
}

# In the first namespace, where rxe looks for its routes.
loop_is_broken()
{
	ip -batch - <<-EOF || return
		link add link eth0 name loop type ipoib
		link set loop up
		neighbour add ${UNDER6}2 dev loop lladdr $(in_net 2 ip -brief link show ib0 | awk '{ print $3 }')
	EOF
	wait_until "$SUBNET_PATIENCE" file_is /sys/class/net/loop/operstate up &&
		leave_connections && ip route add "${UNDER6}2/128" dev loop || return
	! in_net 1 ping -q -c3 -i0.2 -w2 "${NET4}2" >/dev/null &&
		matches "$(ethtool -S loop)" '*tx_drop_loop: [1-9]*' &&
		matches "$(dmesg)" '*loop: *routed through this interface*' && forget_paths &&
		wait_until "$SUBNET_PATIENCE" loop_is_explained && ip link delete loop &&
		set_express 2 on && transport_works express
}

forget_paths()
{
	{ echo link set ib0 down; host_address 1 | grep -v "$NET4"; } | in_net 1 ip -batch -
}

loop_is_explained()
{
	in_net 1 ping -q -c1 -w1 "${NET4}2" >/dev/null
	says "$DEVLINK" '*not routed through the Ethernet device*'
}

over_link_local()
{
	renumber "${UNDER6}N/64" &&
		wait_until "$SUBNET_PATIENCE" gid_ends_in 1 ff:fe:00:00:01 &&
		wait_until "$SUBNET_PATIENCE" gid_ends_in 2 ff:fe:00:00:02 && transport_works express
}

both_unload()
{
	rmmod ibduo && on_peer rmmod ibduo && rdma link delete rxe0 && on_peer rdma link delete rxe0
}

ktap_plan 19
ktap_test "ping answers" both_come_up
((ktap_failures == 0)) || exit
ktap_test "TCP on the underlay" iperf on_machine "${UNDER4}2" underlay
for transport in datagram connected express; do
	ktap_test "$transport" transport_and_iperf "$transport"
	ktap_test "$transport, with loss, reordering and delay" survives_netem "$transport"
done
ktap_test "multicast and broadcast" groups_work
ktap_test "the sender's underlay goes down and up" bounce 1
ktap_test "the receiver's does" bounce 2
ktap_test "tshark decodes a capture as RoCE v2" eval 'capture && decodes'
ktap_test "it shows the timers that were set" timers_are_on_the_wire
old_address=$(in_net 2 ip -brief link show ib0 | awk '{ print $3 }')
ktap_test "a killed peer is given up within the stall timeout" killed_peer_is_given_up
ktap_test "it is reachable after its reboot" rebooted_peer_is_reachable "$old_address"
ktap_test "each transport over an IPv6 underlay" over_ipv6
ktap_test "a route through our own interface is broken, and explained" loop_is_broken
ktap_test "link-local addresses are enough" over_link_local
ktap_test "both unload" both_unload
pair_stop
ktap_finish
