#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The driver explains itself: no carrier, slow peers, drops and state changes.
#
# guest: --cpus 1
# routine: 6.12

source lib/ibduo.sh

TRACING=/sys/kernel/tracing
STOCK=3
# A partition with no broadcast group.
SUBNET_PARTITIONS="Bare=0x0003: ALL=full;"

reason_is()
{
	matches "$(diagnose 1 ".interfaces[] | select(.name == \"$1\").no_carrier")" "$2" 2>/dev/null
}

# explains INTERFACE DEVLINK-PATTERN ETHTOOL-PATTERN
explains()
{
	wait_until "$SUBNET_PATIENCE" reason_is "$1" "$2" &&
		matches "$(in_net 1 ethtool "$1")" "*Link detected: no$3"
}

# child_explains PKEY DEVLINK-PATTERN ETHTOOL-PATTERN
child_explains()
{
	ip -netns h1 link add link ib0 name kid up type ipoib pkey "$1" && explains kid "${@:2}" &&
		ip -netns h1 link delete kid
}

foreign_guid()
{
	local address

	ip -netns h1 link add link ib0 name kid type ipoib &&
		address=$(<"$SUBNET_DIR/h1/class/net/kid/address") && explains kid '*is down' '' &&
		ip -netns h1 link set kid address "${address%:*}:99" && ip -netns h1 link set kid up &&
		explains kid '*GUID*' ' (Logical mismatch)' && ip -netns h1 link delete kid
}

no_cable_then_no_manager()
{
	manager_stop && sim_set 1 port1_down on && explains ib0 '*no physical link' ' (No cable)' &&
		sim_set 1 port1_down off && explains ib0 'no subnet manager*' ' (Autoneg, No partner*' &&
		manager_start && wait_until "$SUBNET_PATIENCE" host_has_carrier 1
}

# peer_is HOST PATTERN: its transport, and why.
peer_is()
{
	local address

	address=$(<"$SUBNET_DIR/h$1/class/net/ib0/address")
	address=${address//:/}
	matches "$(diagnose 1 ".interfaces[0].peers[] | select(.qpn == \"0x${address:2:6}\") |
		.transport + \": \" + .why + \"; \" + .last_error")" "$2"
}

peers_are_explained()
{
	pings 1 "${NET4}2" && peer_is 2 'datagram: too little traffic*; none' &&
		goes_express 1 2 && peer_is 2 'express: fastest transport; none' &&
		transfer 1 "$STOCK" -n 300000 && peer_is "$STOCK" 'datagram: the peer does not offer express*'
}

failure_is_explained()
{
	param_set 1 rnr_retry 0 && set_express 1 off && peer_is 2 'datagram: express is off*' &&
		set_express 1 on && goes_express 1 2 && sim_set 2 rc_no_buffers on &&
		transfer 1 2 -u -l -n 1 && sim_set 2 rc_no_buffers off &&
		peer_is 2 '*; peer had no receive buffer'
}

text_lists_everything()
{
	goes_express 1 2 && matches "$(devlink health diagnose "$(devlink_handle 1)" reporter fabric)" \
		'*name: ib0*groups:*ff12:401b*paths:*lid:*peers:*connections:*send*express*open*'
}

# traced PATTERN...
traced()
{
	local trace pattern

	trace=$(<"$TRACING"/trace)
	for pattern; do
		[[ $trace =~ $pattern ]] || fail "no trace of '$pattern'" || return
	done
}

tracepoints_fire()
{
	ip -netns h1 link set ib0 down && echo 1 >"$TRACING"/events/ibduo/enable &&
		ip -netns h1 link set ib0 up && wait_until "$SUBNET_PATIENCE" host_has_carrier 1 &&
		transfer 1 2 -u -n 100 -s 1000 -w 2 -o && echo 0 >"$TRACING"/events/ibduo/enable &&
		traced ibduo_{post_send,post_recv,completion}: 'link [^ ]+ joining -> up' \
			{group,path}' [^ ]+ asking -> answered' 'connection [^ ]+ dialing -> open'
}

drops_have_the_cores_reasons()
{
	echo >"$TRACING"/trace && echo 1 >"$TRACING"/events/skb/kfree_skb/enable &&
		host_set_mode 1 connected || return
	in_net 1 ping -b -c1 -W1 -s 5000 "${NET4}255" &>/dev/null
	echo 0 >"$TRACING"/events/skb/kfree_skb/enable && host_set_mode 1 datagram &&
		counters_are 1 'tx_drop_too_big == 1' && traced 'reason: PKT_TOO_BIG'
}

# The slow link makes packets arrive while the receiver spins.
busy_polling_receives()
{
	sim_set 2 rate_mbps 1 && sysctl -qw net.core.busy_read=100000 &&
		transfer 2 1 -u -n 20 -s 1400 -w 1 && sysctl -qw net.core.busy_read=0 &&
		sim_set 2 rate_mbps 0 && expect "$(ip_counter 1 TcpExtBusyPollRxPackets) > 0"
}

subnet_start 3 && hosts_up ibduo 1 2 && hosts_up copy:datagram $STOCK || exit

ktap_plan 11
ktap_test "no carrier: P_Key" child_explains 0x8007 '*P_Key is not in*' ' (Logical mismatch)'
ktap_test "no carrier: broadcast group" child_explains 0x8003 '*group does not exist*' ' (Autoneg, *'
ktap_test "no carrier: down, and a GUID that is not the port's" foreign_guid
ktap_test "each peer's transport has its reason" peers_are_explained
ktap_test "and its last error" failure_is_explained
ktap_test "the text form lists groups, paths, peers and connections" text_lists_everything
ktap_test "tracepoints" tracepoints_fire
ktap_test "drops have the core's reasons" drops_have_the_cores_reasons
ktap_test "busy polling" busy_polling_receives
ktap_test "no carrier: cable, then manager" no_cable_then_no_manager
ktap_test "nothing is left" subnet_stop
ktap_finish
