/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_PD_H
#define HCASIM_PD_H

#include <rdma/ib_verbs.h>

/* The core wants a type of the provider's own, even with nothing to add. */
struct hcasim_pd {
	struct ib_pd ibpd;
};

extern const struct ib_device_ops hcasim_pd_ops;

#endif /* HCASIM_PD_H */
