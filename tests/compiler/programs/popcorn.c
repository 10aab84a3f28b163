// SPDX-License-Identifier: GPL-2.0
/* What only popcorn-clang promises. */
#include "check.h"
#include <dlfcn.h>
#include <migrate.h>
#include <signal.h>
#include <sys/queue.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <linux/sched.h>

#ifndef __popcorn__
#error "__popcorn__ is not defined"
#endif

static void never(void *arg)
{
	CHECK(!"the thread cannot have moved");
}

/* Would overflow any stack if the call took room. */
NOINLINE long count_down(long left, long total)
{
	volatile char local[16] = { 1 };
	static long (*volatile next)(long, long) = count_down;

	if (!left)
		return total;
	__attribute__((musttail)) return next(left - 1, total + local[0]);
}

/* A call by the wrong type, as an implicit declaration makes. */
int print_by_old_type(char *, size_t, const char *, int, double) __asm__("snprintf");

int main(void)
{
	struct utsname system;
	char text[16];

	CHECK(!uname(&system));
	CHECK(current_arch() == (strcmp(system.machine, "aarch64") ? ARCH_X86_64 : ARCH_AARCH64));
	CHECK(current_nid() == 0 && node_available(0) && !node_available(1) && !node_available(-1));
	errno = 0;
	migrate(0, never, NULL);
	check_migrate(never, NULL);
	CHECK(!errno);
	migrate(1, never, NULL);
	CHECK(errno == EHOSTUNREACH);

	CHECK(!dlopen("libm.so.6", RTLD_NOW));
	puts(dlerror());
	CHECK(syscall(SYS_clone, CLONE_VM | SIGCHLD, 0) == -1 && errno == EINVAL);
	CHECK(count_down(1000000, 0) == 1000000);
	CHECK(print_by_old_type(text, sizeof(text), "%d %g", 4, 0.5) == 5 && !strcmp(text, "4 0.5"));
	CHECK((_Float16)OPAQUE(1.5) * (_Float16)OPAQUE(3) == 4.5);
	return 0;
}
