/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_SMA_H
#define HCASIM_SMA_H

#include <linux/bitfield.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#define HCASIM_PKEYS		64
/* A locally administered identifier, which no real adapter has. */
#define HCASIM_OUI		0x02c51bULL

/* Fields of struct ib_port_info that share a byte. */
#define HCASIM_PI_LOW		GENMASK(3, 0)
#define HCASIM_PI_HIGH		GENMASK(7, 4)
#define HCASIM_PI_TIMEOUT	GENMASK(4, 0)
#define HCASIM_PI_REREGISTER	BIT(7)

/* One end of a link, as the subnet manager sees it. */
struct hcasim_sma_port {
	struct ib_port_info info;
	__be64 guid;
	__be16 pkeys[HCASIM_PKEYS];
};

/* The node that an SMP has reached, and the port that it came in by. */
struct hcasim_sma_node {
	const char *description;
	__be64 guid;
	u8 type;
	u8 ports;
	u8 ingress;
};

/* Serializes changes to all that the manager can see. Packets read without it. */
extern spinlock_t hcasim_sma_lock;

static inline enum ib_port_state hcasim_sma_state(const struct hcasim_sma_port *port)
{
	return FIELD_GET(HCASIM_PI_LOW, READ_ONCE(port->info.linkspeed_portstate));
}

static inline enum ib_mtu hcasim_sma_mtu(const struct hcasim_sma_port *port)
{
	return FIELD_GET(HCASIM_PI_HIGH, READ_ONCE(port->info.neighbormtu_mastersmsl));
}

static inline __be64 hcasim_guid(u32 node, u8 port)
{
	return cpu_to_be64(HCASIM_OUI << 40 | node << 8 | port);
}

void hcasim_sma_port_init(struct hcasim_sma_port *port, __be64 guid, enum ib_mtu mtu);
void hcasim_sma_set_state(struct hcasim_sma_port *port, enum ib_port_state state);
bool hcasim_sma_is_request(const struct ib_smp *smp);
u16 hcasim_sma_table(struct ib_smp *smp, void *table, size_t size, u32 block);
u16 hcasim_sma_attribute(struct ib_smp *smp, const struct hcasim_sma_node *node,
			 struct hcasim_sma_port *port);
void hcasim_sma_reply(struct ib_smp *smp, u16 status);

#endif /* HCASIM_SMA_H */
