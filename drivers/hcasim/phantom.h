/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HCASIM_PHANTOM_H
#define HCASIM_PHANTOM_H

#include <linux/types.h>

struct hcasim_port;
struct ib_sa_mad;
struct seq_file;

bool hcasim_phantom_answer_path(struct hcasim_port *from, struct ib_sa_mad *mad);
bool hcasim_phantom_receive(struct hcasim_port *from, u16 dlid);
int hcasim_phantom_arp_store(void *data, char *text);
int hcasim_phantom_arp_show(struct seq_file *seq, void *unused);

#endif /* HCASIM_PHANTOM_H */
