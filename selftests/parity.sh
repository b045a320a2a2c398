#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Takes the same steps under ib_ipoib and under ibduo, and compares what an
# administrator sees. Documentation/admin.rst lists the deliberate differences.
#
# guest: --cpus 1
# routine: 6.12

source lib/ibduo.sh
source lib/transcript.sh

SUBJECTS=(identity mode_and_mtu sysfs_children netlink_children namespaces guid virtual_functions)
SUBNET_PARTITIONS="Red=0x0001, ipoib, mtu=4: ALL=full;"

# record DRIVER
record()
{
	local subject

	subnet_start 2 && hosts_up "$1" 1 2 || return
	for subject in "${SUBJECTS[@]}"; do
		"steps_$subject" >"/out/$subject.$1" 2>&1
	done
	subnet_stop
}

# Two transcripts of nothing but refusals would be alike too.
alike()
{
	grep -q ': done$' "/out/$1.stock" || fail "stock did nothing" || return
	diff "/out/$1.stock" "/out/$1.ibduo"
}

ktap_plan $((2 + ${#SUBJECTS[@]}))
ktap_test "the steps run under ib_ipoib" record stock
ktap_test "the steps run under ibduo" record ibduo
for subject in "${SUBJECTS[@]}"; do
	ktap_test "same ${subject//_/ }" alike "$subject"
done
ktap_finish
