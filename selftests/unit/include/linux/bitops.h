/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SHIM_LINUX_BITOPS_H
#define _SHIM_LINUX_BITOPS_H

#include <linux/types.h>

static inline s32 sign_extend32(u32 value, int sign_bit)
{
	u32 sign = 1U << sign_bit;

	return ((value & (2 * sign - 1)) ^ sign) - sign;
}

#endif
