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

subnet_start 2 && driver_load ibduo && make_peer && fake_ssh || exit

ktap_plan 3
ktap_test "offloads.sh, with the peer behind ssh" passes ssh offloads.sh
ktap_test "traffic.sh, with the peer in a namespace" passes netns traffic.sh
ktap_test "nothing is left" subnet_stop
ktap_finish
