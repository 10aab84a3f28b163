// SPDX-License-Identifier: GPL-2.0
/* Calls on the node as a whole. */

#include <linux/syslog.h>
#include <linux/sysinfo.h>
#include <linux/utsname.h>

#include "syscall/rows/rows.h"

#define NODE_NAME(arg)							\
	{ .kind = SC_MEMORY, .access = SC_COUNTED | SC_READS, .ref = arg, \
	  .size = 1, .limit = __NEW_UTS_LEN }

#define KERNEL_CODE	"it would run code in the kernel, where nothing compares it"

static const struct sc_row syslog_commands[] = {
	COMMAND(SYSLOG_ACTION_READ_ALL, INPUT, 0, INT, OUT_BYTES(2), INT),
	COMMAND(SYSLOG_ACTION_SIZE_UNREAD, INPUT, 0, INT),
	COMMAND(SYSLOG_ACTION_SIZE_BUFFER, INPUT, 0, INT),
	{}
};

const struct sc_row sc_system_rows[] = {
	CALL(uname, INPUT, SC_QUERY | SC_SEARCHES, OUT(struct new_utsname)),
	CALL(sysinfo, INPUT, SC_QUERY, OUT(struct sysinfo)),
	CALL(getrandom, INPUT, SC_STREAM | SC_QUERY | DOES(RANDOM), OUT_BYTES(1), LONG, INT),
	MULTIPLEX(syslog, EPERM, by_arg0, syslog_commands),
	CALL(sethostname, OUTPUT, 0, NODE_NAME(1), INT),
	CALL(setdomainname, OUTPUT, 0, NODE_NAME(1), INT),
	CALL(vhangup, OUTPUT, 0),

	REFUSE(init_module, EPERM, 0, KERNEL_CODE),
	REFUSE(finit_module, EPERM, 0, KERNEL_CODE),
	REFUSE(delete_module, EPERM, 0, ADMINISTRATIVE),
	REFUSE(kexec_load, EPERM, 0, KERNEL_CODE),
	REFUSE(kexec_file_load, EPERM, 0, KERNEL_CODE),
	REFUSE(bpf, ENOSYS, 0, KERNEL_CODE),
	REFUSE(perf_event_open, ENOSYS, 0, "its samples would reach one variant's memory"),
	REFUSE(reboot, EPERM, 0, ADMINISTRATIVE),
	REFUSE(swapon, EPERM, 0, ADMINISTRATIVE),
	REFUSE(swapoff, EPERM, 0, ADMINISTRATIVE),
	REFUSE(acct, EPERM, 0, ADMINISTRATIVE),
	REFUSE(nfsservctl, ENOSYS, SC_QUIET, REMOVED),
	REFUSE(lookup_dcookie, ENOSYS, SC_QUIET, REMOVED),
	{}
};
