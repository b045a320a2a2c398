# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Runs commands $JOBS at a time. As each ends, it calls the script's own
# "job_ended LABEL LOG STATUS SECONDS".

max_jobs=${JOBS:-$(($(nproc) > 4 ? $(nproc) / 2 : 2))}
[[ $max_jobs =~ ^[1-9][0-9]*$ ]] || die "JOBS takes a positive number"
declare -A running=()

reap_job()
{
	local pid='' status=0 began label log

	# Polled, because "wait -n" overlooks a job that has already ended.
	until [[ $pid ]]; do
		sleep 0.2
		for pid in "${!running[@]}" ""; do
			[[ -e /proc/$pid ]] || break
		done
	done
	wait "$pid" || status=$?
	read -r began label log <<<"${running[$pid]}"
	unset "running[$pid]"
	job_ended "$label" "$log" "$status" $((SECONDS - began))
}

# start_job LABEL LOG COMMAND...
start_job()
{
	((${#running[@]} < max_jobs)) || reap_job
	mkdir -p "${2%/*}"
	"${@:3}" >"$2" 2>&1 &
	running[$!]="$SECONDS $1 $2"
}

finish_jobs()
{
	while ((${#running[@]})); do
		reap_job
	done
}

stop_jobs()
{
	((${#running[@]} == 0)) || kill "${!running[@]}" 2>/dev/null || true
}

trap stop_jobs EXIT
