/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_SA_H
#define HCASIM_SA_H

#include <linux/types.h>

struct hcasim_datagram;
struct hcasim_port;

bool hcasim_sa_intercepts(struct hcasim_port *from, struct hcasim_port *to,
			  const struct hcasim_datagram *datagram);
void hcasim_sa_exit(void);

#endif /* HCASIM_SA_H */
