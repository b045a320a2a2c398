# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Runs tests written for the kernel's drivers/net library on host 1, with host 2
# as their remote end. The guest needs "--with kselftests".

source lib/tools.sh

UPSTREAM=/usr/src/linux/tools/testing/selftests/drivers/net

# Their pings allow half a second, which a first solicitation may overrun.
upstream_start()
{
	subnet_start 2 "$@" && hosts_up "$DRIVER" 1 2 && pings 1 "${NET6}2" && pings 2 "${NET6}1"
}

# totals_are TEST PASSES [EXPECTED FAILURES]: a skip would exit with 0 too.
totals_are()
{
	local output

	output=$(NETIF=ib0 REMOTE_TYPE=netns REMOTE_ARGS=h2 LOCAL_V4=${NET4}1 REMOTE_V4=${NET4}2 \
		LOCAL_V6=${NET6}1 REMOTE_V6=${NET6}2 on_host 1 python3 lib/upstream.py $UPSTREAM "$1" 2>&1) ||
		fail "$output" || return
	matches "$output" "*# Totals: pass:$2 fail:0 xfail:${3:-0} xpass:0 skip:0 error:0"
}
