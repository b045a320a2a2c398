// SPDX-License-Identifier: GPL-2.0
/*
 * Kbuild compiles this once for each PROBE_x, and defines IBDUO_HAVE_x where
 * that succeeds. Distributions backport, so version numbers say too little.
 */

#ifdef PROBE_BIG_TCP_IPV4
#include <linux/netdevice.h>
static_assert(sizeof_field(struct net_device, gso_ipv4_max_size));
#endif

#ifdef PROBE_DEVLINK_SET_EXTACK
#include <net/devlink.h>
static_assert(__same_type(((struct devlink_param *)0)->set,
			  int (*)(struct devlink *, u32,
				  struct devlink_param_gset_ctx *,
				  struct netlink_ext_ack *)));
#endif

#ifdef PROBE_JUMBO_OPTION
#include <net/ipv6.h>
static_assert(sizeof(ipv6_has_hopopt_jumbo(NULL)));
#endif

#ifdef PROBE_NET_GSO_H
#include <net/gso.h>
#endif

#ifdef PROBE_PAGE_POOL_NETDEV
#include <net/page_pool/helpers.h>
static_assert(sizeof_field(struct page_pool_params, netdev));
#endif

#ifdef PROBE_QUEUE_NAPI
#include <linux/netdevice.h>
static_assert(sizeof(netif_queue_set_napi(NULL, 0, 0, NULL), 1));
#endif

#ifdef PROBE_QUEUE_STATS
#include <net/netdev_queues.h>
static_assert(sizeof(struct netdev_stat_ops));
#endif

#ifdef PROBE_SA_UNSIGNED_PATH_COUNT
#include <rdma/ib_sa.h>
void probe(int status, struct sa_path_rec *rec, unsigned int count, void *data);
static_assert(sizeof(ib_sa_path_rec_get(NULL, NULL, 0, NULL, 0, 0, 0, probe,
					NULL, NULL)));
#endif
