# SPDX-License-Identifier: GPL-2.0

export CONFIG_IBDUO ?= m
export CONFIG_HCASIM ?= m

obj-$(CONFIG_IBDUO) += drivers/ibduo/
obj-$(CONFIG_HCASIM) += drivers/hcasim/
# For the test guests only: selftests/guest/build turns it on.
obj-$(CONFIG_BADPEER) += drivers/badpeer/
