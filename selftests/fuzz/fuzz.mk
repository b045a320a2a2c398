# SPDX-License-Identifier: GPL-2.0
#
# The fuzz targets: the driver's own receive path, built against shim/.

FUZZ := $(TOP)/selftests/fuzz
FUZZ_OUT := $(BUILD_DIR)/fuzz

# shim/kernel.h stands for all of these.
EMPTY_HEADERS := $(addprefix $(FUZZ_OUT)/include/, rdma/ib_verbs.h trace/events/ibduo.h \
	$(addprefix net/, ipv6.h netdev_queues.h page_pool.h) \
	$(addprefix linux/, bitfield.h dim.h irq_work.h jhash.h ktime.h netdevice.h percpu.h \
		random.h sizes.h skbuff.h u64_stats_sync.h))

REASONS := $(FUZZ_OUT)/include/drop-reasons.h

FUZZ_DRIVER := $(addprefix $(FUZZ_OUT)/driver/, buffer.o endpoint.o express.o parse.o pool.o \
	receiver.o rx.o stats.o)
FUZZ_RIG := $(patsubst $(FUZZ)/%.c,$(FUZZ_OUT)/%.o,$(wildcard $(FUZZ)/rig/*.c))

# Not as PIE, which this ASan cannot place under some kernels' address randomisation.
FUZZ_CC := clang-14 -O1 -g $(WARNINGS) -Wno-sign-compare $(SANITIZERS) -fno-pie \
	-fno-strict-aliasing -ffunction-sections -D_GNU_SOURCE -MMD -MP -include kernel.h \
	-I$(FUZZ)/shim -I$(FUZZ_OUT)/include $(UNIT_SHIMS) -I$(TOP)/drivers/ibduo/include -I$(TOP)/drivers/ibduo

$(EMPTY_HEADERS):
	@mkdir -p $(@D)
	touch $@

$(REASONS): $(TOP)/drivers/ibduo/datapath/stats.c
	@mkdir -p $(@D)
	grep -o 'SKB_DROP_REASON_[A-Z_]*' $< | sort -u | sed 's/$$/,/' >$@

$(FUZZ_OUT)/driver/%.o: $(TOP)/drivers/ibduo/datapath/%.c | $(EMPTY_HEADERS) $(REASONS)
	@mkdir -p $(@D)
	$(FUZZ_CC) -fsanitize=fuzzer-no-link -fprofile-instr-generate -fcoverage-mapping -c -o $@ $<

$(FUZZ_OUT)/%.o: $(FUZZ)/%.c | $(EMPTY_HEADERS) $(REASONS)
	@mkdir -p $(@D)
	$(FUZZ_CC) -c -o $@ $<

$(FUZZ_OUT)/control: $(FUZZ_OUT)/driver/parse.o
$(FUZZ_OUT)/express $(FUZZ_OUT)/frames: $(FUZZ_DRIVER) $(FUZZ_RIG)

$(patsubst $(FUZZ)/%.c,$(FUZZ_OUT)/%,$(wildcard $(FUZZ)/*.c)): %: %.o
	clang-14 $(SANITIZERS) -fsanitize=fuzzer -fprofile-instr-generate -no-pie \
		-Wl,--gc-sections -o $@ $^

-include $(wildcard $(FUZZ_OUT)/*.d $(FUZZ_OUT)/*/*.d)
