/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_SELFTEST_CHECKS_H
#define HCASIM_SELFTEST_CHECKS_H

struct hcasim_adapter;
struct seq_file;

void hcasim_checks_list(struct seq_file *seq);
int hcasim_check_run(const char *name, struct hcasim_adapter *a, struct hcasim_adapter *b);

#endif /* HCASIM_SELFTEST_CHECKS_H */
