#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The simulator keeps the rules of verbs, as its built-in checks see them.
#
# guest: --cpus 4 --append swiotlb=force
# routine: 6.1 debug

source lib/hcasim.sh

passes()
{
	echo "$1" >"$SIM/selftest" || fail "$(dmesg | grep "hcasim: .*expected" | tail -n5)"
}

subnet_start 1 && adapter_add 2 offload || exit
mapfile -t checks <"$SIM/selftest"

ktap_plan $((${#checks[@]} + 1))
for check in "${checks[@]}"; do
	ktap_test "${check//_/ }" passes "$check"
done
ktap_test "nothing is left" subnet_stop
ktap_finish
