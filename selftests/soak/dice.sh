# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Seeded choices, and the log of what was chosen. Unlike $RANDOM, the sequence is
# the same in every version of bash.

dice_state=0
exec {dice_log}>&1

# roll VARIABLE CHOICE...
roll()
{
	local dice_choices=("${@:2}")

	dice_state=$((dice_state * 6364136223846793005 + 1442695040888963407))
	printf -v "$1" %s "${dice_choices[(dice_state >> 33 & 0x7fffffff) % ($# - 1)]}"
}

# roll_words VARIABLE TEMPLATE: chooses within each word such as "on|off".
roll_words()
{
	local dice_word dice_words dice_options dice_text=''

	read -ra dice_words <<<"$2"
	for dice_word in "${dice_words[@]}"; do
		IFS='|' read -ra dice_options <<<"$dice_word"
		roll dice_word "${dice_options[@]}"
		dice_text+=" $dice_word"
	done
	printf -v "$1" %s "${dice_text# }"
}

# roll_line VARIABLE TEMPLATE...
roll_line()
{
	local dice_line

	roll dice_line "${@:2}"
	roll_words "$1" "$dice_line"
}

# In the kernel's log too, where a warning then follows the step that caused it.
log()
{
	local uptime

	read -r uptime _ </proc/uptime
	echo "# [$uptime] $*" >&"$dice_log"
	echo "soak: $*" >/dev/kmsg
}
