/* SPDX-License-Identifier: GPL-2.0 */
/* The targets look at a connection's fault themselves. */
#define ibduo_task_wake(task) ((void)(task))
