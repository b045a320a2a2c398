/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_DEBUGFS_H
#define HCASIM_DEBUGFS_H

void hcasim_debugfs_init(void);
void hcasim_debugfs_exit(void);

#endif /* HCASIM_DEBUGFS_H */
