/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_VF_H
#define HCASIM_VF_H

#include <rdma/ib_verbs.h>

#define HCASIM_VFS 2

struct hcasim_vf {
	u64 node_guid;
	u64 port_guid;
	u32 port;
	int link_state;
};

extern const struct ib_device_ops hcasim_vf_ops;

int hcasim_vfs_show(struct seq_file *seq, void *unused);

#endif /* HCASIM_VF_H */
