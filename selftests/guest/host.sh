# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What every host-side script shares: paths, messages and host tools.

set -euo pipefail
shopt -s inherit_errexit nullglob

GUEST_DIR=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
TOP=$(realpath "$GUEST_DIR/../..")
BUILD_DIR=$(realpath -m "${BUILD_DIR:-$TOP/build}")
CACHE=$(realpath -m "${IBDUO_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ibduo}")
PATH=$PATH:/usr/sbin:/sbin

# Variables given to our own make must not reach the kernel's.
unset MAKEFLAGS MFLAGS MAKELEVEL MAKEOVERRIDES

say()
{
	echo "==> $*" >&2
}

die()
{
	echo "${0##*/}: $*" >&2
	exit 2
}

# entries FILE: the lines of a list, without comments and blank lines.
entries()
{
	grep -Ev '^(#|$)' "$1"
}

# quietly COMMAND...: show a command's output only if it fails.
quietly()
{
	local output

	output=$("$@" 2>&1) && return
	tail -n 60 <<<"$output" >&2
	return 1
}

check_kernel_name()
{
	check_choices kernel "6.1 6.12 debug kcsan gcov" "$@"
}

missing_packages()
{
	local package

	for package; do
		[[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>&1) == installed ]] ||
			echo "$package"
	done
}

# need_host_packages PACKAGE...: the only place that changes the host.
need_host_packages()
(
	command -v apt-get >/dev/null ||
		die "the guest is made from Debian 12 packages, and this machine has no apt"
	[[ $(missing_packages "$@") ]] || exit 0

	mkdir -p "$CACHE"
	exec 9>"$CACHE/host.lock"
	flock 9
	mapfile -t missing < <(missing_packages "$@")
	((${#missing[@]})) || exit 0

	as_root=(env DEBIAN_FRONTEND=noninteractive)
	if ((EUID)); then
		command -v sudo >/dev/null ||
			die "as root, run: apt-get install --no-install-recommends ${missing[*]}"
		as_root=(sudo "${as_root[@]}")
	fi
	say "Installing on this machine: ${missing[*]}"
	# One broken third-party source should not stop us; the install will tell.
	quietly "${as_root[@]}" apt-get update || true
	quietly "${as_root[@]}" apt-get install -y --no-install-recommends \
		-o DPkg::Lock::Timeout=300 "${missing[@]}"
)

# pack DIRECTORY: an uncompressed initramfs segment, on standard output.
pack()
{
	(cd "$1" && find . -mindepth 1 -print0 | cpio --quiet -0 -o -H newc -R 0:0)
}

# sources PATH...: regular files, without what a plain make leaves among them.
sources()
{
	find "$@" -type f ! -name '.*' ! -name '*.o' ! -name '*.ko' ! -name '*.mod' \
		! -name '*.mod.c' ! -name modules.order ! -name probes.h | sort
}

# make_programs TARGET...: the user-space programs of programs.mk.
make_programs()
{
	make -s -j"$(nproc)" -f "$GUEST_DIR/programs.mk" TOP="$TOP" BUILD_DIR="$BUILD_DIR" "$@" >&2
}

# prepare_guest KERNEL: ahead of runs whose output goes to a log, so that
# progress and compiler errors are seen.
prepare_guest()
{
	check_kernel_name "$1"
	"$GUEST_DIR/setup" root >/dev/null
	say "Building for kernel $1"
	"$GUEST_DIR/build" "$1" >/dev/null
}

# check_choices KIND "KNOWN..." NAME...
check_choices()
{
	local name

	for name in "${@:3}"; do
		[[ " $2 " == *" $name "* && $name =~ ^[^\ ]+$ ]] || die "no $1 '$name': choose from $2"
	done
}
