// SPDX-License-Identifier: GPL-2.0
/*
 * Phantoms: thousands of peers that cost nothing. Each has a GID, a LID and an
 * IPv4 address that follow from its number. It has a path, can send an ARP
 * request, and discards what it is sent. The subnet manager never sees one.
 */

#include <linux/if_arp.h>
#include <linux/inet.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <rdma/ib_sa.h>

#include "adapter.h"
#include "mcast.h"
#include "phantom.h"
#include "switch.h"
#include "ud.h"

#define SYNTAX		"COUNT IPV4-ADDRESS"
#define PHANTOMS	16384
#define FIRST_NODE	0x100000
#define FIRST_LID	HCASIM_UNICAST_LIDS
/* 198.18.0.1, in the range that is set aside for benchmarks. */
#define FIRST_ADDRESS	0xc6120001
#define PHANTOM_QPN	0x000100
#define ARP_GAP_US	900

/* What OpenSM gives the default partition's broadcast group, and its paths. */
#define BROADCAST_PREFIX	0xff12401bffff0000ULL
#define BROADCAST_QKEY		0x0b1b
#define PACKET_LIFETIME		18
#define SELECT_EXACTLY		(IB_SA_EQ << 6)

struct path_record {
	__be64 service_id;
	union ib_gid dgid;
	union ib_gid sgid;
	__be16 dlid;
	__be16 slid;
	__be32 flow_hops;
	u8 traffic_class;
	u8 reversible_paths;
	__be16 pkey;
	__be16 qos_sl;
	u8 mtu;
	u8 rate;
	u8 lifetime;
} __packed;

struct arp_party {
	__be32 qpn;
	union ib_gid gid;
	__be32 address;
} __packed;

struct arp_frame {
	__be16 protocol;
	__be16 reserved;
	struct arphdr header;
	struct arp_party sender;
	struct arp_party target;
} __packed;

/* A request that the MAD layer repeats keeps its transaction ID. */
static __be64 last_query[PHANTOMS];
static DECLARE_BITMAP(awaits_answer, PHANTOMS);

static __be64 phantom_guid(u32 number)
{
	return hcasim_guid(FIRST_NODE + number, 1);
}

/* Turns @mad into its reply, if it asks for the path to a phantom. */
bool hcasim_phantom_answer_path(struct hcasim_port *from, struct ib_sa_mad *mad)
{
	struct path_record *path = (struct path_record *)mad->data;
	__be64 guid = path->dgid.global.interface_id;
	u32 number = (u32)(be64_to_cpu(guid) >> 8) - FIRST_NODE;

	if (mad->mad_hdr.attr_id != cpu_to_be16(IB_SA_ATTR_PATH_REC) ||
	    mad->mad_hdr.method != IB_MGMT_METHOD_GET ||
	    number >= PHANTOMS || guid != phantom_guid(number))
		return false;

	if (xchg(&last_query[number], mad->mad_hdr.tid) != mad->mad_hdr.tid)
		hcasim_count(from->adapter, phantom_queries);
	mad->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	path->dlid = cpu_to_be16(FIRST_LID + number);
	path->slid = cpu_to_be16(hcasim_port_lid(from));
	path->reversible_paths = BIT(7);
	path->mtu = SELECT_EXACTLY | hcasim_sma_mtu(&from->sma);
	path->rate = SELECT_EXACTLY | IB_RATE_40_GBPS;
	path->lifetime = SELECT_EXACTLY | PACKET_LIFETIME;
	return true;
}

/* Returns false if no phantom has the LID. */
bool hcasim_phantom_receive(struct hcasim_port *from, u16 dlid)
{
	u32 number = dlid - FIRST_LID;

	if (number >= PHANTOMS)
		return false;
	hcasim_count(from->adapter, phantom_packets);
	if (test_and_clear_bit(number, awaits_answer))
		hcasim_count(from->adapter, phantom_answers);
	return true;
}

static void send_arp(struct hcasim_port *to, u32 number, __be32 target)
{
	struct ib_grh grh = {
		.sgid.global = { READ_ONCE(to->sma.info.gid_prefix), phantom_guid(number) },
		.dgid.global = { cpu_to_be64(BROADCAST_PREFIX), cpu_to_be64(U32_MAX) },
	};
	struct arp_frame frame = {
		.protocol = htons(ETH_P_ARP),
		.header = {
			.ar_hrd = htons(ARPHRD_INFINIBAND),
			.ar_pro = htons(ETH_P_IP),
			.ar_hln = offsetof(struct arp_party, address),
			.ar_pln = sizeof(target),
			.ar_op = htons(ARPOP_REQUEST),
		},
		.sender = { htonl(PHANTOM_QPN), grh.sgid, htonl(FIRST_ADDRESS + number) },
		.target.address = target,
	};
	struct hcasim_buffer payload;
	struct hcasim_datagram datagram = {
		.payload = &payload,
		.grh = &grh,
		.qkey = BROADCAST_QKEY,
		.pkey = IB_DEFAULT_PKEY_FULL,
		.cqe = { .src_qp = PHANTOM_QPN, .slid = FIRST_LID + number, .wc_flags = IB_WC_GRH },
	};
	struct kvec vec;

	hcasim_buffer_wrap(&payload, &vec, &frame, sizeof(frame));
	set_bit(number, awaits_answer);
	hcasim_count(to->adapter, phantom_arps);

	rcu_read_lock();
	local_irq_disable();
	if (hcasim_port_passes(to, IB_PORT_ARMED))
		hcasim_mcast_receive(to, &datagram);
	local_irq_enable();
	rcu_read_unlock();
}

/* The first COUNT phantoms ask for the address in turn, on the first port. */
int hcasim_phantom_arp_store(void *data, char *text)
{
	ktime_t due = ktime_get();
	u32 count, number;
	__be32 target;

	if (kstrtou32(strsep(&text, " \t"), 10, &count) || count > PHANTOMS || !text ||
	    !in4_pton(skip_spaces(text), -1, (u8 *)&target, -1, NULL)) {
		pr_err("phantom_arp takes " SYNTAX ", with a count up to %u\n", PHANTOMS);
		return -EINVAL;
	}
	for (number = 0; number < count; number++) {
		if (fatal_signal_pending(current))
			return -EINTR;
		send_arp(hcasim_port(data, 1), number, target);
		due = ktime_add_us(due, ARP_GAP_US);
		set_current_state(TASK_KILLABLE);
		schedule_hrtimeout(&due, HRTIMER_MODE_ABS);
	}
	return 0;
}

int hcasim_phantom_arp_show(struct seq_file *seq, void *unused)
{
	seq_puts(seq, SYNTAX "\n");
	return 0;
}
