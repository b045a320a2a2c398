# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Builds the kernels whose checkers catch what a distribution kernel survives.

# kernel_options debug|kcsan
kernel_options()
{
	entries "$GUEST_DIR/base.config"
	entries "$GUEST_DIR/$1.config"
}

# Kconfig drops an option silently when one of its dependencies is missing.
check_debug_config()
{
	local option lost=()

	for option in $(<wanted.config); do
		case $option in
		*=n) ! grep -q "^${option%n}" .config ;;
		*) grep -qxF "$option" .config ;;
		esac || lost+=("$option")
	done
	((${#lost[@]} == 0)) || die "the kernel did not take: ${lost[*]}"
}

# Checking the checkers' own tables would take a third of a guest's time.
compile_with_progress()
{
	nice make -j"$(nproc)" CFLAGS_KCSAN= {KASAN,UBSAN}_SANITIZE_{lockdep,debugobjects}.o=n \
		bzImage modules | mawk -W interactive '
		$1 == "CC" && ++files % 200 == 0 { print "    " files " files compiled" }'
}

# build_debug_kernel NAME: leaves boot/, lib/modules/ and headers, as Debian would.
build_debug_kernel()
{
	local out=$PWD

	need_host_packages bc bison flex libelf-dev mawk
	say "Building the $1 kernel, once (up to 20 CPU-minutes)"
	unpack_packages linux-source-6.12
	mkdir source boot
	tar -xf usr/src/linux-source-6.12.tar.xz -C source --strip-components=1 \
		--exclude='*/drivers/gpu/drm/amd/include' --exclude='*.dts*'
	(
		cd source || exit
		kernel_options "$1" >wanted.config
		quietly make KCONFIG_ALLCONFIG=wanted.config allnoconfig
		check_debug_config
		compile_with_progress
		cp arch/x86/boot/bzImage "$out/boot/vmlinuz-$1"
		quietly make INSTALL_MOD_PATH="$out" modules_install
		quietly make run-command \
			KBUILD_RUN_COMMAND="scripts/package/install-extmod-build $out/headers"
		cp .config "$out/headers/"
	)
	rm -rf source usr
}
