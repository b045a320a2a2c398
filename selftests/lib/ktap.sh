# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# KTAP output for shell tests:
#
#	ktap_plan 2
#	ktap_test "the link comes up" link_is_up a
#	ktap_test "ping answers" ping -c1 192.0.2.2
#	ktap_finish

ktap_planned=0
ktap_count=0
ktap_failures=0

# ktap_plan COUNT: call it first, so that a test which dies early is noticed.
ktap_plan()
{
	ktap_planned=$1
	echo "KTAP version 1"
	echo "1..$1"
}

ktap_note()
{
	printf '# %s\n' "${*//$'\n'/$'\n'# }"
}

# ktap_result STATUS DESCRIPTION: status 0 passes.
ktap_result()
{
	ktap_count=$((ktap_count + 1))
	if (($1)); then
		ktap_failures=$((ktap_failures + 1))
		printf 'not '
	fi
	echo "ok $ktap_count $2"
}

# ktap_test DESCRIPTION COMMAND...: runs in this shell; output becomes notes.
ktap_test()
{
	local ktap_description=$1 ktap_status=0 ktap_output

	shift
	ktap_output=$(mktemp)
	"$@" >"$ktap_output" 2>&1 || ktap_status=$?
	[[ ! -s $ktap_output ]] || ktap_note "$(<"$ktap_output")"
	rm -f "$ktap_output"
	ktap_result "$ktap_status" "$ktap_description"
}

ktap_finish()
{
	exit $((ktap_failures || ktap_count != ktap_planned))
}
