# SPDX-License-Identifier: GPL-2.0
#
# User-space programs, one per source file: helpers for the guest, and unit
# tests and the profiler for the host.

WARNINGS := -Wall -Wextra -Werror -Wno-unused-parameter
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_SHIMS := -I$(TOP)/selftests/unit/include

tools: $(patsubst $(TOP)/selftests/%.c,$(BUILD_DIR)/%,$(wildcard $(TOP)/selftests/tools/*.c))

$(BUILD_DIR)/tools/%: $(TOP)/selftests/tools/%.c
	@mkdir -p $(@D)
	gcc -O2 $(WARNINGS) -MMD -MP $(SHIMS) -I$(TOP)/drivers/ibduo/include -pthread -o $@ $< -lm

$(BUILD_DIR)/tools/misbehave: SHIMS := $(UNIT_SHIMS)

$(BUILD_DIR)/unit/%: $(TOP)/selftests/unit/%.c
	@mkdir -p $(@D)
	gcc -O1 -g $(WARNINGS) $(SANITIZERS) -MMD -MP $(UNIT_SHIMS) -I$(TOP)/drivers/ibduo/include -o $@ $<

$(BUILD_DIR)/bench/%.so: $(TOP)/selftests/bench/%.c
	@mkdir -p $(@D)
	gcc -O2 $(WARNINGS) -MMD -MP -shared -fPIC -o $@ $<

include $(TOP)/selftests/fuzz/fuzz.mk
-include $(wildcard $(BUILD_DIR)/tools/*.d $(BUILD_DIR)/unit/*.d $(BUILD_DIR)/bench/*.d)

.PHONY: tools
