// SPDX-License-Identifier: GPL-2.0
/* The kinds of adapter, and the options that vary them. */

#include <linux/string.h>

#include "profile.h"

#define MAX_VECTORS	1024
#define MAX_PCI_SLOT	31
#define MAX_SGE		30
/* The MAD layer gathers each of its sends from two buffers. */
#define MIN_SGE		2

static const struct hcasim_profile plain = {
	.name = "plain",
	.ports = 1,
	.max_sge = MAX_SGE,
	.max_wr = SZ_16K,
	.max_cqe = SZ_4M - 1,
	.max_objects = {
		[HCASIM_PD] = SZ_32K,
		[HCASIM_MR] = SZ_32K,
		[HCASIM_CQ] = SZ_64K,
		[HCASIM_QP] = SZ_128K,
		[HCASIM_SRQ] = SZ_64K,
		[HCASIM_AH] = SZ_1M,
		[HCASIM_MCAST] = SZ_8K,
	},
	.mtu = IB_MTU_4096,
};

/* The queue sizes are about the least that the MAD layer starts with. */
static const struct hcasim_profile small = {
	.name = "small",
	.ports = 1,
	.vectors = 1,
	.max_sge = 4,
	.max_wr = 512,
	.max_cqe = SZ_4K - 1,
	.max_objects = {
		[HCASIM_PD] = 32,
		[HCASIM_MR] = 32,
		[HCASIM_CQ] = 32,
		[HCASIM_QP] = 64,
		[HCASIM_AH] = 256,
		[HCASIM_MCAST] = 32,
	},
	.mtu = IB_MTU_2048,
};

static int choose_profile(struct hcasim_profile *profile, const char *name)
{
	if (!strcmp(name, "small")) {
		*profile = small;
		return 0;
	}

	*profile = plain;
	profile->vectors = num_online_cpus();
	if (!strcmp(name, "offload")) {
		profile->name = "offload";
		profile->offloads = true;
	} else if (strcmp(name, "plain")) {
		pr_err("no profile '%s': choose plain, offload or small\n", name);
		return -EINVAL;
	}
	return 0;
}

static int set_option(struct hcasim_profile *profile, char *text)
{
	const struct {
		const char *name;
		u32 *field;
		u32 min, max;
	} options[] = {
		{ "ports", &profile->ports, 1, HCASIM_MAX_PORTS },
		{ "vectors", &profile->vectors, 1, MAX_VECTORS },
		{ "sges", &profile->max_sge, MIN_SGE, MAX_SGE },
		{ "srqs", &profile->max_objects[HCASIM_SRQ], 0, SZ_64K },
		{ "qpn_offset", &profile->qpn_offset, 0, SZ_1M },
		{ "pci_slot", &profile->pci_slot, 1, MAX_PCI_SLOT },
	};
	const char *name = strsep(&text, "=");
	u32 value;
	int i;

	for (i = 0; i < ARRAY_SIZE(options); i++) {
		if (strcmp(name, options[i].name))
			continue;
		if (!text || kstrtou32(text, 10, &value) ||
		    value < options[i].min || value > options[i].max) {
			pr_err("%s takes a number from %u to %u\n", name,
			       options[i].min, options[i].max);
			return -EINVAL;
		}
		*options[i].field = value;
		return 0;
	}
	pr_err("no option '%s': choose ports, vectors, sges, srqs, qpn_offset or pci_slot\n",
	       name);
	return -EINVAL;
}

/* Parses "[PROFILE] [OPTION=VALUE]...". @options may be NULL. */
int hcasim_profile_parse(struct hcasim_profile *profile, char *options)
{
	int err = choose_profile(profile, "plain");
	bool first = true;
	char *word;

	while (!err && (word = strsep(&options, " \t"))) {
		if (!*word)
			continue;
		if (first && !strchr(word, '='))
			err = choose_profile(profile, word);
		else
			err = set_option(profile, word);
		first = false;
	}
	return err;
}
