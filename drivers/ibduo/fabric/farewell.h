/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_FAREWELL_H
#define _IBDUO_FAREWELL_H

#include "port.h"

void ibduo_farewell_add(struct ibduo_port *port,
			const struct ib_sa_mcmember_rec *membership);
void ibduo_farewells_wake(struct ibduo_port *port);
void ibduo_farewells_finish(struct ibduo_port *port);

#endif /* _IBDUO_FAREWELL_H */
