/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's basics, for one thread. This precedes every file that is built here. */
#ifndef _SHIM_KERNEL_H
#define _SHIM_KERNEL_H

#include <errno.h>
#include <limits.h>
#include <linux/bits.h>
#include <linux/minmax.h>
#include <linux/types.h>
#include <net/ip.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define __force
#define __percpu
#define fallthrough		__attribute__((fallthrough))
#define likely(condition)	(condition)
#define unlikely(condition)	(condition)
#define READ_ONCE(place)	(place)
#define WRITE_ONCE(place, value) ((place) = (value))
#define try_cmpxchg(place, old, new) __atomic_compare_exchange_n(place, old, new, false, 0, 0)
#define cpu_to_be32		htonl

#define U32_MAX		UINT32_MAX
#define U64_MAX		UINT64_MAX
#define SZ_4K		0x1000
#define SZ_16K		0x4000
#define SZ_64K		0x10000
#define SZ_4M		0x400000
#define SZ_32M		0x2000000
#define PAGE_SHIFT	12
#define PAGE_SIZE	BIT(PAGE_SHIFT)
#define NUMA_NO_NODE	(-1)

#define ARRAY_SIZE(array)		(sizeof(array) / sizeof(*(array)))
#define DIV_ROUND_UP(value, unit)	({ u64 _unit = (unit); ((value) + _unit - 1) / _unit; })
#define ALIGN(value, unit)		({ u64 _mask = (unit) - 1; ((value) + _mask) & ~_mask; })
#define FIELD_PREP(mask, value)		((u64)(value) << __builtin_ctzll(mask))
#define min3(a, b, c)			min(min(a, b), c)
#define offset_in_page(offset)		((offset) % PAGE_SIZE)
#define get_order(size)			__builtin_ctzl((size) / PAGE_SIZE)
#define container_of(part, type, member) ((type *)((char *)(part) - offsetof(type, member)))
#define struct_size(base, member, count) offsetof(typeof(*(base)), member[count])

#define ERR_PTR(err)		((void *)(long)(err))
#define ERR_CAST(pointer)	((void *)(pointer))
#define PTR_ERR(pointer)	((long)(pointer))
#define IS_ERR(pointer)		((unsigned long)(pointer) > -4096UL)

static inline int PTR_ERR_OR_ZERO(const void *pointer)
{
	return IS_ERR(pointer) ? PTR_ERR(pointer) : 0;
}

#define gfp_t			unsigned int
enum { GFP_KERNEL, GFP_ATOMIC, GFP_NOWAIT, __GFP_NOMEMALLOC = 4, __GFP_NOWARN = 8 };

#define kmalloc(size, gfp)		((void)(gfp), malloc(size))
#define kzalloc(size, gfp)		kvcalloc(1, size, gfp)
#define kvcalloc(count, size, gfp)	((void)(gfp), calloc(count, size))
#define kfree				free
#define kvfree				free

#define HZ			250
#define time_before(a, b)	((long)((a) - (b)) < 0)
#define time_after(a, b)	time_before(b, a)
#define time_after_eq(a, b)	(!time_before(a, b))
#define timer_reduce(...)
extern unsigned long jiffies;

struct timer_list {};
struct dim {};

#define ktime_t int64_t
struct irq_work {};
struct u64_stats_sync {};

#define this_cpu_inc(counter)		((counter)++)
#define per_cpu_ptr(pointer, cpu)	((pointer) + (cpu))
#define for_each_possible_cpu(cpu)	for (int *_cpu = &(cpu), _left = !(*_cpu = 0); _left--;)
#define u64_stats_t			u64
#define u64_stats_init(...)
#define u64_stats_update_begin(...)
#define u64_stats_update_end(...)
#define u64_stats_fetch_begin(...)	0
#define u64_stats_fetch_retry(sync, start) ((void)(sync), start)
#define u64_stats_add(counter, value)	(*(counter) += (value))
#define u64_stats_read(counter)		(*(counter))

#define get_random_u32()		1
#define jhash_3words(a, b, c, seed)	((a) ^ (b) ^ (c) ^ (seed))
#define trace_ibduo_completion(...)
#define trace_ibduo_post_recv(...)

#include "list.h"
#include "net.h"
#include "verbs.h"

#include <ibduo/compat.h>

#endif
