/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_EXPRESS_H
#define _IBDUO_EXPRESS_H

#include "receiver.h"

/* All of these run in the receiver's NAPI, or while it is paused. */
void ibduo_express_init(struct ibduo_receiver *receiver);
void ibduo_express_exit(struct ibduo_receiver *receiver);
void ibduo_express_receive(struct ibduo_receiver *receiver,
			   struct ibduo_buffer *buffer, u32 len);
void ibduo_express_settle(struct ibduo_receiver *receiver);
void ibduo_express_lapse(struct ibduo_receivers *receivers);
void ibduo_express_set_target(struct ibduo_pool *pool);

#endif /* _IBDUO_EXPRESS_H */
