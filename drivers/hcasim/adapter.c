// SPDX-License-Identifier: GPL-2.0
/* An adapter: a verbs device on a platform device of its own, which does its DMA. */

#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/platform_device.h>

#include "adapter.h"
#include "ah.h"
#include "breakage.h"
#include "cq.h"
#include "mcast.h"
#include "pd.h"
#include "qp.h"

/* Adapters number their QPs apart, and use all three bytes, to expose mix-ups. */
#define FIRST_QPN		0x010203
#define QPNS_BETWEEN_ADAPTERS	0x800

static int hcasim_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			       struct ib_udata *udata)
{
	const struct hcasim_profile *profile = &to_adapter(ibdev)->profile;
	const u32 *max_objects = profile->max_objects;

	*attr = (struct ib_device_attr){
		.sys_image_guid = ibdev->node_guid,
		.vendor_id = HCASIM_OUI,
		.device_cap_flags = IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_SYS_IMAGE_GUID |
				    IB_DEVICE_PORT_ACTIVE_EVENT,
		.max_mr_size = U64_MAX,
		.page_size_cap = PAGE_SIZE,
		.max_pd = max_objects[HCASIM_PD],
		.max_mr = max_objects[HCASIM_MR],
		.max_cq = max_objects[HCASIM_CQ],
		.max_qp = max_objects[HCASIM_QP],
		.max_srq = max_objects[HCASIM_SRQ],
		.max_ah = max_objects[HCASIM_AH],
		.max_mcast_grp = max_objects[HCASIM_MCAST],
		.max_mcast_qp_attach = max_objects[HCASIM_MCAST],
		.max_total_mcast_qp_attach = max_objects[HCASIM_MCAST],
		.max_qp_wr = profile->max_wr,
		.max_send_sge = profile->max_sge,
		.max_recv_sge = profile->max_sge,
		.max_cqe = profile->max_cqe,
		.max_qp_rd_atom = HCASIM_MAX_RD_ATOMIC,
		.max_qp_init_rd_atom = HCASIM_MAX_RD_ATOMIC,
		.max_pkeys = HCASIM_PKEYS,
		.cq_caps.max_cq_moderation_count = U16_MAX,
		.cq_caps.max_cq_moderation_period = U16_MAX,
	};
	if (attr->max_srq) {
		attr->max_srq_wr = profile->max_wr;
		attr->max_srq_sge = profile->max_sge;
	}
	if (profile->offloads) {
		attr->device_cap_flags |= IB_DEVICE_UD_IP_CSUM;
		attr->kernel_cap_flags = IBK_UD_TSO | IBK_BLOCK_MULTICAST_LOOPBACK;
	}
	return 0;
}

static const struct ib_device_ops hcasim_device_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_UNKNOWN,
	.query_device = hcasim_query_device,
};

static void adapter_init(struct hcasim_adapter *adapter)
{
	struct ib_device *ibdev = &adapter->ibdev;
	u32 number;

	xa_init_flags(&adapter->qps, XA_FLAGS_ALLOC);
	adapter->next_qpn = FIRST_QPN + adapter->id * QPNS_BETWEEN_ADAPTERS +
			    adapter->profile.qpn_offset;
	mutex_init(&adapter->attach_mutex);
	INIT_LIST_HEAD(&adapter->attachments);
	hcasim_pacer_init(&adapter->pacer);
	hcasim_knobs_init(adapter->knobs);
	adapter->ledger.limit = adapter->profile.max_objects;
	spin_lock_init(&adapter->rc_log.lock);

	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->node_guid = hcasim_guid(adapter->id, 0);
	ibdev->phys_port_cnt = adapter->profile.ports;
	ibdev->num_comp_vectors = adapter->profile.vectors;
	ibdev->dev.parent = adapter->slot ? &adapter->slot->dev : &adapter->parent->dev;
	snprintf(ibdev->node_desc, sizeof(ibdev->node_desc), "hcasim%u %s",
		 adapter->id, adapter->profile.name);
	rdma_for_each_port(ibdev, number)
		hcasim_port_init(adapter, number);

	ib_set_device_ops(ibdev, &hcasim_device_ops);
	/* The first to set a verb keeps it. */
	ib_set_device_ops(ibdev, &hcasim_breakage_ops);
	ib_set_device_ops(ibdev, &hcasim_port_ops);
	ib_set_device_ops(ibdev, &hcasim_pd_ops);
	ib_set_device_ops(ibdev, &hcasim_ah_ops);
	ib_set_device_ops(ibdev, &hcasim_cq_ops);
	ib_set_device_ops(ibdev, &hcasim_qp_ops);
	ib_set_device_ops(ibdev, &hcasim_mcast_ops);
	ib_set_device_ops(ibdev, &hcasim_vf_ops);
	if (adapter->profile.max_objects[HCASIM_SRQ])
		ib_set_device_ops(ibdev, &hcasim_srq_ops);
}

static void adapter_plug(struct hcasim_adapter *adapter, bool in)
{
	u32 number;

	rdma_for_each_port(&adapter->ibdev, number)
		hcasim_port_plug(hcasim_port(adapter, number), in);
}

/* udev gives predictable names only below a PCI device, so one can be borrowed. */
static int adapter_find_slot(struct hcasim_adapter *adapter)
{
	u32 slot = adapter->profile.pci_slot;

	if (!slot)
		return 0;
	adapter->slot = pci_get_domain_bus_and_slot(0, 0, PCI_DEVFN(slot, 0));
	if (adapter->slot)
		return 0;
	pr_err("no device in PCI slot %u\n", slot);
	return -ENODEV;
}

struct hcasim_adapter *hcasim_adapter_create(unsigned int id,
					     const struct hcasim_profile *profile)
{
	struct platform_device_info parent_info = {
		.name = KBUILD_MODNAME,
		.id = id,
		.dma_mask = DMA_BIT_MASK(64),
	};
	struct hcasim_adapter *adapter;
	char name[IB_DEVICE_NAME_MAX];
	int err = -ENOMEM;

	adapter = ib_alloc_device(hcasim_adapter, ibdev);
	if (!adapter)
		return ERR_PTR(-ENOMEM);
	adapter->id = id;
	adapter->profile = *profile;

	adapter->stats = alloc_percpu(struct hcasim_stats);
	if (!adapter->stats)
		goto dealloc_device;

	adapter->parent = platform_device_register_full(&parent_info);
	err = PTR_ERR_OR_ZERO(adapter->parent);
	if (err)
		goto free_stats;
	/* As a PCI driver does. From it the DMA layer learns which syncs to skip. */
	dma_set_mask(&adapter->parent->dev, DMA_BIT_MASK(64));
	dma_set_max_seg_size(&adapter->parent->dev, HCASIM_MAX_MESSAGE);

	err = adapter_find_slot(adapter);
	if (err)
		goto unregister_parent;

	adapter_init(adapter);
	snprintf(name, sizeof(name), "hcasim%u", id);
	err = ib_register_device(&adapter->ibdev, name, &adapter->parent->dev);
	if (err)
		goto unregister_parent;

	adapter_plug(adapter, true);
	return adapter;

unregister_parent:
	pci_dev_put(adapter->slot);
	platform_device_unregister(adapter->parent);
free_stats:
	free_percpu(adapter->stats);
dealloc_device:
	ib_dealloc_device(&adapter->ibdev);
	return ERR_PTR(err);
}

void hcasim_adapter_destroy(struct hcasim_adapter *adapter)
{
	/* The links stay up meanwhile, so that consumers can say their farewells. */
	ib_unregister_device(&adapter->ibdev);
	adapter_plug(adapter, false);
	synchronize_rcu_expedited();
	hrtimer_cancel(&adapter->pacer.timer);
	pci_dev_put(adapter->slot);
	platform_device_unregister(adapter->parent);

	/* Leaked objects still point at the adapter, so it must leak with them. */
	if (WARN(!hcasim_ledger_empty(&adapter->ledger),
		 "hcasim%u was removed with verbs objects still alive\n", adapter->id))
		return;

	xa_destroy(&adapter->qps);
	mutex_destroy(&adapter->attach_mutex);
	free_percpu(adapter->stats);
	ib_dealloc_device(&adapter->ibdev);
}
