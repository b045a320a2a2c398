/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_PROFILE_H
#define HCASIM_PROFILE_H

#include <rdma/ib_verbs.h>

#include "ledger.h"

#define HCASIM_MAX_PORTS	2
#define HCASIM_MAX_MTU		4096
#define HCASIM_MAX_MESSAGE	SZ_1G

/* What an adapter offers. Fixed when it is added. */
struct hcasim_profile {
	const char *name;
	u32 ports;
	u32 vectors;
	u32 pci_slot;
	u32 qpn_offset;
	u32 max_sge;
	u32 max_wr;
	u32 max_cqe;
	u32 max_objects[HCASIM_OBJECT_KINDS];
	enum ib_mtu mtu;
	bool offloads;
};

int hcasim_profile_parse(struct hcasim_profile *profile, char *options);

#endif /* HCASIM_PROFILE_H */
