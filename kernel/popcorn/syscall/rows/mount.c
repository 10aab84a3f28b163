// SPDX-License-Identifier: GPL-2.0
/* Calls on mounts. */

#include <uapi/linux/mount.h>

#include "syscall/rows/rows.h"

#define FSCONFIG(cmd, ...)	ROW(#cmd, cmd, OUTPUT, 0, FD, INT, __VA_ARGS__)
#define PARAMETER		STRING(256)
#define MOUNT_REQUEST		PREFIXED(SC_READS, 0, 0)

static const struct sc_row fsconfig_commands[] = {
	FSCONFIG(FSCONFIG_SET_FLAG, PARAMETER),
	FSCONFIG(FSCONFIG_SET_STRING, PARAMETER, PARAMETER),
	FSCONFIG(FSCONFIG_CMD_CREATE),
	FSCONFIG(FSCONFIG_CMD_CREATE_EXCL),
	FSCONFIG(FSCONFIG_CMD_RECONFIGURE),
	{}
};

const struct sc_row sc_mount_rows[] = {
	/* The options are taken as text, as all but a few network file systems do. */
	CALL(mount, CONTROL, SC_SLEEPS, PATH, PATH, PATH, LONG, STRING(SZ_4K - 1)),
	CALL(umount2, CONTROL, SC_SLEEPS, PATH, INT),
	CALL(open_tree, OUTPUT, 0, FD, PATH, INT),
	CALL(move_mount, CONTROL, 0, FD, PATH, FD, PATH, INT),
	CALL(mount_setattr, CONTROL, 0, FD, PATH, INT, IN_BYTES(4), LONG),
	CALL(fsopen, OUTPUT, 0, PATH, INT),
	CALL(fspick, OUTPUT, 0, FD, PATH, INT),
	MULTIPLEX(fsconfig, EOPNOTSUPP, by_arg1, fsconfig_commands),
	CALL(fsmount, OUTPUT, 0, FD, INT, INT),
	CALL(statmount, INPUT, 0, MOUNT_REQUEST, OUT_SELF_SIZED(2), LONG, INT),
	CALL(listmount, INPUT, 0,
	     MOUNT_REQUEST, ARRAY(u64, 2, SC_WRITES | SC_BY_RESULT, NULL), LONG, INT),
	REFUSE(pivot_root, EPERM, 0, "it would move the root of other processes; use chroot"),
	REFUSE(quotactl, ENOSYS, 0, ADMINISTRATIVE),
	REFUSE(quotactl_fd, ENOSYS, 0, ADMINISTRATIVE),
	{}
};
