#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The kernel's own tests of the netdev netlink family, and ours in their style.
#
# guest: --cpus 2 --with kselftests
# kernels: 6.12

source lib/upstream.sh

upstream_start plain || exit

ktap_plan 4
ktap_test "queues name their NAPIs and count their own traffic" totals_are lib/netdev-queues.py 4
ktap_test "queues.py passes 2" totals_are $UPSTREAM/queues.py 2
# InfiniBand has neither Ethernet's pause frames nor its FEC settings.
ktap_test "stats.py passes 3 and expects 2 to fail" totals_are $UPSTREAM/stats.py 3 2
ktap_test "nothing is left" subnet_stop
ktap_finish
