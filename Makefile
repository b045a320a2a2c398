# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build

define HELP
make [KDIR=DIR]   build the modules against a kernel's headers
make demo         run ping and iperf3 over a simulated subnet, in a guest
make shell        get a prompt in that guest
make test         run the tests on Linux 6.1 and 6.12 [TEST=NAME] [KERNEL=6.1] [ALL=1]
make test-faults  run the fault scenarios
make test-roce    run the tests on Soft-RoCE
make test-scale   run 64 hosts, and one with 10,000 peers
make soak         mix traffic, commands and faults [SEED=1] [DURATION=60]
make fuzz         fuzz the parsers [DURATION=60]
make test-debug   run them on a KASAN and lockdep kernel [TEST=NAME]
make coverage     run them under gcov, and list the lines that they miss
make test-hw      run those that can on real adapters NETIF=ib0 REMOTE_...=
make bench        compare with ib_ipoib and veth [ROWS=tcp] [DRIVERS=ibduo]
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

# The scripts read TEST, KERNEL, ROWS and DRIVERS from their environment.
test:
	@selftests/run

test-faults test-roce test-scale:
	@SUITE=$(@:test-%=%) selftests/run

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

.PHONY: modules test test-faults test-roce test-scale soak fuzz test-debug coverage test-hw demo shell bench profile lint clean help
