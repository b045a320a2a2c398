/* SPDX-License-Identifier: GPL-2.0 */
/* Of the kernels that compat.h tells apart, the shims are one that has this. */
#define IBDUO_HAVE_JUMBO_OPTION 1
