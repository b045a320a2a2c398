#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The kernel's own tests of traffic and checksums.
#
# guest: --icount --with kselftests
# kernels: 6.12

source lib/upstream.sh

# checksums EXPRESS CONDITION: the condition is on host 1's counters.
checksums()
{
	set_express 1 "$1" && set_express 2 "$1" &&
		counting 1 "$2" totals_are "$UPSTREAM"/hw/csum.py 12
}

# Like veth, express would hand host 2 packets with no checksum yet to verify.
upstream_start offload && in_net 2 ethtool -K ib0 rx off >/dev/null || exit

ktap_plan 4
ktap_test "ping.py passes 3" totals_are $UPSTREAM/ping.py 3
ktap_test "hw/csum.py passes 12 with the adapter's checksums" \
	checksums off 'tx_csum_adapter && rx_csum_adapter'
ktap_test "hw/csum.py passes 12 over express" \
	checksums on 'tx_express_packets && rx_express_packets'
ktap_test "nothing is left" subnet_stop
ktap_finish
