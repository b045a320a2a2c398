// SPDX-License-Identifier: GPL-2.0
/* Address handles. A send reads its handle when it leaves, not when posted. */

#include <rdma/ib_cache.h>

#include "adapter.h"
#include "ah.h"

#define GRH_VERSION		6
#define GRH_NEXT_HEADER_BTH	0x1b

static int hcasim_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			    struct ib_udata *udata)
{
	const struct ib_global_route *route = rdma_ah_read_grh(init->ah_attr);
	struct hcasim_ah *ah = to_ah(ibah);

	might_sleep_if(init->flags & RDMA_CREATE_AH_SLEEPABLE);

	if (init->ah_attr->type != RDMA_AH_ATTR_TYPE_IB)
		return -EINVAL;

	ah->attr = *init->ah_attr;
	/* The reference is the core's. */
	ah->attr.grh.sgid_attr = NULL;
	if (ah->attr.ah_flags & IB_AH_GRH) {
		ah->grh.version_tclass_flow =
			cpu_to_be32(GRH_VERSION << 28 | route->traffic_class << 20 |
				    (route->flow_label & IB_GRH_FLOWLABEL_MASK));
		ah->grh.next_hdr = GRH_NEXT_HEADER_BTH;
		ah->grh.hop_limit = route->hop_limit;
		ah->grh.sgid = route->sgid_attr->gid;
		ah->grh.dgid = route->dgid;
	}
	return hcasim_ledger_add(&to_adapter(ibah->device)->ledger, HCASIM_AH);
}

/* Optional on paper, but SA queries and long MADs fail without it. */
static int hcasim_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = to_ah(ibah)->attr;
	return 0;
}

static int hcasim_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	might_sleep_if(flags & RDMA_DESTROY_AH_SLEEPABLE);

	hcasim_ledger_remove(&to_adapter(ibah->device)->ledger, HCASIM_AH);
	return 0;
}

const struct ib_device_ops hcasim_ah_ops = {
	.create_ah = hcasim_create_ah,
	/* For MADs from user space, such as the subnet manager's. */
	.create_user_ah = hcasim_create_ah,
	.query_ah = hcasim_query_ah,
	.destroy_ah = hcasim_destroy_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, hcasim_ah, ibah),
};
