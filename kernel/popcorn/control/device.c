// SPDX-License-Identifier: GPL-2.0
/* /dev/popcorn and its ioctls; <uapi/linux/popcorn.h> describes them. */

#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "control/device.h"
#include "control/event_reader.h"
#include "core/daemon.h"
#include "link/nodes.h"
#include "mvx/mvx.h"
#include "switch/switch.h"

static long ioctl_info(void __user *arg)
{
	struct popcorn_info info = {
		.protocol = POPCORN_PROTOCOL_VERSION,
		.flags = daemon_is_running() ? POPCORN_INFO_DAEMON : 0,
		.this_node = link_this_node(),
		.nr_nodes = link_nr_nodes(),
		.online = link_online_nodes(),
	};

	return copy_to_user(arg, &info, sizeof(info)) ? -EFAULT : 0;
}

static long ioctl_set_nodes(void __user *arg)
{
	struct popcorn_nodes *nodes __free(kfree) = memdup_user(arg, sizeof(*nodes));

	return IS_ERR(nodes) ? PTR_ERR(nodes) : link_set_nodes(nodes);
}

static long ioctl_add_link(void __user *arg)
{
	struct popcorn_link request;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	return link_add(&request);
}

static long ioctl_set_offline(void __user *arg)
{
	struct popcorn_offline request;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	return link_set_offline(&request);
}

static long ioctl_drain(void __user *arg)
{
	struct popcorn_drain request;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	return link_drain(&request);
}

static long ioctl_mvx_options(void __user *arg)
{
	struct popcorn_mvx_options options;

	if (copy_from_user(&options, arg, sizeof(options)))
		return -EFAULT;
	return task_set_mvx_options(&options);
}

static long ioctl_mvx_probe(struct popcorn_mvx_probe __user *arg)
{
	char *path __free(kfree) = NULL;
	struct popcorn_mvx_probe probe;
	int ret;

	if (copy_from_user(&probe, arg, sizeof(probe)))
		return -EFAULT;
	path = strndup_user(u64_to_user_ptr(probe.path), PATH_MAX);
	if (IS_ERR(path))
		return PTR_ERR(path);
	ret = mvx_probe(path, probe.followers);
	return ret < 0 ? ret : put_user(ret, &arg->error);
}

static long device_ioctl(struct file *file, unsigned int cmd, unsigned long address)
{
	void __user *arg = (void __user *)address;

	switch (cmd) {
	case POPCORN_IOC_MVX_OPTIONS:
		return ioctl_mvx_options(arg);
	case POPCORN_IOC_MVX_PROBE:
		return current_is_protected() ? -EPERM : ioctl_mvx_probe(arg);
	case POPCORN_IOC_SWITCH_AT_EXEC:
		return switch_at_next_exec();
	case POPCORN_IOC_INFO:
		return ioctl_info(arg);
	case POPCORN_IOC_GET_LINKS:
		return link_get_links(arg);
	case POPCORN_IOC_SET_NODES:
		return daemon_is_permitted() ? ioctl_set_nodes(arg) : -EPERM;
	case POPCORN_IOC_ADD_LINK:
		return daemon_is_permitted() ? ioctl_add_link(arg) : -EPERM;
	case POPCORN_IOC_SET_OFFLINE:
		return daemon_is_permitted() ? ioctl_set_offline(arg) : -EPERM;
	case POPCORN_IOC_DRAIN:
		return daemon_is_permitted() ? ioctl_drain(arg) : -EPERM;
	case POPCORN_IOC_BE_DAEMON:
		return daemon_is_permitted() ? daemon_attach() : -EPERM;
	default:
		return -ENOTTY;
	}
}

static const struct file_operations device_fops = {
	.owner		= THIS_MODULE,
	.open		= event_reader_open,
	.release	= event_reader_release,
	.read		= event_reader_read,
	.llseek		= event_reader_llseek,
	.poll		= event_reader_poll,
	.unlocked_ioctl	= device_ioctl,
};

static struct miscdevice device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "popcorn",
	.fops	= &device_fops,
	.mode	= 0666,
};

int __init control_device_init(void)
{
	return misc_register(&device);
}

void control_device_exit(void)
{
	misc_deregister(&device);
}
