// SPDX-License-Identifier: GPL-2.0
/* Protection domains, and the one memory region that the core gives each. */

#include <linux/slab.h>

#include "adapter.h"
#include "pd.h"

static int hcasim_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	return hcasim_ledger_add(&to_adapter(ibpd->device)->ledger, HCASIM_PD);
}

static int hcasim_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	hcasim_ledger_remove(&to_adapter(ibpd->device)->ledger, HCASIM_PD);
	return 0;
}

static struct ib_mr *hcasim_get_dma_mr(struct ib_pd *ibpd, int access)
{
	static atomic_t last_key;
	struct ib_mr *mr;
	int err;

	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	err = hcasim_ledger_add(&to_adapter(ibpd->device)->ledger, HCASIM_MR);
	if (err) {
		kfree(mr);
		return ERR_PTR(err);
	}

	/* Unique in the subnet, so that another domain's key never works. */
	mr->lkey = atomic_inc_return(&last_key);
	mr->rkey = mr->lkey;
	return mr;
}

/* The core hides a device that lacks this verb from its kernel clients. */
static struct ib_mr *hcasim_reg_user_mr(struct ib_pd *ibpd, u64 start,
					u64 length, u64 iova, int access,
					struct ib_udata *udata)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int hcasim_dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	hcasim_ledger_remove(&to_adapter(mr->device)->ledger, HCASIM_MR);
	kfree(mr);
	return 0;
}

const struct ib_device_ops hcasim_pd_ops = {
	.alloc_pd = hcasim_alloc_pd,
	.dealloc_pd = hcasim_dealloc_pd,
	.get_dma_mr = hcasim_get_dma_mr,
	.reg_user_mr = hcasim_reg_user_mr,
	.dereg_mr = hcasim_dereg_mr,
	INIT_RDMA_OBJ_SIZE(ib_pd, hcasim_pd, ibpd),
};
