// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading popcorn.ko. */

#include <linux/module.h>
#include <uapi/linux/popcorn.h>

#include "control/device.h"
#include "control/pid_files.h"
#include "control/stats.h"
#include "core/daemon.h"
#include "core/event_log.h"
#include "core/peers.h"
#include "isolate/isolate.h"
#include "link/nodes.h"
#include "mvx/mvx.h"
#include "switch/switch.h"
#include "syscall/table.h"

/*
 * The users of the link come before it, so that they are still there when its
 * exit takes the links down. What user space can reach comes last.
 */
static int __init popcorn_init(void)
{
	int err;

	err = sc_table_init();
	if (err)
		return err;
	err = isolate_init();
	if (err)
		return err;
	err = mvx_init();
	if (err)
		goto err_isolate;
	switch_init();
	err = link_init(&peers_observer);
	if (err)
		goto err_mvx;
	err = peers_init();
	if (err)
		goto err_link;
	err = control_device_init();
	if (err)
		goto err_peers;
	err = stats_init();
	if (err)
		goto err_device;
	err = pid_files_init();
	if (err)
		goto err_stats;
	sc_listing_init();
	return 0;

err_stats:
	stats_exit();
err_device:
	control_device_exit();
err_peers:
	peers_exit();
err_link:
	link_exit();
err_mvx:
	mvx_exit();
err_isolate:
	isolate_exit();
	return err;
}

static void __exit popcorn_exit(void)
{
	sc_listing_exit();
	pid_files_exit();
	stats_exit();
	control_device_exit();
	peers_exit();
	link_exit();
	daemon_exit();
	switch_exit();
	mvx_exit();
	isolate_exit();
	event_log_exit();
}

module_init(popcorn_init);
module_exit(popcorn_exit);

MODULE_DESCRIPTION("Popcorn Shield: runs a program on two instruction sets");
MODULE_VERSION(POPCORN_VERSION);
MODULE_IMPORT_NS(POPCORN);
MODULE_LICENSE("GPL");
