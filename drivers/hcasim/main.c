// SPDX-License-Identifier: GPL-2.0
/* hcasim: software InfiniBand adapters on a software switch. */

#include <linux/debugfs.h>
#include <linux/module.h>

#include "debugfs.h"
#include "sa.h"
#include "switch.h"

static int __init hcasim_init(void)
{
	if (!debugfs_initialized()) {
		pr_err("the simulator is controlled through debugfs, which this kernel lacks\n");
		return -ENODEV;
	}

	hcasim_switch_init();
	hcasim_debugfs_init();
	return 0;
}

static void __exit hcasim_exit(void)
{
	hcasim_debugfs_exit();
	hcasim_sa_exit();
}

module_init(hcasim_init);
module_exit(hcasim_exit);

MODULE_DESCRIPTION("Simulated InfiniBand adapters and switch");
MODULE_LICENSE("GPL");
