# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# What to measure, and the guests that it takes.

BENCH=$TOP/selftests/bench
PLUGIN=$BUILD_DIR/bench/profile-plugin.so
kernel=${KERNEL:-6.12}

need_host_packages python3
export PYTHONDONTWRITEBYTECODE=1

# Sets "plan" to a line of "SETUP ROW..." for each guest.
make_plan()
{
	local lines

	lines=$(python3 "$BENCH/catalog.py" "${ROWS-}" "${DRIVERS-}" "${QUICK-}")
	mapfile -t plan <<<"$lines"
}

prepare_guests()
{
	prepare_guest "$kernel"
	[[ ${plan[*]} != *@6.1* ]] || prepare_guest 6.1
	make_programs "$PLUGIN"
}

# guest_options SETUP ROWS: sets "options".
guest_options()
{
	options=(--icount --kernel "$kernel" --timeout 1800)
	case $1 in
	*@6.1) options+=(--kernel 6.1) ;;
	*@bounce) options+=(--append "swiotlb=131072,force") ;;
	*@no-zeroing) options+=(--append init_on_alloc=0) ;;
	esac
	# Each of stock's interfaces takes 20 MiB.
	[[ $2 != *peers* && $2 != *first-packet* ]] || options+=(--memory 4)
	[[ $1 != stock* || $2 != *children* ]] || options+=(--memory 7)
}
