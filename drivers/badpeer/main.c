// SPDX-License-Identifier: GPL-2.0
/*
 * A mock peer for the tests: it lends QPs and the CM of a simulated adapter to
 * user space, which chooses every byte. It knows nothing of IPoIB.
 */

#include <linux/debugfs.h>
#include <linux/module.h>

#include "badpeer.h"

struct badpeer_adapter {
	struct ib_pd *pd;
	struct dentry *file;
	atomic_t users;
};

static struct dentry *badpeer_directory;
static struct ib_client badpeer_client;

static int badpeer_open(struct inode *inode, struct file *file)
{
	struct badpeer_adapter *adapter = inode->i_private;
	struct badpeer *peer = kzalloc(sizeof(*peer), GFP_KERNEL);

	if (!peer)
		return -ENOMEM;
	peer->pd = adapter->pd;
	mutex_init(&peer->lock);
	init_waitqueue_head(&peer->wait);
	atomic_inc(&adapter->users);
	file->private_data = peer;
	return 0;
}

static int badpeer_release(struct inode *inode, struct file *file)
{
	struct badpeer_adapter *adapter = inode->i_private;
	struct badpeer *peer = file->private_data;

	badpeer_hang_up(peer);
	badpeer_qp_destroy(peer);
	kfree(peer);
	if (atomic_dec_and_test(&adapter->users))
		wake_up_var(&adapter->users);
	return 0;
}

static int badpeer_dispatch(struct badpeer *peer, unsigned int command,
			    struct badpeer_call *call)
{
	switch (command) {
	case BADPEER_DATAGRAM:
		return badpeer_datagram(peer, call);
	case BADPEER_DIAL:
		return badpeer_dial(peer, call);
	case BADPEER_LISTEN:
		return badpeer_listen(peer, call);
	case BADPEER_ANSWER:
		return badpeer_answer(peer, call);
	case BADPEER_AWAIT_CLOSE:
		return badpeer_await_close(peer, call);
	case BADPEER_SEND:
		return badpeer_send(peer, call);
	case BADPEER_RECEIVE:
		return badpeer_receive(peer, call);
	default:
		return -ENOTTY;
	}
}

static long badpeer_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct badpeer *peer = file->private_data;
	void __user *user = (void __user *)argument;
	struct badpeer_call call;
	int err;

	if (copy_from_user(&call, user, sizeof(call)))
		return -EFAULT;
	if (call.len > BADPEER_MAX_MESSAGE || call.receives > BADPEER_MAX_RECEIVES)
		return -EINVAL;

	mutex_lock(&peer->lock);
	err = badpeer_dispatch(peer, command, &call);
	mutex_unlock(&peer->lock);
	return copy_to_user(user, &call, sizeof(call)) ? -EFAULT : err;
}

static const struct file_operations badpeer_operations = {
	.owner = THIS_MODULE,
	.open = badpeer_open,
	.release = badpeer_release,
	.unlocked_ioctl = badpeer_ioctl,
};

static int badpeer_add(struct ib_device *device)
{
	const char *name = dev_name(&device->dev);
	struct badpeer_adapter *adapter;
	struct ib_pd *pd;

	/* Never on a real fabric. */
	if (!device->dev.parent || !str_has_prefix(dev_name(device->dev.parent), "hcasim."))
		return -EOPNOTSUPP;

	pd = ib_alloc_pd(device, 0);
	if (IS_ERR(pd))
		return PTR_ERR(pd);
	adapter = kzalloc(sizeof(*adapter), GFP_KERNEL);
	if (!adapter) {
		ib_dealloc_pd(pd);
		return -ENOMEM;
	}
	adapter->pd = pd;
	adapter->file = debugfs_create_file(name, 0600, badpeer_directory, adapter,
					    &badpeer_operations);
	ib_set_client_data(device, &badpeer_client, adapter);
	return 0;
}

static void badpeer_remove(struct ib_device *device, void *data)
{
	struct badpeer_adapter *adapter = data;

	debugfs_remove(adapter->file);
	wait_var_event(&adapter->users, !atomic_read(&adapter->users));
	ib_dealloc_pd(adapter->pd);
	kfree(adapter);
}

static struct ib_client badpeer_client = {
	.name = KBUILD_MODNAME,
	.add = badpeer_add,
	.remove = badpeer_remove,
};

static int __init badpeer_init(void)
{
	int err;

	badpeer_directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	err = ib_register_client(&badpeer_client);
	if (err)
		debugfs_remove(badpeer_directory);
	return err;
}
module_init(badpeer_init);

static void __exit badpeer_exit(void)
{
	ib_unregister_client(&badpeer_client);
	debugfs_remove(badpeer_directory);
}
module_exit(badpeer_exit);

MODULE_DESCRIPTION("Scripted mock peer for the simulated InfiniBand subnet");
MODULE_LICENSE("GPL");
