// SPDX-License-Identifier: GPL-2.0
/* seccomp and Landlock. */
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "check.h"
#include "kselftest_harness.h"

/* Newer than Debian 12's headers. */
#define ACCESS_BIND_TCP	1
#define RULE_NET_PORT	2

CASE(filters)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	struct sock_fprog program = { 1, &allow };
	uint32_t action = SECCOMP_RET_TRAP;
	struct seccomp_notif_sizes sizes;

	OK(syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action));
	OK(syscall(SYS_seccomp, SECCOMP_GET_NOTIF_SIZES, 0, &sizes));
	EQ(sizeof(struct seccomp_data), sizes.seccomp_data);
	OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
	OK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program));
	EQ(SECCOMP_MODE_FILTER, prctl(PR_GET_SECCOMP));
	FAILS(EINVAL, syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 0, NULL));
}

CASE(rules)
{
	uint64_t handled[2] = { LANDLOCK_ACCESS_FS_MAKE_DIR, ACCESS_BIND_TCP };
	struct landlock_path_beneath_attr beneath = { .allowed_access = handled[0] };
	int rules = OK(syscall(SYS_landlock_create_ruleset, handled, sizeof(handled), 0));
	struct sockaddr_in other = loopback(81);
	uint64_t port[2] = { ACCESS_BIND_TCP, 80 };

	private_network();
	OK(mkdir("open", 0700));
	beneath.parent_fd = OK(open("open", O_PATH));
	OK(syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &beneath, 0));
	OK(syscall(SYS_landlock_add_rule, rules, RULE_NET_PORT, port, 0));
	OK(syscall(SYS_landlock_restrict_self, rules, 0));

	OK(mkdir("open/inside", 0700));
	FAILS(EACCES, mkdir("outside", 0700));
	bound(SOCK_STREAM, 80);
	FAILS(EACCES, bind(OK(socket(AF_INET, SOCK_STREAM, 0)), &other, sizeof(other)));
}

TEST_HARNESS_MAIN
