/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_MUTE_H
#define _IBDUO_MUTE_H

#include "conn.h"

bool ibduo_mute_claim(struct ibduo_conn *conn);
void ibduo_mute_keep(struct ibduo_conn *conn);
void ibduo_mute_flush(struct ibduo_conn_table *table);

#endif /* _IBDUO_MUTE_H */
