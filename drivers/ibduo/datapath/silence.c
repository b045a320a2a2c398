// SPDX-License-Identifier: GPL-2.0
/*
 * Looks for a peer that has fallen silent. ib_ipoib restarts under a new QPN
 * without a word, datagrams to the old one vanish, and the stack takes most of
 * a minute to ask again.
 */

#include <linux/inetdevice.h>
#include <linux/log2.h>
#include <net/addrconf.h>
#include <net/arp.h>
#include <net/dst_metadata.h>
#include <net/ndisc.h>

#include "datapath.h"

#define IBDUO_SILENCE		(HZ / 2)
/* Between the probes of one interface, however many peers it has. */
#define IBDUO_PROBE_GAP		(HZ / 50)

static void ibduo_silence_solicit(struct neighbour *neighbour, bool broadcast)
{
	const struct in6_addr *target = (const void *)neighbour->primary_key;
	struct net_device *dev = neighbour->dev;
	struct in6_addr source, dest = *target;
	struct sk_buff *skb;

	if (ipv6_dev_get_saddr(dev_net(dev), dev, target, 0, &source))
		return;
	if (broadcast)
		addrconf_addr_solict_mult(target, &dest);

	skb = ndisc_ns_create(dev, target, &source, 0);
	if (skb)
		ndisc_send_skb(skb, &dest, &source);
}

static void ibduo_silence_arp(struct neighbour *neighbour, bool broadcast)
{
	__be32 target = *(__be32 *)neighbour->primary_key;
	struct net_device *dev = neighbour->dev;
	__be32 source = inet_select_addr(dev, target, RT_SCOPE_LINK);
	u8 dest[MAX_ADDR_LEN];

	neigh_ha_snapshot(dest, neighbour, dev);
	if (source)
		arp_send(ARPOP_REQUEST, ETH_P_ARP, target, dev, source,
			 broadcast ? NULL : dest, dev->dev_addr, NULL);
}

/* The entry keeps its state, so traffic goes on. An answer corrects it. */
static void ibduo_silence_work(struct work_struct *work)
{
	struct ibduo_silence *silence = container_of(work, typeof(*silence),
						     work);
	struct neighbour *neighbour = xchg(&silence->wanted, NULL);
	bool broadcast = READ_ONCE(silence->by_broadcast);

	if (!neighbour)
		return;

	if (neighbour->tbl->family == AF_INET)
		ibduo_silence_arp(neighbour, broadcast);
	else if (IS_REACHABLE(CONFIG_IPV6))
		ibduo_silence_solicit(neighbour, broadcast);
	neigh_release(neighbour);
}

/* Transmit cannot send the probe itself, since it holds a queue's lock. */
static bool ibduo_silence_probe(struct ibduo_silence *silence,
				struct sk_buff *skb, bool broadcast)
{
	unsigned long last = READ_ONCE(silence->last_probe);
	struct neighbour *neighbour;

	if (!skb_valid_dst(skb) ||
	    time_in_range(jiffies, last, last + IBDUO_PROBE_GAP))
		return false;

	WRITE_ONCE(silence->last_probe, jiffies);
	neighbour = dst_neigh_lookup_skb(skb_dst(skb), skb);
	if (!neighbour)
		return false;

	WRITE_ONCE(silence->by_broadcast, broadcast);
	if (neighbour->dev->type != ARPHRD_INFINIBAND ||
	    !(READ_ONCE(neighbour->nud_state) &
	      NUD_VALID & ~(NUD_PERMANENT | NUD_NOARP)) ||
	    cmpxchg(&silence->wanted, NULL, neighbour)) {
		neigh_release(neighbour);
		return false;
	}

	schedule_work(&silence->work);
	return true;
}

/*
 * @skb is going to @peer. After a silence we ask at the address that we know,
 * which is all that a one-way flow needs, and from then on by broadcast.
 */
void ibduo_silence_check(struct ibduo_peer *peer, struct sk_buff *skb,
			 bool resolution)
{
	struct ibduo_silence *silence = &peer->dp->silence;
	struct ibduo_watch *watch = &peer->watch;
	u32 now = jiffies, since = READ_ONCE(watch->since), heard, probes;

	if (likely(now - since < IBDUO_SILENCE / 8) || !READ_ONCE(peer->ah))
		return;

	heard = READ_ONCE(*ibduo_silence_slot(silence, READ_ONCE(peer->lid),
					      ibduo_addr_qpn(&peer->addr)));
	if (now - heard <= now - since) {
		WRITE_ONCE(watch->since, now);
		WRITE_ONCE(watch->probes, 0);
		return;
	}

	probes = READ_ONCE(watch->probes);
	if (now - since < IBDUO_SILENCE ||
	    !(resolution || ibduo_silence_probe(silence, skb, probes)))
		return;

	WRITE_ONCE(watch->since, now);
	WRITE_ONCE(watch->probes, probes + 1);
	/* Its LID may be what has changed. Ask less and less often. */
	if (is_power_of_2(probes))
		ibduo_peer_suspect(peer);
}

void ibduo_silence_init(struct ibduo_silence *silence)
{
	INIT_WORK(&silence->work, ibduo_silence_work);
}

/* Nothing transmits any more. */
void ibduo_silence_flush(struct ibduo_silence *silence)
{
	cancel_work_sync(&silence->work);
	if (silence->wanted)
		neigh_release(silence->wanted);
	silence->wanted = NULL;
}
