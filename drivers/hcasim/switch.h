/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_SWITCH_H
#define HCASIM_SWITCH_H

#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#define HCASIM_UNICAST_LIDS 4096

struct hcasim_port;

static inline bool hcasim_lid_is_multicast(u16 lid)
{
	return lid >= be16_to_cpu(IB_MULTICAST_LID_BASE) &&
	       lid != be16_to_cpu(IB_LID_PERMISSIVE);
}

void hcasim_switch_init(void);
void hcasim_switch_connect(u8 number, struct hcasim_port *port);
void hcasim_switch_send_trap(void);

/* These need the RCU read lock, which keeps the ports that they find. */
struct hcasim_port *hcasim_switch_port(unsigned int number);
struct hcasim_port *hcasim_switch_route(struct hcasim_port *from, u16 dlid);
struct hcasim_port *hcasim_switch_next_member(u16 mlid, unsigned int *cursor);
void hcasim_switch_smp(struct hcasim_port *from, struct ib_smp *smp, u16 dlid);

#endif /* HCASIM_SWITCH_H */
