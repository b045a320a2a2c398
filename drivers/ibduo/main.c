// SPDX-License-Identifier: GPL-2.0
/* ibduo: IP over InfiniBand. */

#include <linux/module.h>

#include "iface/devlink.h"
#include "iface/ethernet.h"
#include "iface/rtnl.h"

static int __init ibduo_init(void)
{
	int err;

	err = ibduo_owners_init();
	if (err)
		return err;

	/* The link kind registers once, so it decides who drives the ports. */
	err = rtnl_link_register(&ibduo_link_ops);
	if (err == -EEXIST) {
		pr_err("ib_ipoib is loaded; unload it first with 'modprobe -r ib_ipoib'\n");
		/* modprobe would take EEXIST for success. */
		err = -EBUSY;
	}
	if (err)
		goto exit_owners;

	err = register_netdevice_notifier(&ibduo_ethernet_notifier);
	if (err)
		goto unregister_kind;

	ibduo_announce_init();
	err = ib_register_client(&ibduo_client);
	if (err)
		goto unregister_notifiers;
	return 0;

unregister_notifiers:
	ibduo_devlinks_exit();
	ibduo_announce_exit();
	unregister_netdevice_notifier(&ibduo_ethernet_notifier);
unregister_kind:
	rtnl_link_unregister(&ibduo_link_ops);
exit_owners:
	ibduo_owners_exit();
	return err;
}

static void __exit ibduo_exit(void)
{
	ib_unregister_client(&ibduo_client);
	ibduo_devlinks_exit();
	ibduo_announce_exit();
	unregister_netdevice_notifier(&ibduo_ethernet_notifier);
	rtnl_link_unregister(&ibduo_link_ops);
	ibduo_owners_exit();
}

module_init(ibduo_init);
module_exit(ibduo_exit);

MODULE_DESCRIPTION("IP over InfiniBand");
MODULE_LICENSE("GPL");
