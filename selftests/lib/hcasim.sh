# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the simulator's own tests share. Their traffic comes from the stock driver.

source lib/ktap.sh
source lib/subnet.sh

PAYLOAD=/tmp/payload
PAYLOAD_BYTES=3000000
! kernel_is_slow || PAYLOAD_BYTES=200000

now_ms()
{
	echo $((${EPOCHREALTIME/./} / 1000))
}

# expect EXPRESSION: arithmetic, with the values already in it.
expect()
{
	(($*)) || fail "expected $*"
}

# counts ADAPTER COUNTER COMMAND...: the command succeeds and the counter rises.
counts()
{
	local before

	before=$(sim_counter "$1" "$2") && "${@:3}" || return
	(($(sim_counter "$1" "$2") > before)) || fail "adapter $1 counted no $2"
}

# stock_hosts MODE HOST...
stock_hosts()
{
	local host buffers=256

	# Stock allocates 16 pages for each, on every adapter.
	! kernel_is_slow || buffers=32
	driver_load stock "recv_queue_size=$buffers" || return
	for host in "${@:2}"; do
		host_up "$host" stock "$1" || return
	done
}

# answers FROM ADDRESS [PING OPTION]...
answers()
{
	on_host "$1" ping -q -c1 -W1 "${@:3}" "$2" >/dev/null
}

# reaches FROM TO [PING OPTION]...: sooner or later.
reaches()
{
	wait_until "$SUBNET_PATIENCE" answers "$1" "$NET4$2" "${@:3}"
}

# transfers FROM TO [PREFIX]: random bytes cross intact by TCP.
transfers()
{
	local address=${3:-$NET4}$2 listener

	[[ -e $PAYLOAD ]] || head -c "$PAYLOAD_BYTES" /dev/urandom >"$PAYLOAD"
	spawn_on_host "$2" socat -u -b65536 TCP6-LISTEN:7000,reuseaddr "CREATE:$PAYLOAD.received"
	listener=$!
	[[ $address != *:* ]] || address=[$address]
	on_host "$1" timeout "$SUBNET_PATIENCE" \
		socat -u -b65536 "OPEN:$PAYLOAD" "TCP:$address:7000,retry=200,interval=0.05" ||
		kill "$listener"
	wait "$listener" && cmp "$PAYLOAD" "$PAYLOAD.received" && checksums_held "$2"
}

# TCP would hide corruption by sending again.
checksums_held()
{
	local errors

	errors=$(on_host "$1" nstat -asz '*InCsumErrors') || return
	[[ ! $errors =~ InCsumErrors\ +[1-9] ]] || fail "$errors"
}
