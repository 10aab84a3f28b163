// SPDX-License-Identifier: GPL-2.0
/* Credentials, capabilities, keys and prctl(). */
#include <grp.h>
#include <linux/capability.h>
#include <linux/keyctl.h>
#include <linux/securebits.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>

#include "check.h"
#include "kselftest_harness.h"

#define keyctl(...)	syscall(SYS_keyctl, __VA_ARGS__)

CASE(groups)
{
	gid_t groups[4] = { 7, 8, 9, 10 }, real, effective, saved;

	OK(setgroups(3, groups + 1));
	EQ(3, getgroups(0, NULL));
	FAILS(EINVAL, getgroups(2, groups));
	EQ(3, getgroups(4, groups));
	TRUE(groups[0] == 8 && groups[2] == 10 && groups[3] == 10);
	OK(setresgid(1, 2, 3));
	OK(getresgid(&real, &effective, &saved));
	TRUE(real == 1 && effective == 2 && saved == 3);
	OK(setregid(4, 5));
	TRUE(getgid() == 4 && getegid() == 5);
	OK(setgid(6));
	EQ(6, setfsgid(7));
	EQ(7, setfsgid(-1));
}

CASE(users)
{
	uid_t real, effective, saved;

	EQ(0, setfsuid(9));
	EQ(9, setfsuid(0));
	OK(setresuid(1, 0, 3));
	OK(getresuid(&real, &effective, &saved));
	TRUE(real == 1 && !effective && saved == 3);
	OK(setreuid(4, -1));
	TRUE(getuid() == 4 && !geteuid());
	OK(setuid(5));
	EQ(5, geteuid());
	FAILS(EPERM, setuid(0));
}

CASE(capabilities)
{
	struct __user_cap_header_struct header = {};
	struct __user_cap_data_struct sets[2] = {};

	OK(syscall(SYS_capget, &header, NULL));
	EQ(_LINUX_CAPABILITY_VERSION_3, header.version);
	OK(syscall(SYS_capget, &header, sets));
	TRUE(sets[0].effective & sets[1].effective & 1);
	sets[0].effective &= ~(1 << CAP_CHOWN);
	sets[0].inheritable = 1 << CAP_KILL;
	OK(syscall(SYS_capset, &header, sets));
	FAILS(EPERM, chown(".", 1, 1));
	header.version = 1;
	FAILS(EINVAL, syscall(SYS_capset, &header, sets));
	EQ(_LINUX_CAPABILITY_VERSION_3, header.version);

	/* The first version has one set of words, not two. */
	header.version = _LINUX_CAPABILITY_VERSION_1;
	sets[1].effective = 77;
	OK(syscall(SYS_capget, &header, sets));
	EQ(77, sets[1].effective);

	OK(prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_KILL, 0, 0));
	EQ(1, prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_IS_SET, CAP_KILL, 0, 0));
	OK(prctl(PR_CAPBSET_DROP, CAP_MKNOD));
	EQ(0, prctl(PR_CAPBSET_READ, CAP_MKNOD));
	OK(prctl(PR_SET_KEEPCAPS, 1));
	EQ(1, prctl(PR_GET_KEEPCAPS));
	OK(prctl(PR_SET_SECUREBITS, SECBIT_NOROOT));
	EQ(SECBIT_NOROOT, prctl(PR_GET_SECUREBITS));
}

CASE(process_settings)
{
	char name[17] = "----------------";
	int number;

	OK(prctl(PR_SET_NAME, "a name that is too long"));
	OK(prctl(PR_GET_NAME, name));
	SAME("a name that is \0", name);
	OK(prctl(PR_SET_PDEATHSIG, SIGTERM));
	OK(prctl(PR_GET_PDEATHSIG, &number));
	EQ(SIGTERM, number);
	OK(prctl(PR_SET_CHILD_SUBREAPER, 1));
	OK(prctl(PR_GET_CHILD_SUBREAPER, &number));
	EQ(1, number);
	OK(prctl(PR_SET_TIMERSLACK, 1234));
	EQ(1234, prctl(PR_GET_TIMERSLACK));
	OK(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	EQ(1, prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0));
	OK(prctl(PR_SET_DUMPABLE, 0));
	EQ(0, prctl(PR_GET_DUMPABLE));
	FAILS(EINVAL, prctl(PR_SET_NO_NEW_PRIVS, 1, 1, 0, 0));
	OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	EQ(1, prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0));
	EQ(0, prctl(PR_GET_SECCOMP));
}

/* In a new, anonymous keyring that ends with the test. */
CASE(keys)
{
	long ring = OK(keyctl(KEYCTL_JOIN_SESSION_KEYRING, NULL));
	long key = OK(syscall(SYS_add_key, "user", "test", "one", 3L, ring));
	long inner = OK(syscall(SYS_add_key, "keyring", "inner", NULL, 0L, ring));
	char text[64] = "";

	EQ(ring, keyctl(KEYCTL_GET_KEYRING_ID, KEY_SPEC_SESSION_KEYRING, 0));
	EQ(key, syscall(SYS_request_key, "user", "test", NULL, 0));
	OK(keyctl(KEYCTL_UPDATE, key, "three", 5L));
	EQ(5, keyctl(KEYCTL_READ, key, text, sizeof(text)));
	SAME("three\0", text);
	OK(keyctl(KEYCTL_CHOWN, key, -1, 5));
	OK(keyctl(KEYCTL_SETPERM, key, 0x3f3f0000));
	OK(keyctl(KEYCTL_DESCRIBE, key, text, sizeof(text)));
	SAME("user;0;5;3f3f0000;test\0", text);
	OK(keyctl(KEYCTL_SET_TIMEOUT, key, 1000));

	OK(keyctl(KEYCTL_LINK, key, inner));
	EQ(key, keyctl(KEYCTL_SEARCH, inner, "user", "test", 0));
	OK(keyctl(KEYCTL_CLEAR, inner));
	FAILS(ENOENT, keyctl(KEYCTL_UNLINK, key, inner));
	OK(keyctl(KEYCTL_INVALIDATE, inner));
	EQ(-1, keyctl(KEYCTL_CLEAR, inner));
	OK(keyctl(KEYCTL_REVOKE, key));
	FAILS(EKEYREVOKED, keyctl(KEYCTL_UPDATE, key, "x", 1L));
}

TEST_HARNESS_MAIN
