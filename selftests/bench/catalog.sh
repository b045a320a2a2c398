# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# What the benchmark can measure, and on what.

ALL_ROWS="tcp udp latency memory children"
ALL_DRIVERS="ibduo ibduo-datagram ibduo-connected stock stock-connected veth"

# choose_from_catalog DEFAULT-ROWS DEFAULT-DRIVERS: sets "rows" and "drivers".
choose_from_catalog()
{
	IFS=', ' read -ra rows <<<"${ROWS:-$1}"
	IFS=', ' read -ra drivers <<<"${DRIVERS:-$2}"
	check_choices row "$ALL_ROWS" "${rows[@]}"
	check_choices driver "$ALL_DRIVERS" "${drivers[@]}"
	[[ ${REPEATS:-1} =~ ^[1-9][0-9]*$ ]] || die "REPEATS takes a positive number"
}
