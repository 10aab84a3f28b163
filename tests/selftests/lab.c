// SPDX-License-Identifier: GPL-2.0
/*
 * The lab's kernels have the interfaces that other tests expect a protected
 * task to be refused. Without them, those tests would pass for nothing.
 */
#include <errno.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/auxv.h>
#include <sys/rseq.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

#include "kselftest_harness.h"

TEST(page_size)
{
	EXPECT_EQ(4096, getauxval(AT_PAGESZ));
}

TEST(vdso)
{
	EXPECT_NE(0, getauxval(AT_SYSINFO_EHDR));
}

TEST(rseq)
{
	EXPECT_NE(0, __rseq_size);
}

TEST(io_uring)
{
	struct io_uring_params params = {};

	EXPECT_LE(0, syscall(SYS_io_uring_setup, 1, &params));
}

TEST(aio)
{
	aio_context_t context = 0;

	EXPECT_EQ(0, syscall(SYS_io_setup, 1, &context));
}

TEST(kernel_tls)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	ASSERT_LE(0, fd);
	/* A kernel without TLS says ENOENT. */
	ASSERT_EQ(-1, setsockopt(fd, IPPROTO_TCP, TCP_ULP, "tls", sizeof("tls")));
	EXPECT_EQ(ENOTCONN, errno);
}

#ifdef __x86_64__
#define IA32_GETPID 20
#define X32_BIT 0x40000000
#define VSYSCALL_TIME 0xffffffffff600400

TEST(ia32_entry)
{
	long result = IA32_GETPID;

	asm volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
	EXPECT_EQ(getpid(), result);
}

TEST(x32_entry)
{
	EXPECT_EQ(getpid(), syscall(X32_BIT | SYS_getpid));
}

TEST(vsyscall)
{
	time_t (*legacy_time)(time_t *) = (time_t (*)(time_t *))VSYSCALL_TIME;
	time_t before = time(NULL);

	EXPECT_LE(before, legacy_time(NULL));
}
#endif

TEST_HARNESS_MAIN
