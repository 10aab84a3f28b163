// SPDX-License-Identifier: GPL-2.0
/* Calls on who a process is: its ids, its credentials and its keys. */

#include <linux/capability.h>
#include <linux/keyctl.h>
#include <uapi/linux/landlock.h>

#include "syscall/rows/rows.h"

#define KEYCTL(cmd, cls, ...)	ROW(#cmd, cmd, cls, 0, INT, __VA_ARGS__)
#define KEY_TYPE		STRING(32)
#define KEY_TEXT		STRING(SZ_4K)

#define LSM		"its attributes have no fixed layout; /proc/self/attr works"

static const struct sc_row keyctl_commands[] = {
	KEYCTL(KEYCTL_GET_KEYRING_ID, OUTPUT, INT, INT),
	KEYCTL(KEYCTL_JOIN_SESSION_KEYRING, CONTROL, KEY_TEXT),
	KEYCTL(KEYCTL_UPDATE, OUTPUT, INT, IN_BYTES(3), LONG),
	KEYCTL(KEYCTL_REVOKE, OUTPUT, INT),
	KEYCTL(KEYCTL_INVALIDATE, OUTPUT, INT),
	KEYCTL(KEYCTL_CHOWN, OUTPUT, INT, INT, INT),
	KEYCTL(KEYCTL_SETPERM, OUTPUT, INT, INT),
	KEYCTL(KEYCTL_SET_TIMEOUT, OUTPUT, INT, INT),
	KEYCTL(KEYCTL_CLEAR, OUTPUT, INT),
	KEYCTL(KEYCTL_LINK, OUTPUT, INT, INT),
	KEYCTL(KEYCTL_UNLINK, OUTPUT, INT, INT),
	KEYCTL(KEYCTL_SEARCH, OUTPUT, INT, KEY_TYPE, KEY_TEXT, INT),
	/* Naming a user's keyring makes it, for good. */
	KEYCTL(KEYCTL_DESCRIBE, OUTPUT, INT, OUT_BYTES(3), INT),
	KEYCTL(KEYCTL_READ, OUTPUT, INT, OUT_BYTES(3), LONG),
	{}
};

static const struct sc_row landlock_rules[] = {
	COMMAND(LANDLOCK_RULE_PATH_BENEATH, OUTPUT, 0,
		FD, INT, IN(struct landlock_path_beneath_attr), INT),
	COMMAND(LANDLOCK_RULE_NET_PORT, OUTPUT, 0, FD, INT, IN(struct landlock_net_port_attr), INT),
	{}
};

const struct sc_row sc_identity_rows[] = {
	/* MVX answers for a thread's own ids without comparing; see mvx/calls/identity.c. */
	CALL(getpid, INPUT, DOES(GET_ID)),
	CALL(getppid, INPUT, SC_QUERY),
	CALL(gettid, INPUT, DOES(GET_ID)),
	CALL(getpgid, INPUT, SC_QUERY, INT),
	CALL(getsid, INPUT, SC_QUERY, INT),
	CALL(setpgid, OUTPUT, 0, INT, INT),
	CALL(setsid, OUTPUT, 0),

	CALL(getuid, INPUT, DOES(GET_ID)),
	CALL(geteuid, INPUT, DOES(GET_ID)),
	CALL(getgid, INPUT, DOES(GET_ID)),
	CALL(getegid, INPUT, DOES(GET_ID)),
	CALL(getresuid, INPUT, SC_QUERY, OUT(uid_t), OUT(uid_t), OUT(uid_t)),
	CALL(getresgid, INPUT, SC_QUERY, OUT(gid_t), OUT(gid_t), OUT(gid_t)),
	CALL(getgroups, INPUT, SC_QUERY, INT, ARRAY(gid_t, 0, SC_WRITES | SC_BY_RESULT, NULL)),
	CALL(setuid, CONTROL, DOES(SET_ID), INT),
	CALL(setgid, CONTROL, DOES(SET_ID), INT),
	CALL(setreuid, CONTROL, DOES(SET_ID), INT, INT),
	CALL(setregid, CONTROL, DOES(SET_ID), INT, INT),
	CALL(setresuid, CONTROL, DOES(SET_ID), INT, INT, INT),
	CALL(setresgid, CONTROL, DOES(SET_ID), INT, INT, INT),
	CALL(setfsuid, CONTROL, 0, INT),
	CALL(setfsgid, CONTROL, 0, INT),
	CALL(setgroups, CONTROL, 0, INT, ARRAY(gid_t, 0, SC_READS, NULL)),

	/* An unknown version is answered with the kernel's own. */
	CALL(capget, INPUT, 0,
	     INOUT(struct __user_cap_header_struct, SC_ALWAYS, NULL), CAP_DATA(SC_WRITES)),
	CALL(capset, CONTROL, SC_ATOMIC,
	     INOUT(struct __user_cap_header_struct, SC_ALWAYS, NULL), CAP_DATA(SC_READS)),

	CALL(add_key, OUTPUT, 0, KEY_TYPE, KEY_TEXT, IN_BYTES(3), LONG, INT),
	CALL(request_key, OUTPUT, SC_SLEEPS, KEY_TYPE, KEY_TEXT, KEY_TEXT, INT),
	MULTIPLEX(keyctl, EOPNOTSUPP, by_arg0, keyctl_commands),

	CALL(landlock_create_ruleset, INPUT, 0, IN_BYTES(1), LONG, INT),
	MULTIPLEX(landlock_add_rule, EINVAL, by_arg1, landlock_rules),
	CALL(landlock_restrict_self, CONTROL, DOES(CONFINE), FD, INT),
	REFUSE(lsm_get_self_attr, ENOSYS, SC_QUIET, LSM),
	REFUSE(lsm_set_self_attr, ENOSYS, 0, LSM),
	REFUSE(lsm_list_modules, ENOSYS, SC_QUIET, LSM),
	{}
};
