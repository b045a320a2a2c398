# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The guest's files: a root that every guest has, and layers that tests ask for.
#
# They live in the guest's memory. It starts programs fastest that way, and
# under --icount no timer can fire just because the host's disk was slow.

KSELFTESTS=usr/src/linux/tools/testing/selftests

# guest_packages PACKAGE...: with their dependencies, less what only installs them.
guest_packages()
{
	with_dependencies "$@" |
		grep -Ev '^(perl|dpkg$|debconf$|libdb5|libgdbm|usrmerge$)' | sort
}

root_packages()
{
	local packages

	mapfile -t packages < <(entries "$GUEST_DIR/packages.txt")
	guest_packages "${packages[@]}" | grep -v ^libperl
}

# make_layer RECIPE [ARGUMENT...]: the recipe fills the current directory.
make_layer()
{
	local name

	say "Unpacking the guest's programs into $PWD"
	mkdir tree
	cd tree || exit
	for name in bin sbin lib lib64; do
		mkdir -p "usr/$name"
		ln -s "usr/$name" "$name"
	done
	mkdir run var
	ln -s ../run var/run
	"$@"
	rm -rf usr/share/{bash-completion,doc,info,lintian,locale,man,perl5} usr/lib/*/{gconv,perl}
	cd ..
	pack tree >layer.cpio
	rm -rf tree
}

fill_root()
{
	local packages

	mapfile -t packages < <(root_packages)
	unpack_packages "${packages[@]}"

	# What the packages' own scripts would have done.
	mkdir -p dev proc sys tmp root out var/{cache,lib,log,tmp}
	chmod 1777 tmp var/tmp
	ln -s mawk usr/bin/awk
	ln -s ../proc/self/mounts etc/mtab
	printf '%s:x:%d:%d::/root:/bin/bash\n' root 0 0 tcpdump 100 100 nobody 65534 65534 >etc/passwd
	printf '%s:x:%d:\n' root 0 tcpdump 100 nogroup 65534 >etc/group
	printf '%s localhost\n' 127.0.0.1 ::1 >etc/hosts
	printf '%s: files\n' passwd group hosts >etc/nsswitch.conf
}

# fill_packages PACKAGE...: all that they need and the root lacks.
fill_packages()
{
	local packages

	mapfile -t packages < <(guest_packages "$@" | comm -23 - <(root_packages))
	((${#packages[@]})) || die "the guest's root has $* already, or apt does not offer it"
	unpack_packages "${packages[@]}"
}

# The kernel's own driver tests, and the Python that runs them.
fill_kselftests()
{
	fill_packages python3 python3-yaml
	unpack_packages linux-source-6.12
	mkdir usr/src/linux
	tar -xf usr/src/linux-source-6.12.tar.xz -C usr/src/linux --strip-components=1 --wildcards \
		'*/tools/testing/selftests/'{drivers/net,net/lib,kselftest.h} \
		'*/tools/net/ynl' '*/Documentation/netlink/specs'
	rm -r usr/src/linux-*.xz
	gcc -O2 -I$KSELFTESTS -o $KSELFTESTS/net/lib/csum{,.c}

	# Compiling its library under emulation would take Python seconds at each boot.
	PYTHONHOME=$PWD/usr LD_LIBRARY_PATH=$PWD/usr/lib/x86_64-linux-gnu:$PWD/lib/x86_64-linux-gnu \
		usr/bin/python3 -m compileall -qf --invalidation-mode unchecked-hash -s "$PWD" -p / \
		usr/lib/python3* usr/src/linux/tools
}

# What installs, loads and names a driver. DKMS comes without its compiler.
fill_installer()
{
	fill_packages initramfs-tools libc-bin systemd tar udev libbz2-1.0 libmd0
	unpack_packages dkms dpkg
}

# layer root|kselftests|installer|PACKAGE: prints the directory that holds its layer.cpio.
layer()
{
	local recipe=(fill_packages "$1") inputs

	[[ ! $1 =~ ^(root|kselftests|installer)$ ]] || recipe=("fill_$1")
	inputs=$(entries "$GUEST_DIR/packages.txt"; declare -f {guest,root,fill}_packages "${recipe[0]}")
	cached "layer-$1" "$inputs" make_layer "${recipe[@]}"
}
