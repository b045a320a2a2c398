/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls of /sys/kernel/debug/badpeer/ADAPTER. Each open file is one QP. */
#ifndef _BADPEER_CALLS_H
#define _BADPEER_CALLS_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define BADPEER_MAX_MESSAGE	(128 * 1024)
#define BADPEER_MAX_RECEIVES	16

/* Of a message. */
#define BADPEER_IMMEDIATE	0x1
/* Of a connection request. */
#define BADPEER_UNCONFIRMED	0x2
#define BADPEER_UNRELIABLE	0x4
#define BADPEER_TWO_PATHS	0x8
#define BADPEER_SLOW_PATH	0x10

struct badpeer_call {
	__u64 service_id;
	/* A message or private data, with room for BADPEER_MAX_MESSAGE. */
	__u64 data;
	__u32 len;
	__u32 flags;
	__u32 immediate;
	__u32 timeout_ms;
	/* Buffers that a new QP keeps posted. */
	__u32 receives;

	/* The other end. */
	__u32 qpn;
	__u32 qkey;
	__u16 lid;
	__u16 pkey;
	__u8 gid[16];
};

#define BADPEER_CALL(number)	_IOWR('b', number, struct badpeer_call)

/* Makes a UD QP, and returns its own @qpn and @gid. */
#define BADPEER_DATAGRAM	BADPEER_CALL(0)
/* These three return the other end's private data, and ECONNREFUSED if it rejects. */
#define BADPEER_DIAL		BADPEER_CALL(1)
#define BADPEER_ANSWER		BADPEER_CALL(2)
#define BADPEER_AWAIT_CLOSE	BADPEER_CALL(3)
/* Comes before BADPEER_ANSWER. */
#define BADPEER_LISTEN		BADPEER_CALL(4)
/* These wait for the completion, and return EIO if it reports an error. */
#define BADPEER_SEND		BADPEER_CALL(5)
#define BADPEER_RECEIVE		BADPEER_CALL(6)

#endif /* _BADPEER_CALLS_H */
