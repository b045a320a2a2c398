/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SHIM_NET_IP_H
#define _SHIM_NET_IP_H

#include <asm/byteorder.h>

#define IP_DF		0x4000
#define IP_MF		0x2000
#define IP_OFFSET	0x1fff

/* The C library has them too. */
#ifndef _NETINET_IN_H
#define htons(value)	__cpu_to_be16(value)
#define htonl(value)	__cpu_to_be32(value)
#define ntohs(value)	__be16_to_cpu(value)
#define ntohl(value)	__be32_to_cpu(value)
#endif

#endif
