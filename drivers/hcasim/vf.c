// SPDX-License-Identifier: GPL-2.0
/* Virtual functions carry no traffic. They only remember how they were set up. */

#include <linux/seq_file.h>

#include "adapter.h"

static struct hcasim_vf *configure(struct ib_device *ibdev, int index, u32 port)
{
	struct hcasim_vf *vf;

	if (index < 0 || index >= HCASIM_VFS)
		return NULL;
	vf = &to_adapter(ibdev)->vfs[index];
	vf->port = port;
	return vf;
}

static int hcasim_set_vf_link_state(struct ib_device *ibdev, int index, u32 port, int state)
{
	struct hcasim_vf *vf = configure(ibdev, index, port);

	if (!vf)
		return -EINVAL;
	vf->link_state = state;
	return 0;
}

static int hcasim_set_vf_guid(struct ib_device *ibdev, int index, u32 port, u64 guid, int type)
{
	struct hcasim_vf *vf = configure(ibdev, index, port);

	if (!vf)
		return -EINVAL;
	if (type == IFLA_VF_IB_NODE_GUID)
		vf->node_guid = guid;
	else
		vf->port_guid = guid;
	return 0;
}

const struct ib_device_ops hcasim_vf_ops = {
	.set_vf_link_state = hcasim_set_vf_link_state,
	.set_vf_guid = hcasim_set_vf_guid,
};

int hcasim_vfs_show(struct seq_file *seq, void *unused)
{
	const struct hcasim_vf *vfs = seq->private;
	int i;

	for (i = 0; i < HCASIM_VFS; i++)
		seq_printf(seq, "vf=%d port=%u node_guid=%#llx port_guid=%#llx link_state=%d\n",
			   i, vfs[i].port, vfs[i].node_guid, vfs[i].port_guid, vfs[i].link_state);
	return 0;
}
