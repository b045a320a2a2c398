# SPDX-License-Identifier: GPL-2.0

CONFIG_IBDUO ?= m
CONFIG_HCASIM ?= m

obj-$(CONFIG_IBDUO) += drivers/ibduo/
obj-$(CONFIG_HCASIM) += drivers/hcasim/
