# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A simulated subnet under OpenSM, for use inside the guest:
#
#	subnet_start 2
#	driver_load stock
#	host_up 1 stock connected
#	host_up 2 stock connected
#	on_host 1 ping -c1 "$NET4"2
#	subnet_stop
#
# Host N is the network namespace hN. Its interface, ib0, is on adapter N and
# has the addresses ${NET4}N and ${NET6}N. Adapter 0 is OpenSM's alone, so that
# any host can fail or leave. Functions that fail say why and return non-zero.

SIM=/sys/kernel/debug/hcasim
SUBNET_DIR=/run/subnet
NET4=192.0.2.
NET6=2001:db8::

# The debug kernel takes milliseconds over each packet.
kernel_is_slow()
{
	[[ -e /sys/kernel/debug/kmemleak ]]
}

# Set these before subnet_start. The group's MTU code is 4 for 2048, 5 for 4096.
: "${SUBNET_GROUP_MTU:=4}"
# More lines for OpenSM's partition file.
: "${SUBNET_PARTITIONS:=}"
# How long, in seconds, to wait for something that should take a moment.
# TIME_SCALE multiplies time limits, and SUBNET_DEFERRED is every adapter's mode.
if kernel_is_slow; then
	: "${SUBNET_PATIENCE:=180}" "${TIME_SCALE:=8}" "${SUBNET_DEFERRED:=on}"
else
	: "${SUBNET_PATIENCE:=30}" "${TIME_SCALE:=1}" "${SUBNET_DEFERRED:=off}"
fi

# "copy" is stock under another name, which can be loaded beside ibduo.
declare -gA subnet_modules=([ibduo]=ibduo [stock]=ib_ipoib [copy]=ib_ipoiB)
declare -gA subnet_host_drivers=()
subnet_manager_pid=
subnet_idle_fd=

fail()
{
	echo "$*" >&2
	return 1
}

# pause SECONDS: sleep without a fork, which is slow under emulation.
pause()
{
	[[ $subnet_idle_fd ]] || exec {subnet_idle_fd}<> <(:)
	read -rt "$1" -u "$subnet_idle_fd" || true
}

# wait_until SECONDS COMMAND...: polls until the command succeeds.
wait_until()
{
	local wait_seconds=$1 wait_end=$((${EPOCHREALTIME/./} + $1 * 1000000))

	shift
	until "$@"; do
		((${EPOCHREALTIME/./} < wait_end)) ||
			fail "still false after $wait_seconds s: $*" || return
		pause 0.02
	done
}

# each_second SECONDS COMMAND...: wait_until for a costly command. The last try
# says what is wrong.
each_second()
{
	local each_end=$((EPOCHSECONDS + $1))

	while ((EPOCHSECONDS < each_end)); do
		! "${@:2}" 2>/dev/null || return 0
		pause 1
	done
	"${@:2}"
}

# file_is FILE PATTERN: whether the file's first line matches.
file_is()
{
	local line

	# shellcheck disable=SC2053 # The second argument is meant as a pattern.
	{ read -r line <"$1"; } 2>/dev/null && [[ $line == $2 ]]
}

# has_ended PID: bash can miss a child's end while it is in "read -t".
has_ended()
{
	! file_is "/proc/$1/stat" '*) [!Z] *'
}

# file_value FILE NAME: prints the value from a file of "name value" lines.
file_value()
{
	local name value

	while read -r name value; do
		[[ $name != "$2" ]] || { echo "$value"; return; }
	done <"$1"
	fail "$1 has no $2"
}

# In KiB. The kernel's own figure leaves out the pages on its per-CPU lists.
free_memory()
{
	pause 5
	awk '/pages free/ || /^ *count:/ { pages += $NF } END { print pages * 4 }' /proc/zoneinfo
}

# The simulator

# sim_set ADAPTER SETTING VALUE
sim_set()
{
	echo "$3" >"$SIM/hcasim$1/$2"
}

# at_rate MBIT/S COMMAND...: the first adapter sends no faster meanwhile.
at_rate()
{
	local rate_status=0

	sim_set 1 rate_mbps "$1" && "${@:2}" || rate_status=1
	sim_set 1 rate_mbps 0 && return "$rate_status"
}

# sim_counter ADAPTER NAME
sim_counter()
{
	file_value "$SIM/hcasim$1/counters" "$2"
}

# sim_objects ADAPTER pd|mr|cq|qp|srq|ah|mcast: includes the RDMA core's own.
sim_objects()
{
	file_value "$SIM/hcasim$1/ledger" "$2"
}

# sim_list ADAPTER qps|rc_failures [KEY=VALUE]...: prints the matching lines.
sim_list()
{
	local file=$SIM/hcasim$1/$2 lines line wanted

	shift 2
	mapfile -t lines <"$file" || return
	for line in "${lines[@]}"; do
		for wanted; do
			[[ " $line " == *" $wanted "* ]] || continue 2
		done
		echo "$line"
	done
}

# sim_field KEY LINES: prints the key's value in the last of sim_list's lines.
sim_field()
{
	[[ " ${2##*$'\n'}" =~ \ $1=([^ ]*) ]] || fail "no $1 in '$2'" || return
	echo "${BASH_REMATCH[1]}"
}

ledger_is_zero()
{
	local kind count status=0

	while read -r kind count; do
		((count == 0)) || fail "the ledger still holds $count $kind" || status=1
	done <"$SIM/ledger"
	return $status
}

# Adapters and the subnet manager

# adapter_is_active ADAPTER
adapter_is_active()
{
	local port

	for port in /sys/class/infiniband/"hcasim$1"/ports/*; do
		file_is "$port/state" '*ACTIVE' || return
	done
}

adapter_plug()
{
	echo "$*" >"$SIM/add" && sim_set "$1" deferred "$SUBNET_DEFERRED"
}

# adapter_add ADAPTER [PROFILE] [OPTION=VALUE]...: into a running subnet.
adapter_add()
{
	adapter_plug "$@" && wait_until "$SUBNET_PATIENCE" adapter_is_active "$1"
}

# adapter_remove ADAPTER
adapter_remove()
{
	host_release "$1" && echo "$1" >"$SIM/remove"
}

# manager_start [OPENSM OPTION]...
# shellcheck disable=SC2120 # Only tests pass options.
manager_start()
{
	local gid

	read -r gid </sys/class/infiniband/hcasim0/ports/1/gids/0 || return
	gid=${gid//:/}
	OSM_TMP_DIR=$SUBNET_DIR OSM_CACHE_DIR=$SUBNET_DIR \
		opensm --guid "0x${gid:16}" --Pconfig "$SUBNET_DIR/partitions.conf" \
		--log_file "$SUBNET_DIR/opensm.log" "$@" &>"$SUBNET_DIR/opensm.out" </dev/null &
	subnet_manager_pid=$!
	# So that a test's bare "wait" does not wait for it.
	disown "$subnet_manager_pid"
}

# Makes OpenSM read its partition file again and sweep the subnet.
manager_sweep()
{
	kill -HUP "$subnet_manager_pid"
}

# Killed outright, since OpenSM takes up to ten seconds to notice a request.
manager_stop()
{
	[[ $subnet_manager_pid ]] || return 0
	kill -KILL "$subnet_manager_pid"
	wait_until "$SUBNET_PATIENCE" has_ended "$subnet_manager_pid" || return
	subnet_manager_pid=
}

# Prints "MGID port-GID" for each multicast membership that the SA holds.
sa_members()
{
	local records line group

	# The SA names members only to a caller with its key, which is 1 by default.
	records=$(saquery --Ca hcasim0 --smkey 1 MCMR) || return
	while read -r line; do
		case $line in
		MGID.*) group=${line##*..} ;;
		PortGid.*.::) ;;
		PortGid.*) echo "$group ${line##*..}" ;;
		esac
	done <<<"$records"
}

sa_is_empty()
{
	local members

	members=$(sa_members) && [[ ! $members ]]
}

# subnet_start HOSTS [PROFILE] [OPTION=VALUE]...: adapters 1 to HOSTS, all alike.
subnet_start()
{
	local hosts=$1 adapter

	shift
	modprobe -a hcasim ib_umad && mkdir -p "$SUBNET_DIR" || return
	printf '%s\n' "Default=0x7fff, ipoib, mtu=$SUBNET_GROUP_MTU: ALL=full;" \
		"$SUBNET_PARTITIONS" >"$SUBNET_DIR/partitions.conf"

	echo 0 >"$SIM/add" || return
	for ((adapter = 1; adapter <= hosts; adapter++)); do
		adapter_plug "$adapter" "$@" || return
	done
	manager_start || return
	for ((adapter = 0; adapter <= hosts; adapter++)); do
		wait_until "$SUBNET_PATIENCE" adapter_is_active "$adapter" || return
	done
}

# Undoes everything, and fails if a membership or a verbs object is left.
subnet_stop()
{
	local status=0 driver path

	# Drivers go first: without a manager, each of their leaves must time out.
	for driver in "${!subnet_modules[@]}"; do
		driver_unload "$driver" || status=1
	done
	if [[ $subnet_manager_pid ]] && ! each_second "$SUBNET_PATIENCE" sa_is_empty; then
		echo "the SA still holds:" >&2
		sa_members >&2
		status=1
	fi
	for path in "$SUBNET_DIR"/h[0-9]*; do
		[[ ! -d $path ]] || host_delete "${path##*/h}" || status=1
	done
	manager_stop || status=1
	for path in "$SIM"/hcasim*; do
		[[ ! -d $path ]] || adapter_remove "${path##*/hcasim}" || status=1
	done
	ledger_is_zero && rmmod hcasim && rm -r "$SUBNET_DIR" && return $status
}

# Drivers

# driver_load ibduo|stock|copy [MODULE PARAMETER]...
driver_load()
{
	local driver=$1

	shift
	[[ ${subnet_modules[$driver]-} ]] ||
		fail "no driver '$driver': choose ibduo, stock or copy" || return
	# Matters only without an SRQ, where stock's CQ would outgrow a small adapter's.
	[[ $driver == ibduo ]] || set -- max_nonsrq_conn_qp=8 "$@"
	modprobe "${subnet_modules[$driver]}" "$@"
}

# driver_unload ibduo|stock|copy
driver_unload()
{
	local host

	for host in "${!subnet_host_drivers[@]}"; do
		[[ ${subnet_host_drivers[$host]} != "$1" ]] || host_release "$host" || return
	done
	[[ ! -d /sys/module/${subnet_modules[$1]} ]] || rmmod "${subnet_modules[$1]}"
}

# driver_interface DRIVER ADAPTER [PORT]: prints its name, if no host has it yet.
driver_interface()
{
	local path

	for path in /sys/class/infiniband/"hcasim$2"/device/net/*; do
		file_is "$path/dev_port" $((${3:-1} - 1)) && [[ ! -e $path/parent ]] &&
			[[ $(ethtool -i "${path##*/}") == "driver: "${subnet_modules[$1]/ipoi[bB]/ipoi[bB]}$'\n'* ]] &&
			echo "${path##*/}" && return
	done
	return 1
}

# Hosts

# on_host HOST COMMAND...
on_host()
{
	ip netns exec "h$1" "${@:2}"
}

# spawn_on_host HOST COMMAND...: in the background, with the command's id in $!.
spawn_on_host()
{
	ip netns exec "h$1" "${@:2}" &
}

# host_create HOST: an empty namespace, with its sysfs at $SUBNET_DIR/hHOST.
host_create()
{
	[[ ! -d $SUBNET_DIR/h$1 ]] || return 0
	ip netns add "h$1" && mkdir -p "$SUBNET_DIR/h$1" &&
		nsenter --net="/run/netns/h$1" sh -ec "
			echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
			exec mount -t sysfs sysfs $SUBNET_DIR/h$1"
}

host_delete()
{
	umount "$SUBNET_DIR/h$1" && rmdir "$SUBNET_DIR/h$1" && ip netns delete "h$1"
}

adapter_has_no_connection()
{
	[[ $(<"$SIM/hcasim$1/qps") != *type=RC* ]]
}

# host_release HOST: before its interface goes. Stock frees its connections in
# the background and does not wait for that before it destroys their CQs, so it
# is taken down first. ibduo gets no such help.
host_release()
{
	local driver=${subnet_host_drivers[$1]-}

	unset "subnet_host_drivers[$1]"
	[[ $driver && $driver != ibduo && -d $SUBNET_DIR/h$1/class/net/ib0 ]] || return 0
	ip -netns "h$1" link set ib0 down &&
		wait_until "$SUBNET_PATIENCE" adapter_has_no_connection "$1"
}

# host_has_carrier HOST [INTERFACE]
host_has_carrier()
{
	file_is "$SUBNET_DIR/h$1/class/net/${2:-ib0}/operstate" up
}

# host_set_mode HOST datagram|connected: with the largest MTU when connected.
host_set_mode()
{
	local interface=$SUBNET_DIR/h$1/class/net/ib0

	echo "$2" >"$interface/mode" || return
	[[ $2 != connected ]] || echo 65520 >"$interface/mtu"
}

# host_address HOST: prints the commands for "ip -batch" that raise its ib0.
host_address()
{
	printf '%s\n' "link set lo up" "address add $NET4$1/24 dev ib0" \
		"address add $NET6$1/64 dev ib0 nodad" "link set ib0 up"
}

# host_attach HOST DRIVER [MODE]: like host_up, but does not wait for carrier.
host_attach()
{
	local interface

	interface=$(wait_until "$SUBNET_PATIENCE" driver_interface "$2" "$1") &&
		host_create "$1" && ip link set "$interface" netns "h$1" name ib0 || return
	subnet_host_drivers[$1]=$2
	[[ ! ${3-} ]] || host_set_mode "$1" "$3" || return
	host_address "$1" | ip -netns "h$1" -batch -
}

# host_up HOST DRIVER [datagram|connected]
host_up()
{
	host_attach "$@" && wait_until "$SUBNET_PATIENCE" host_has_carrier "$1"
}
