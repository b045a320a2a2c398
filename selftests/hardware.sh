#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Tests that are meant for real hardware too run when given only an
# interface and a peer. Two simulated adapters play the hardware.
#
# guest: --cpus 1
# kernels: 6.12

source lib/ibduo.sh

# Like sshd, hands one string to a shell on the peer.
fake_ssh()
{
	mkdir /run/bin && cat >/run/bin/ssh <<-'EOF' && chmod +x /run/bin/ssh
		#!/bin/sh
		exec nsenter --net="/run/netns/$2" env PATH=/usr/bin sh -c "$3"
	EOF
}

make_peer()
{
	ip netns add peer && ip link set ib2 netns peer &&
		ip -netns peer address add 203.0.113.2/24 dev ib2
}

# passes REMOTE-TYPE TEST: and leaves the machines as they were.
passes()
{
	local before output

	before=$(ip -all netns exec ip link; ip link)
	output=$(PATH=/run/bin:$PATH NETIF=ib1 REMOTE_TYPE=$1 REMOTE_ARGS=peer \
		REMOTE_V4=203.0.113.2 "./$2" 2>&1) && [[ $output == *$'\nok 4 '* ]] ||
		fail "$output" || return
	[[ $(ip -all netns exec ip link; ip link) == "$before" ]] || fail "something is left"
}

benchmark_runs()
{
	local output

	ip address add 203.0.113.1/24 dev ib1 && ip link set ib1 up && ip -netns peer link set ib2 up &&
		wait_until "$SUBNET_PATIENCE" ping -qc1 -W1 203.0.113.2 &>/dev/null || return
	output=$(PATH=/run/bin:$PATH NETIF=ib1 REMOTE_TYPE=ssh REMOTE_ARGS=peer SCALE=1 \
		REMOTE_V4=203.0.113.2 bench/hosts /tmp 1 write-16k tcp-vxlan multicast backlog) &&
		matches "$(cut -d' ' -f1-3 <<<"$output" | xargs)" \
			'sample ibduo write-16k sample ibduo tcp-vxlan sample ibduo multicast' &&
		matches "$(ip -netns peer link show type vxlan; ss --net peer -Hltu)" ''
}

subnet_start 2 && driver_load ibduo && make_peer && fake_ssh || exit

ktap_plan 4
ktap_test "offloads.sh, with the peer behind ssh" passes ssh offloads.sh
ktap_test "traffic.sh, with the peer in a namespace" passes netns traffic.sh
ktap_test "the benchmark, with the peer behind ssh" benchmark_runs
ktap_test "nothing is left" subnet_stop
ktap_finish
