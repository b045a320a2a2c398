# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A second real machine, or a namespace, as $REMOTE_TYPE and $REMOTE_ARGS name it.

# Our programs, on the peer.
peer_tools=

# on_peer COMMAND...
on_peer()
{
	if [[ $REMOTE_TYPE == netns ]]; then
		nsenter --net="/run/netns/$REMOTE_ARGS" "$@"
	else
		# shellcheck disable=SC2029 # Quoted here, to reach the peer as they are.
		ssh -- "$REMOTE_ARGS" "PATH=${peer_tools@Q}:\$PATH:/usr/sbin; ${*@Q}"
	fi
}

# on_machine HOST COMMAND...
on_machine()
{
	if (($1 == 1)); then
		command "${@:2}"
	else
		on_peer "${@:2}"
	fi
}

peer_interface()
{
	local lines

	lines=$(on_peer ip -oneline address show to "${REMOTE_V4:-$REMOTE_V6}") &&
		[[ $lines =~ ^[0-9]+:\ ([^ ]+) ]] ||
		fail "the peer has no interface with the address ${REMOTE_V4:-$REMOTE_V6}" || return
	echo "${BASH_REMATCH[1]}"
}

# peer_prepare PROGRAM...: copies these of ours there.
peer_prepare()
{
	local path

	[[ ${REMOTE_TYPE-} =~ ^(ssh|netns)$ && ${REMOTE_ARGS-} && ${REMOTE_V4-}${REMOTE_V6-} ]] ||
		fail "set REMOTE_TYPE (ssh or netns), REMOTE_ARGS, and REMOTE_V4 or REMOTE_V6" || return
	[[ $REMOTE_TYPE == ssh ]] || return 0

	path=$(type -P "$1") && peer_tools=$(on_peer mktemp -d) &&
		tar -C "${path%/*}" -c "$@" | on_peer tar -C "$peer_tools" -x
}

peer_release()
{
	[[ ! $peer_tools ]] || on_peer rm -r "$peer_tools" || return
	peer_tools=
}
