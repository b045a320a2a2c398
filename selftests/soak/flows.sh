# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The traffic of one round. TCP must arrive whole, however long it is held up.
# UDP may be lost, but never damaged or repeated.

GROUP=239.1.2.3
TCP="-T $((RECOVERY * 2000))"
FLOWS=(
	"$TCP -r 5|10 -s 1-200000"
	"$TCP -r 5|10 -s 1-200000 -z"
	"$TCP -r 5|20 -s 1-20000 -f 2|3"
	"-u -l -o -r 20|50 -s 8-1200"
	"-u -l -o -r 5|10 -s 8-30000"
	"-u -l -o -r 5|10 -s 500-1200 -g 4|40 -G"
)

declare -A flows=()

# flow_start FROM TO ADDRESS OPTIONS
flow_start()
{
	local seed report=/run/flow.${#flows[@]}

	roll seed {1..99}
	log "flow ${#flows[@]}: xfer $4 h$1 h$2=$3"
	: >"$report"
	# shellcheck disable=SC2086 # The options are several words.
	xfer -a -n 0 -S "$seed" $4 "h$1" "h$2=$3" &>"$report" &
	flows[$!]=$report
}

# Host 1 is always busy, since faults there then have something to hit.
flows_start()
{
	local pair options network report pairs

	roll_words pairs "12|13 21|31 14|24|34 41|42|43 23|32"
	for pair in $pairs; do
		roll_line options "${FLOWS[@]}"
		# Linux 6.1 segments UDP only for a device that sums, and stock does not.
		[[ $pair != 4? ]] || options=${options% -g *}
		roll network "$NET4" "$NET6"
		flow_start "${pair:0:1}" "${pair:1}" "$network${pair:1}" "$options"
	done
	roll_line options "${FLOWS[@]}"
	flow_start 1 2 "${CHILD_NET}2" "$options"
	roll pair 12 21 31 43
	flow_start "${pair:0:1}" "${pair:1}" $GROUP "-u -l -o -r 10 -s 8-1200"

	for report in "${flows[@]}"; do
		wait_until "$RECOVERY" test -s "$report" || return
	done
}

flows_finish()
{
	local pid status=0 text

	kill "${!flows[@]}"
	for pid in "${!flows[@]}"; do
		wait "$pid" || fail "flow ${flows[$pid]##*.} failed" || status=1
		text=$(<"${flows[$pid]}")
		text=${text//arriving$'\n'/}
		log "flow ${flows[$pid]##*.}: ${text//$'\n'/; }"
	done
	flows=()
	return $status
}
