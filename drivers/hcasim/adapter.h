/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_ADAPTER_H
#define HCASIM_ADAPTER_H

#include <linux/mutex.h>
#include <linux/xarray.h>
#include <rdma/ib_verbs.h>

#include "knobs.h"
#include "ledger.h"
#include "pacer.h"
#include "port.h"
#include "profile.h"
#include "rc.h"
#include "stats.h"
#include "vf.h"

#define HCASIM_MAX_ADAPTERS	80
/* There are no RDMA reads, but connection managers negotiate their number. */
#define HCASIM_MAX_RD_ATOMIC	16

struct hcasim_adapter {
	struct ib_device ibdev;
	struct platform_device *parent;
	struct pci_dev *slot;
	unsigned int id;
	struct hcasim_profile profile;
	struct hcasim_port ports[HCASIM_MAX_PORTS];
	struct hcasim_vf vfs[HCASIM_VFS];

	struct xarray qps;
	u32 next_qpn;
	struct mutex attach_mutex;	/* changes to attachments */
	struct list_head attachments;
	struct hcasim_pacer pacer;

	struct hcasim_knob knobs[HCASIM_KNOB_COUNT];
	atomic64_t rc_next_turn;	/* when a slow adapter takes its next message */

	struct hcasim_stats __percpu *stats;
	struct hcasim_ledger ledger;
	struct hcasim_rc_log rc_log;
};

static inline struct hcasim_adapter *to_adapter(struct ib_device *ibdev)
{
	return container_of(ibdev, struct hcasim_adapter, ibdev);
}

static inline struct hcasim_port *hcasim_port(struct hcasim_adapter *adapter, u32 number)
{
	return &adapter->ports[number - 1];
}

/* Ask only when about to give something up, since that is counted. */
static inline bool hcasim_adapter_is_dead(struct hcasim_adapter *adapter)
{
	if (!hcasim_knob_on(&adapter->knobs[HCASIM_DEAD]))
		return false;
	hcasim_count(adapter, fault_dead);
	return true;
}

/* Whether a packet that needs the link in state @least gets through. */
static inline bool hcasim_port_passes(struct hcasim_port *port, enum ib_port_state least)
{
	if (hcasim_knob_on(&port->adapter->knobs[HCASIM_DARK])) {
		hcasim_count(port->adapter, fault_dark);
		return false;
	}
	if (hcasim_adapter_is_dead(port->adapter))
		return false;
	if (unlikely(hcasim_sma_state(&port->sma) < least)) {
		hcasim_count(port->adapter, drop_link_down);
		return false;
	}
	return true;
}

struct hcasim_adapter *hcasim_adapter_create(unsigned int id,
					     const struct hcasim_profile *profile);
void hcasim_adapter_destroy(struct hcasim_adapter *adapter);

#endif /* HCASIM_ADAPTER_H */
