# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local
HOOKS ?= /etc/initramfs-tools/hooks
BUILD_DIR ?= build
RELEASE = $(shell cut -sd\" -f2 '$(KDIR)/include/generated/utsrelease.h')

define HELP
make [KDIR=DIR]   build the modules against a kernel's headers
make install      install ibduo.ko and ibduo-switch; 'make uninstall' removes them
make deb          build the ibduo-dkms package
make demo         run ping and iperf3 over a simulated subnet, in a guest
make shell        get a prompt in that guest
make test         run the tests on Linux 6.1 and 6.12 [TEST=NAME] [KERNEL=6.1] [ALL=1]
make test-faults  run the fault scenarios
make test-roce    run the tests on Soft-RoCE
make test-scale   run 64 hosts, and one with 10,000 peers
make test-package install, switch, reboot and roll back, in a guest
make test-cross   compile in a kernel tree for arm64 and 32-bit big-endian PowerPC
make soak         mix traffic, commands and faults [SEED=1] [DURATION=60]
make fuzz         fuzz the parsers [DURATION=60]
make test-debug   run the tests on a KASAN and lockdep kernel [TEST=NAME]
make coverage     run them under gcov, and list the lines that they miss
make test-hw      run those that can on real adapters NETIF=ib0 REMOTE_...=
make bench        compare with ib_ipoib [QUICK=1] [ROWS=tcp] [DRIVERS=ibduo] [NETIF=ib0]
make bench-cores  show how eight flows spread over four CPUs, and their locks
make profile      count instructions per function [ROWS=tcp] [DRIVERS=ibduo]
make lint         run checkpatch, sparse, W=1 and the script linters
make clean        remove what was built; the cache of guest parts stays

Documentation/testing.rst has the details.
endef

modules:
	@test -e '$(KDIR)/Makefile' || { \
		echo "No kernel headers in $(KDIR)."; \
		echo "Install them (on Debian, linux-headers-$$(uname -r)) or set KDIR."; \
		echo "'make demo' and 'make test' need none: they fetch their own."; \
		exit 1; } >&2
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' modules

# Installs the driver alone. The kernel's rule skips depmod without a System.map.
install:
	$(MAKE) modules CONFIG_HCASIM=n
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' INSTALL_MOD_PATH='$(DESTDIR)' INSTALL_MOD_DIR=updates \
		DEPMOD=true modules_install
	$(MAKE) install-tools
	$(if $(DESTDIR),,depmod '$(RELEASE)')

install-tools:
	install -D packaging/ibduo-switch '$(DESTDIR)$(PREFIX)/sbin/ibduo-switch'
	install -D packaging/initramfs-hook '$(DESTDIR)$(HOOKS)/ibduo'

uninstall:
	@test -n '$(RELEASE)' || { echo 'No kernel headers in $(KDIR); set KDIR or RELEASE.' >&2; exit 1; }
	rm -f '$(DESTDIR)$(PREFIX)/sbin/ibduo-switch' '$(DESTDIR)$(HOOKS)/ibduo' \
		'$(DESTDIR)/etc/modprobe.d/ibduo-switch.conf' \
		'$(DESTDIR)/lib/modules/$(RELEASE)'/updates/drivers/ibduo/ibduo.ko*
	$(if $(DESTDIR),,depmod '$(RELEASE)')

deb:
	@packaging/build-deb '$(BUILD_DIR)'

# The scripts read TEST, KERNEL, ROWS and DRIVERS from their environment.
test:
	@selftests/run

test-faults test-roce test-scale:
	@SUITE=$(@:test-%=%) selftests/run

test-package:
	@selftests/package/run

test-cross:
	@selftests/cross

soak:
	@selftests/soak/run

fuzz:
	@selftests/fuzz/run

test-debug:
	@KERNEL=debug selftests/run

coverage:
	@selftests/coverage

test-hw:
	@selftests/run --hardware

demo:
	@selftests/guest/run --kernel "$${KERNEL:-6.12}" demo/tour

shell:
	@selftests/guest/run --kernel "$${KERNEL:-6.12}" --interactive demo/shell

bench:
	@selftests/bench/run

bench-cores:
	@selftests/bench/cores

profile:
	@selftests/bench/profile

lint:
	@.ci/lint

clean:
	rm -rf build Module.symvers modules.order .*.cmd .module-common.o
	find drivers -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' -o -name '*.mod.c' \
		-o -name '.*.cmd' -o -name '.*.d' -o -name modules.order -o -name probes.h \) -delete

help:
	@: $(info $(HELP))

.PHONY: modules install install-tools uninstall deb test test-faults test-roce test-scale \
	test-package test-cross soak fuzz test-debug coverage test-hw demo shell bench bench-cores \
	profile lint clean help
