/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_DIAL_H
#define _IBDUO_DIAL_H

#include "conn.h"

/* Our connections to one peer, and what the earlier ones taught us. */
struct ibduo_dialer {
	struct ibduo_service *service;
	struct ibduo_peer *peer;
	struct list_head node;

	/* The first service that the peer has not refused lately. */
	enum ibduo_service_id next_service;
	unsigned long refused_at;
	/* The first service that it has ever granted. */
	enum ibduo_service_id best_service;
	/* The last attempt worked, so several may now run at once. */
	bool proven;

	unsigned int failures;
	unsigned long failed_at;
	bool backing_off;
	unsigned long next_attempt;
	enum ibduo_conn_end last_error;

	struct ibduo_conn *conns[];
};

void ibduo_dial_review(struct ibduo_service *service, struct ibduo_peer *peer,
		       const struct sa_path_rec *path);
bool ibduo_dial_is_idle(const struct ibduo_peer *peer);
void ibduo_dial_path_changed(struct ibduo_peer *peer);
void ibduo_dial_forget(struct ibduo_peer *peer);
void ibduo_dial_afresh(struct ibduo_dialer *dialer);
void ibduo_dial_saw_express(struct ibduo_service *service,
			    const struct ibduo_addr *addr);

void ibduo_dial_opened(struct ibduo_conn *conn);
void ibduo_dial_ended(struct ibduo_conn *conn);

#endif /* _IBDUO_DIAL_H */
