# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The cache of things that are slow to make, and a private apt that fills it.

# cached NAME INPUTS BUILDER [ARGUMENT...]
#
# Print the directory that BUILDER made, running it there first if need be.
# The key covers INPUTS and the builder's own text, so nothing goes stale.
cached()
(
	name=$1 inputs=$2
	shift 2
	key=$({ echo "$inputs" "$@"; declare -f "$1"; } | sha256sum)
	dir=$CACHE/$name-${key:0:12}

	if [[ ! -e $dir/.complete ]]; then
		mkdir -p "$CACHE"
		exec 9>"$dir.lock"
		flock -n 9 || { say "Waiting for another run to prepare $name"; flock 9; }
	fi
	if [[ ! -e $dir/.complete ]]; then
		rm -rf "$dir"
		mkdir "$dir"
		cd "$dir" || exit
		"$@" >&2
		touch "$dir/.complete"
	fi
	echo "$dir"
)

# private_apt TOOL ARGUMENT...
#
# The machine's sources and proxies, but our own lists, none of its hooks, and
# no package counted as installed. It needs no privilege.
private_apt()
(
	state=$CACHE/apt
	mkdir -p "$state/lists/partial"
	exec 9>"$state/lock"
	flock 9

	: >"$state/status"
	cat >"$state/config" <<-EOF
		#clear APT::Update::Pre-Invoke;
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
		Dir::State "$state";
		Dir::State::status "$state/status";
		Dir::Cache "$state";
		Dir::Cache::pkgcache "pkgcache.bin";
		APT::Sandbox::User "$(id -un)";
		APT::Install-Recommends "false";
		Acquire::Languages "none";
		Acquire::Retries "3";
	EOF
	if [[ ! $(find "$state" -maxdepth 1 -name updated -mmin -60) ]]; then
		say "Fetching package lists into $state"
		quietly apt-get -c "$state/config" update && touch "$state/updated"
	fi
	"$1" -c "$state/config" "${@:2}"
)

# dependency_of PACKAGE PATTERN: the first direct dependency that matches.
dependency_of()
{
	private_apt apt-cache depends "$1" |
		awk -v pattern="$2" '/Depends:/ && $2 ~ pattern && !found++ { print $2 }' |
		grep . || die "apt does not offer $1; Debian 12 with its security updates is needed"
}

# with_dependencies PACKAGE...: all that installing these would bring.
with_dependencies()
{
	private_apt apt-get --simulate install "$@" | awk '$1 == "Inst" { print $2 }'
}

# unpack_packages PACKAGE...: into the current directory; no script of theirs runs.
unpack_packages()
{
	local deb

	mkdir .debs
	(cd .debs && quietly private_apt apt-get download "$@")
	for deb in .debs/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink --no-same-owner
	done
	rm -r .debs
}
