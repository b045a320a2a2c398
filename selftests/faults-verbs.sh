#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each verb fails in turn, from loading the driver to closing its interface.
#
# suite: faults
# guest: --icount
# routine: 6.12

source lib/walk.sh

! kernel_is_slow || [[ ${FULL-} ]] || WALK_STRIDE=4

verb_arm()
{
	sim_set 1 fail_verb "$1"
}

verb_fired()
{
	file_is "$SIM/hcasim1/fail_verb" 0
}

verb_disarm()
{
	verb_arm 0
}

walk_start || exit

ktap_plan 7
fault_case "load" walk verb load
hosts_up_silent "$DRIVER:connected" 1 2 || exit
for step in add_child open connect reconfigure close; do
	fault_case "${step/_/ a }" walk verb $step
done
ktap_test "nothing is left" subnet_stop
ktap_finish
