/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_AH_H
#define HCASIM_AH_H

#include <rdma/ib_verbs.h>

struct hcasim_ah {
	struct ib_ah ibah;
	struct rdma_ah_attr attr;
	struct ib_grh grh;	/* if attr asks for one */
};

static inline struct hcasim_ah *to_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct hcasim_ah, ibah);
}

extern const struct ib_device_ops hcasim_ah_ops;

#endif /* HCASIM_AH_H */
