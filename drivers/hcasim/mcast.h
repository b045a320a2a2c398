/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_MCAST_H
#define HCASIM_MCAST_H

#include <rdma/ib_verbs.h>

struct hcasim_datagram;
struct hcasim_port;

void hcasim_mcast_receive(struct hcasim_port *port, const struct hcasim_datagram *datagram);

extern const struct ib_device_ops hcasim_mcast_ops;

#endif /* HCASIM_MCAST_H */
