/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_CM_H
#define _IBDUO_CM_H

#include "conn.h"

int ibduo_cm_listen(struct ibduo_service *service, enum ibduo_service_id id);
void ibduo_cm_unlisten(struct ibduo_service *service, enum ibduo_service_id id);

int ibduo_cm_request(struct ibduo_conn *conn, const struct sa_path_rec *path);
int ibduo_cm_connect_qp(struct ibduo_conn *conn, u32 receive_psn);
int ibduo_cm_reply(struct ibduo_conn *conn, u32 receive_psn);
void ibduo_cm_update_rnr_timer(struct ibduo_conn *conn);
int ibduo_cm_ask_to_drain(struct ibduo_conn *conn);
void ibduo_cm_hang_up(struct ibduo_conn *conn);

#endif /* _IBDUO_CM_H */
