// SPDX-License-Identifier: GPL-2.0
/* Address handles, each of which must outlive every send that names it. */

#include "datagram.h"

struct ibduo_ah *ibduo_ah_create(struct ibduo_datagram *datagram,
				 struct rdma_ah_attr *attr)
{
	struct ibduo_ah *ah = kzalloc(sizeof(*ah), GFP_KERNEL);
	struct ib_ah *handle;

	if (!ah)
		return ERR_PTR(-ENOMEM);
	handle = rdma_create_ah(datagram->env->pd, attr,
				RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(handle)) {
		kfree(ah);
		return ERR_CAST(handle);
	}
	ah->handle = handle;
	if (attr->type == RDMA_AH_ATTR_TYPE_ROCE)
		memcpy(ah->mac, attr->roce.dmac, sizeof(ah->mac));
	ah->last_send = READ_ONCE(datagram->ring.tail) - 1;
	return ah;
}

/* Destroys the retired handles whose last send has completed. */
void ibduo_ah_collect(struct ibduo_datagram *datagram)
{
	/* Pairs with ibduo_ring_retire(). Read first, so it never passes head. */
	u32 tail = smp_load_acquire(&datagram->ring.tail);
	u32 head = READ_ONCE(datagram->ring.head);
	struct ibduo_ah *ah, *next;

	list_for_each_entry_safe(ah, next, &datagram->retired_ahs, retired) {
		if (ibduo_index_within(ah->last_send, tail, head))
			continue;
		list_del(&ah->retired);
		rdma_destroy_ah(ah->handle, RDMA_DESTROY_AH_SLEEPABLE);
		kfree(ah);
	}
}

/* No peer points to @ah any more. */
void ibduo_ah_retire(struct ibduo_datagram *datagram, struct ibduo_ah *ah)
{
	list_add_tail(&ah->retired, &datagram->retired_ahs);
	ibduo_ah_collect(datagram);
}
