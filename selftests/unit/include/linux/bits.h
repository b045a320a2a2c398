/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SHIM_LINUX_BITS_H
#define _SHIM_LINUX_BITS_H

#define BIT(bit)		(1UL << (bit))
#define GENMASK(high, low)	(BIT((high) + 1) - BIT(low))

#endif
