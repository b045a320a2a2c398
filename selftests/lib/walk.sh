# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Repeats a step in the life of host 1's interface, and fails its first, second,
# third... verb or allocation until the step makes no more.
#
# A fault has the functions FAULT_arm N, FAULT_fired and FAULT_disarm STEP. A
# step has STEP_before, STEP and STEP_after, and only STEP meets the fault.

source lib/faults.sh

# Above 1, only a sample of the calls fail.
WALK_STRIDE=1

# walk FAULT STEP
walk()
{
	local n failures=0 fired=yes

	for ((n = 1; ; n += WALK_STRIDE)); do
		"$2_before" && "$1_arm" $n && "$2" || fail "with number $n" || break
		"$1_fired" || { fired= && break; }
		failures=$((failures + 1))
		# Each round is a fault of its own, and may be logged.
		log_is_within_limit 0 && "$2_after" || fail "after number $n" || break
	done
	"$1_disarm" "$2" && "$2_after" && [[ ! $fired ]] || return
	echo "$failures failed in turn"
	expect "$failures > 0"
}

walk_start()
{
	subnet_start 2 && WALK_LEDGER=$(<"$SIM/hcasim1/ledger")
}

# Loading: a port may be left without an interface, but nothing may be held.

load_before()
{
	:
}

load()
{
	driver_load "$DRIVER" 2>/dev/null || true
}

load_after()
{
	driver_unload "$DRIVER" && matches "$(<"$SIM/hcasim1/ledger")" "$WALK_LEDGER"
}

# Adding a child

add_child_before()
{
	WALK_OBJECTS="$(sim_objects 1 qp) $(sim_objects 1 cq)"
}

add_child()
{
	ip -netns h1 link add link ib0 name child type ipoib 2>/dev/null || true
}

add_child_after()
{
	[[ ! -d $SUBNET_DIR/h1/class/net/child ]] || ip -netns h1 link delete child || return
	matches "$(sim_objects 1 qp) $(sim_objects 1 cq)" "$WALK_OBJECTS"
}

# Opening

open_before()
{
	ip -netns h1 link set ib0 down
}

open()
{
	ip -netns h1 link set ib0 up && wait_until "$SUBNET_PATIENCE" host_has_carrier 1
}

open_after()
{
	pings 1 "${NET4}2"
}

# Connecting, in both directions

# Neither end remembers a path, a neighbour or a back-off.
connect_before()
{
	local host

	for host in 1 2; do
		ip -netns h$host -batch - <<<$'link set ib0 down\nlink set ib0 up\nroute flush cache' &&
			wait_until "$SUBNET_PATIENCE" host_has_carrier $host || return
	done
}

is_connected()
{
	pings 1 "${NET4}2" -M dont -s $LARGE 2>/dev/null &&
		[[ $(<"$SIM/hcasim1/qps") == *'type=RC state=RTS'*'type=RC state=RTS'* ]] && return
	pause 0.3 && false
}

connect()
{
	wait_until "$SUBNET_PATIENCE" is_connected
}

connect_after()
{
	transfer 1 2 -n 70000
}

# Reconfiguring: a change may be refused, and must work when asked for again.

reconfigure_before()
{
	connect
}

change_settings()
{
	local ib0=$SUBNET_DIR/h1/class/net/ib0 status=0

	if_ibduo set_express 1 off || status=1
	if_ibduo set_express 1 on || status=1
	in_net 1 ethtool -C ib0 rx-usecs "$1" rx-frames "$1" || status=1
	echo datagram >"$ib0/mode" || status=1
	host_set_mode 1 connected || status=1
	return $status
}

reconfigure()
{
	change_settings 2 2>/dev/null
	ip -netns h1 address add 239.1.1.1/32 dev ib0 autojoin 2>/dev/null
	pause 0.1
}

reconfigure_after()
{
	ip -netns h1 address delete 239.1.1.1/32 dev ib0 2>/dev/null
	change_settings 0 && pings 1 "${NET4}2"
}

# Closing

close_before()
{
	connect
}

close()
{
	ip -netns h1 link set ib0 down
}

close_after()
{
	wait_until "$SUBNET_PATIENCE" adapter_has_no_connection 1 &&
		expect "$(sim_objects 1 mcast) == 0" && open
}
