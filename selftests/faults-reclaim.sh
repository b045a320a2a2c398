#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A write over NFS that memory cannot hold ends intact, although reclaim has to
# wait for a connection that breaks each second.
#
# suite: faults
# guest: --icount --memory 1
# kernels: 6.1 6.12
# routine: 6.12

source lib/faults.sh

FILE_MIB=$(rounds 256 64)
# Odd, so that a misplaced page changes the sum.
PIECE_BYTES=1048573
FREE_MIB=24
FOR_EVER=2147483647
# Insecure ports, asynchronous, no subtree check, and a given fsid.
EXPORT_FLAGS=$((0x2 | 0x10 | 0x400 | 0x2000))

# Fills the kernel's caches as mountd would, which saves the guest its packages.
serve()
{
	modprobe -a nfsd nfsv4 && mkdir /export /import /ballast &&
		mount -t tmpfs -o size=100% export /export && in_net 2 bash -e <<-EOF
		mount -t nfsd nfsd /proc/fs/nfsd
		cd /proc/fs/nfsd
		echo -3 +4 >versions
		echo 10 >nfsv4gracetime
		echo tcp 2049 >portlist
		echo 2 >threads
		cd /proc/net/rpc
		echo nfsd ${NET4}1 $FOR_EVER client >auth.unix.ip/channel
		echo client /export $FOR_EVER $EXPORT_FLAGS 65534 65534 0 >nfsd.export/channel
		echo client 1 '\\x00000000' $FOR_EVER /export >nfsd.fh/channel
	EOF
}

mount_export()
{
	in_net 1 mount -t nfs4 -o "vers=4.2,addr=${NET4}2,clientaddr=${NET4}1" "${NET4}2:/" /import
}

# Memory that cannot be reclaimed makes the guest small. The server takes its share
# now, or it would have to wait for the client that waits for it.
take_memory()
{
	local available

	fallocate -l $((FILE_MIB * PIECE_BYTES)) /export/file || return
	# Smaller reserves, which MemAvailable leaves out.
	sysctl -q vm.min_free_kbytes=4096 vm.percpu_pagelist_high_fraction=1024 vm.drop_caches=3 || return
	read -r _ available _ < <(grep MemAvailable /proc/meminfo)
	mount -t tmpfs -o size=100% ballast /ballast &&
		fallocate -l $((available / 1024 - FREE_MIB))M /ballast/file
}

contents()
{
	local pieces=() i

	for ((i = 0; i < FILE_MIB; i++)); do
		pieces+=(/tmp/piece)
	done
	cat "${pieces[@]}"
}

write_file()
{
	contents | dd of=/import/file bs=64K conv=notrunc,fsync status=none
}

# Each end in turn. Between connections there is none to break.
break_each_second()
{
	local host=1 qpn

	while pause 1 && [[ -e /proc/$1 ]]; do
		qpn=$(qpn_of "$host" type=RC 2>/dev/null) && sim_set "$host" break "qp $qpn"
		host=$((3 - host))
	done
}

write_while_breaking()
{
	local writer

	within $((FILE_MIB * 1000)) "$FILE_MIB MiB written" write_file &
	writer=$!
	break_each_second "$writer"
	wait "$writer"
}

reclaimed()
{
	echo $(($(file_value /proc/vmstat pgsteal_kswapd) + $(file_value /proc/vmstat pgsteal_direct)))
}

survives()
{
	local before

	head -c "$PIECE_BYTES" /dev/urandom >/tmp/piece && take_memory && before=$(reclaimed) &&
		sim_set 1 rate_mbps 50 &&
		sim_counting 1 fault_break '>= 3' write_while_breaking || return
	before=$(($(reclaimed) - before))
	echo "$(($(sim_counter 1 fault_break) + $(sim_counter 2 fault_break))) breaks, $before pages reclaimed"
	rm /ballast/file && expect "$before > 4000" &&
		matches "$(cksum </export/file)" "$(contents | cksum)" && checksums_held 1 2
}

stop()
{
	umount /import && echo 0 >/proc/fs/nfsd/threads && umount /proc/fs/nfsd && subnet_stop
}

subnet_start 2 && hosts_up "$DRIVER:connected" 1 2 && connects 1 2 && serve && mount_export || exit

ktap_plan 2
fault_case "the file arrives intact" survives
ktap_test "nothing is left" stop
ktap_finish
