# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For scenarios in which the subnet changes under the driver.

source lib/faults.sh

# Host 1's address among the phantoms, and the first of theirs.
AMONG_PHANTOMS=198.19.255.254
FIRST_PHANTOM=198.18.0.1
# An unused peer goes after two periods of a minute at most.
AGEING_S=125

# transports: prints those that the driver has.
transports()
{
	echo datagram connected
	if_ibduo echo express
}

# limit_transport HOST datagram|connected|express: the fastest that it may use.
limit_transport()
{
	local mode=datagram express=off

	[[ $2 != connected ]] || mode=connected
	[[ $2 != express ]] || express=on
	host_set_mode "$1" $mode || return
	[[ ${subnet_host_drivers[$1]} != ibduo ]] || set_express "$1" $express
}

# port_value ADAPTER FILE: from the sysfs directory of its first port.
port_value()
{
	echo "$(<"/sys/class/infiniband/hcasim$1/ports/1/$2")"
}

port_guid()
{
	local gid

	gid=$(port_value "$1" gids/0) && gid=${gid//:/} && echo "0x${gid:16}"
}

# link_value HOST FILE: from the sysfs directory of its interface.
link_value()
{
	echo "$(<"$SUBNET_DIR/h$1/class/net/$INTERFACE/$2")"
}

lacks_carrier()
{
	! host_has_carrier "$@"
}

# sim_reaches ADAPTER COUNTER VALUE
sim_reaches()
{
	local name value

	while read -r name value; do
		[[ $name != "$2" ]] || return $((value < $3))
	done <"$SIM/hcasim$1/counters"
	return 1
}

# manager_restart SETTING...: lines of OpenSM's configuration file.
# shellcheck disable=SC2120 # Not every test has settings.
manager_restart()
{
	printf '%s\n' "$@" >"$SUBNET_DIR/opensm.conf" &&
		manager_stop && manager_start --config "$SUBNET_DIR/opensm.conf"
}

# answers HOST ADDRESS [PING OPTION]...: like pings, but outlasts ICMP errors.
answers()
{
	wait_until "$SUBNET_PATIENCE" pings "$@" 2>/dev/null || fail "host $1 cannot reach $2"
}

handed_to_driver()
{
	[[ $(tc -netns "h$1" -statistics qdisc show dev ib0 root) =~ ([0-9]+)\ pkt ]] &&
		echo "${BASH_REMATCH[1]}"
}

# accounted HOST COMMAND...: each packet that the driver takes meanwhile is sent,
# or counted as a drop. Not for GSO packets, which the qdisc counts as several.
accounted()
{
	# shellcheck disable=SC2034 # Passed by name.
	local -A accounted_before
	local accounted_handed

	[[ $DRIVER == ibduo ]] || { "${@:2}"; return; }
	counters_read "$1" accounted_before && accounted_handed=$(handed_to_driver "$1") &&
		"${@:2}" || return
	accounted_handed=$(($(handed_to_driver "$1") - accounted_handed))
	each_second "$SUBNET_PATIENCE" counters_judge "$1" "tx_packets + drops >= $accounted_handed" accounted_before
}

# Both lists are sorted, and have each MGID as 32 hexadecimal digits.

# sa_groups ADAPTER: those of which the SA holds it to be a full member.
sa_groups()
{
	saquery --Ca hcasim0 --smkey 1 MCMR | awk -v port="$(port_value "$1" gids/0)" '
		function digits(gid,   parts, count, i, text) {
			count = split(gid, parts, ":")
			for (i = 1; i <= count; i++)
				if (parts[i] == "")
					text = text sprintf("%0" 4 * (9 - count) "d", 0)
				else
					text = text substr("000" parts[i], length(parts[i]))
			return text
		}
		{ value = $0; sub(/.*\.\./, "", value) }
		/MGID\./ { group = value }
		/PortGid\./ { ours = digits(value) == digits(port) }
		/JoinState\./ && ours && value ~ /[13579bdf]$/ { print digits(group) | "sort" }'
}

# kernel_groups HOST: those that its interface should receive.
# shellcheck disable=SC2016 # The program is awk's.
kernel_groups()
{
	local broadcast

	broadcast=$(link_value "$1" broadcast) && broadcast=${broadcast//:/} &&
		in_net "$1" awk -v broadcast="$broadcast" '
			BEGIN { print substr(broadcast, 9) | "sort" }
			$2 == "ib0" { print substr($5, 9) | "sort" }' /proc/net/dev_mcast
}

# groups_agree HOST
groups_agree()
{
	local held wanted

	held=$(sa_groups "$1") && wanted=$(kernel_groups "$1") || return
	[[ $held == "$wanted" ]] ||
		fail "the SA has $(grep -cvxF "$wanted" <<<"$held") groups too many," \
			"and lacks $(grep -cvxF "$held" <<<"$wanted")"
}

# All hosts share one table, which holds 1,024 by default.
allow_many_neighbours()
{
	sysctl -qw net.ipv4.neigh.default.gc_thresh{2,3}=32768
}

meet_phantoms()
{
	allow_many_neighbours && ip -netns h1 address add $AMONG_PHANTOMS/15 dev ib0
}

# phantoms_ask COUNT: each sends host 1 an ARP request, 1,111 of them a second.
phantoms_ask()
{
	sim_set 1 phantom_arp "$1 $AMONG_PHANTOMS"
}

# phantoms_known COUNT: host 1 has answered each of them.
phantoms_known()
{
	local answers

	# They answer no probe, so it must not doubt them.
	in_net 1 sysctl -qw net.ipv4.neigh.ib0.{delay_first_probe_time,gc_stale_time}=3600 &&
		answers=$(sim_counter 1 phantom_answers) && phantoms_ask "$1" &&
		wait_until "$SUBNET_PATIENCE" sim_reaches 1 phantom_answers $((answers + $1))
}

# phantoms_get COUNT PACKETS: in turn. Prints the nanoseconds that each took.
phantoms_get()
{
	local packets

	packets=$(sim_counter 1 phantom_packets) && in_net 1 spray $FIRST_PHANTOM "$1" "$2" &&
		wait_until "$SUBNET_PATIENCE" sim_reaches 1 phantom_packets $((packets + $2))
}

forget_neighbours()
{
	ip -netns "h$1" neighbour flush dev ib0
}

outlast_peers()
{
	pause $AGEING_S
}

# sends_to_each FROM TO...: two datagrams to each arrive intact.
sends_to_each()
{
	local host destinations=()

	for host in "${@:2}"; do
		((host == $1)) || destinations+=("h$host=$NET4$host")
	done
	verified -u -o -n 2 "h$1" "${destinations[@]}"
}
