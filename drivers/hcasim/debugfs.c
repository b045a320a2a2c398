// SPDX-License-Identifier: GPL-2.0
/* The control files, and the adapters that have been added through them. */

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>

#include "adapter.h"
#include "breakage.h"
#include "debugfs.h"
#include "phantom.h"
#include "qp.h"
#include "selftest/checks.h"

#define MAX_COMMAND 128

static struct dentry *root;

static DEFINE_MUTEX(slots_mutex);
static struct slot {
	struct hcasim_adapter *adapter;
	struct dentry *dir;
} slots[HCASIM_MAX_ADAPTERS];

/* Hands one write to @store, without the white space round it. */
static ssize_t write_command(void *data, const char __user *user, size_t count,
			     int (*store)(void *data, char *text))
{
	char text[MAX_COMMAND];

	if (count >= sizeof(text)) {
		pr_err("a command has at most %zu characters\n", sizeof(text) - 1);
		return -EINVAL;
	}
	if (copy_from_user(text, user, count))
		return -EFAULT;
	text[count] = '\0';
	return store(data, strim(text)) ?: count;
}

/* Like DEFINE_SHOW_ATTRIBUTE(), for a file that has a name##_store() too. */
#define DEFINE_SETTING(name)							\
static int name##_open(struct inode *inode, struct file *file)			\
{										\
	return single_open(file, name##_show, inode->i_private);		\
}										\
										\
static ssize_t name##_write(struct file *file, const char __user *user,		\
			    size_t count, loff_t *pos)				\
{										\
	return write_command(file_inode(file)->i_private, user, count,		\
			     name##_store);					\
}										\
										\
static const struct file_operations name##_fops = {				\
	.owner = THIS_MODULE,							\
	.open = name##_open,							\
	.read = seq_read,							\
	.write = name##_write,							\
	.llseek = seq_lseek,							\
	.release = single_release,						\
}

DEFINE_SETTING(hcasim_break);
DEFINE_SETTING(hcasim_hold);
DEFINE_SETTING(hcasim_knob);
DEFINE_SETTING(hcasim_phantom_arp);
DEFINE_SETTING(hcasim_port_down);
DEFINE_SETTING(hcasim_reregister);
DEFINE_SHOW_ATTRIBUTE(hcasim_ledger);
DEFINE_SHOW_ATTRIBUTE(hcasim_qps);
DEFINE_SHOW_ATTRIBUTE(hcasim_rc_failures);
DEFINE_SHOW_ATTRIBUTE(hcasim_stats);
DEFINE_SHOW_ATTRIBUTE(hcasim_vfs);

static struct dentry *create_adapter_files(struct hcasim_adapter *adapter)
{
	struct hcasim_knob *knob;
	struct dentry *dir;
	char name[32];
	u32 number;

	snprintf(name, sizeof(name), "hcasim%u", adapter->id);
	dir = debugfs_create_dir(name, root);
	debugfs_create_file("break", 0600, dir, adapter, &hcasim_break_fops);
	debugfs_create_file("counters", 0400, dir, adapter, &hcasim_stats_fops);
	debugfs_create_file("hold_send", 0600, dir, adapter, &hcasim_hold_fops);
	debugfs_create_file("ledger", 0400, dir, &adapter->ledger, &hcasim_ledger_fops);
	debugfs_create_file("phantom_arp", 0600, dir, adapter, &hcasim_phantom_arp_fops);
	debugfs_create_file("qps", 0400, dir, adapter, &hcasim_qps_fops);
	debugfs_create_file("rc_failures", 0400, dir, &adapter->rc_log,
			    &hcasim_rc_failures_fops);
	debugfs_create_file("reregister", 0600, dir, adapter, &hcasim_reregister_fops);
	debugfs_create_file("vfs", 0400, dir, adapter->vfs, &hcasim_vfs_fops);

	for (knob = adapter->knobs; knob < adapter->knobs + HCASIM_KNOB_COUNT; knob++)
		debugfs_create_file(knob->name, 0600, dir, knob, &hcasim_knob_fops);
	rdma_for_each_port(&adapter->ibdev, number) {
		snprintf(name, sizeof(name), "port%u_down", number);
		debugfs_create_file(name, 0600, dir, hcasim_port(adapter, number),
				    &hcasim_port_down_fops);
	}
	return dir;
}

static int fill_slot(unsigned int id, const struct hcasim_profile *profile)
{
	struct hcasim_adapter *adapter;

	lockdep_assert_held(&slots_mutex);

	if (slots[id].adapter) {
		pr_err("adapter %u already exists\n", id);
		return -EEXIST;
	}
	adapter = hcasim_adapter_create(id, profile);
	if (IS_ERR(adapter))
		return PTR_ERR(adapter);
	slots[id] = (struct slot){ adapter, create_adapter_files(adapter) };
	return 0;
}

static bool empty_slot(unsigned int id)
{
	lockdep_assert_held(&slots_mutex);

	if (!slots[id].adapter)
		return false;
	debugfs_remove(slots[id].dir);
	hcasim_adapter_destroy(slots[id].adapter);
	slots[id].adapter = NULL;
	return true;
}

static int parse_id(const char *text, unsigned int *id)
{
	if (!kstrtouint(text, 10, id) && *id < HCASIM_MAX_ADAPTERS)
		return 0;
	pr_err("'%s' is not an adapter number from 0 to %u\n", text, HCASIM_MAX_ADAPTERS - 1);
	return -EINVAL;
}

static int add_store(void *unused, char *text)
{
	struct hcasim_profile profile;
	unsigned int id;
	int err;

	err = parse_id(strsep(&text, " \t"), &id);
	if (err)
		return err;
	err = hcasim_profile_parse(&profile, text);
	if (err)
		return err;

	mutex_lock(&slots_mutex);
	err = fill_slot(id, &profile);
	mutex_unlock(&slots_mutex);
	return err;
}

static int add_show(struct seq_file *seq, void *unused)
{
	seq_puts(seq, "NUMBER [plain|offload|small] [ports=N] [vectors=N] [sges=N] [srqs=N]\n");
	return 0;
}

DEFINE_SETTING(add);

static int remove_store(void *unused, char *text)
{
	unsigned int id;
	int err;

	err = parse_id(text, &id);
	if (err)
		return err;

	mutex_lock(&slots_mutex);
	if (!empty_slot(id)) {
		pr_err("there is no adapter %u\n", id);
		err = -ENODEV;
	}
	mutex_unlock(&slots_mutex);
	return err;
}

static int remove_show(struct seq_file *seq, void *unused)
{
	seq_puts(seq, "NUMBER\n");
	return 0;
}

DEFINE_SETTING(remove);

static int selftest_store(void *unused, char *text)
{
	int err = -ENODEV;

	mutex_lock(&slots_mutex);
	if (slots[1].adapter && slots[2].adapter)
		err = hcasim_check_run(text, slots[1].adapter, slots[2].adapter);
	else
		pr_err("the checks need adapters 1 and 2\n");
	mutex_unlock(&slots_mutex);
	return err;
}

static int selftest_show(struct seq_file *seq, void *unused)
{
	hcasim_checks_list(seq);
	return 0;
}

DEFINE_SETTING(selftest);

void hcasim_debugfs_init(void)
{
	root = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("add", 0600, root, NULL, &add_fops);
	debugfs_create_file("remove", 0600, root, NULL, &remove_fops);
	debugfs_create_file("selftest", 0600, root, NULL, &selftest_fops);
	debugfs_create_file("ledger", 0400, root, &hcasim_subnet_ledger, &hcasim_ledger_fops);
}

/* An open file pins the module, so nothing can be added meanwhile. */
void hcasim_debugfs_exit(void)
{
	unsigned int id = HCASIM_MAX_ADAPTERS;

	/* Adapter 0 goes last: by convention it carries the subnet manager. */
	mutex_lock(&slots_mutex);
	while (id--)
		empty_slot(id);
	mutex_unlock(&slots_mutex);
	debugfs_remove(root);
}
