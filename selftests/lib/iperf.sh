# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Servers on the hosts of subnet.sh. They last as long as the guest.

IPERF_PORT=5201

# is_listening HOST tcp|udp PORT
is_listening()
{
	[[ $(ss --net "h$1" -Hln "--$2" "sport = $3") ]]
}

await_listener()
{
	wait_until "$SUBNET_PATIENCE" is_listening "$@"
}

# iperf_serve HOST: returns once a server there is ready for its next client.
iperf_serve()
{
	local pid_file=/run/iperf$1.pid

	[[ -e $pid_file ]] || on_host "$1" iperf3 --server --daemon --pidfile "$pid_file" || return
	await_listener "$1" tcp $IPERF_PORT
}
