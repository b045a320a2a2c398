/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_PORT_H
#define HCASIM_PORT_H

#include "sma.h"

#define HCASIM_PKEY_FULL	BIT(15)
#define HCASIM_PKEY_BASE	GENMASK(14, 0)

struct hcasim_adapter;
struct hcasim_qp;
struct seq_file;

struct hcasim_port {
	struct hcasim_adapter *adapter;
	u8 number;
	u8 switch_port;
	struct hcasim_qp __rcu *management_qps[2];	/* by QP number */
	struct hcasim_sma_port sma;
};

static inline u16 hcasim_port_lid(const struct hcasim_port *port)
{
	return be16_to_cpu(READ_ONCE(port->sma.info.lid));
}

static inline u32 hcasim_port_mtu(const struct hcasim_port *port)
{
	return 256 << (hcasim_sma_mtu(&port->sma) - IB_MTU_256);
}

static inline u16 hcasim_port_pkey(const struct hcasim_port *port, u16 index)
{
	return be16_to_cpu(READ_ONCE(port->sma.pkeys[index]));
}

/* Two limited members of a partition may not talk to each other. */
static inline bool hcasim_pkeys_match(u16 a, u16 b)
{
	return !((a ^ b) & HCASIM_PKEY_BASE) && (a & HCASIM_PKEY_BASE) &&
	       ((a | b) & HCASIM_PKEY_FULL);
}

void hcasim_port_init(struct hcasim_adapter *adapter, u8 number);
void hcasim_port_plug(struct hcasim_port *port, bool in);
int hcasim_port_down_store(void *data, char *text);
int hcasim_port_down_show(struct seq_file *seq, void *unused);
int hcasim_reregister_store(void *data, char *text);
int hcasim_reregister_show(struct seq_file *seq, void *unused);

extern const struct ib_device_ops hcasim_port_ops;

#endif /* HCASIM_PORT_H */
