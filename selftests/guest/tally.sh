# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Adds up runs whose KTAP is shown as it comes.

passed=0 failed=0

# tally LOG COMMAND...
tally()
{
	local log=$1 status=0 good bad

	mkdir -p "${log%/*}"
	"${@:2}" 2>&1 | tee "$log" || status=$?
	read -r good bad < <(awk -v status="$status" -f "$TOP/selftests/lib/ktap.awk" "$log")
	passed=$((passed + good)) failed=$((failed + bad))
	((bad == 0)) || say "That failed; all of it is in $log"
}

tally_finish()
{
	echo "$passed passed, $failed failed"
	exit $((failed != 0))
}

# need_numbers VARIABLE...: each holds one.
need_numbers()
{
	local name

	for name; do
		[[ ${!name} =~ ^[1-9][0-9]{0,8}$ ]] || die "$name takes a positive number, not '${!name}'"
	done
}
