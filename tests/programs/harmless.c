// SPDX-License-Identifier: GPL-2.0
/*
 * harmless CASE: differs between the ISAs in the way that some real program does,
 * or in a way just beyond what MVX lets through. It prints what it has learnt.
 */

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef __aarch64__
#define BY_ISA(arm64, x86_64) (arm64)
#else
#define BY_ISA(arm64, x86_64) (x86_64)
#endif

#define MUST(call) ({						\
	long result_ = (call);					\
								\
	if (result_ < 0)					\
		err(1, "%s", #call);				\
	result_;						\
})

static void print_ids(void)
{
	static const long calls[] = { SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid };
	long ids[4];

	for (int n = 0; n < 4; n++)
		ids[BY_ISA(n, 3 - n)] = syscall(calls[BY_ISA(n, 3 - n)]);
	printf("%ld %ld %ld %ld\n", ids[0], ids[1], ids[2], ids[3]);
}

static void ids(void)
{
	print_ids();
	MUST(setresgid(3, 4, 0));
	MUST(setresuid(1, 2, 0));
	print_ids();
}

static void open_with_mode(int flags)
{
	MUST(syscall(SYS_openat, AT_FDCWD, "one", flags, BY_ISA(0600, 0666)));
}

static void unused_mode(void)
{
	open_with_mode(O_RDONLY);
}

static void used_mode(void)
{
	open_with_mode(O_RDONLY | O_CREAT);
}

static void create_and_rename(const char *name, int flags)
{
	MUST(write((int)MUST(open(name, O_WRONLY | O_CREAT | flags, 0600)), "new", 3));
	MUST(rename(name, "renamed"));
}

static void long_number(void)
{
	create_and_rename(BY_ISA("file.281473000000001", "file.9876543"), O_EXCL);
}

static void short_number(void)
{
	create_and_rename(BY_ISA("file.1", "file.22"), O_EXCL);
}

static void number_of_old_file(void)
{
	create_and_rename(BY_ISA("file.281473000000001", "file.9876543"), 0);
}

static char first_byte(const char *name)
{
	int fd = (int)MUST(open(name, O_RDONLY));
	char byte = 0;

	MUST(read(fd, &byte, 1));
	close(fd);
	return byte;
}

static void swapped_queries(void)
{
	static const char *const names[] = { "one", "two", "three" };
	char bytes[4] = "";

	for (int round = 0; round < 2; round++)
		for (int n = 0; n < 3; n++)
			bytes[BY_ISA(n, 2 - n)] = first_byte(names[BY_ISA(n, 2 - n)]);
	puts(bytes);
}

static void extra_query(void)
{
	if (BY_ISA(true, false))
		first_byte("one");
	first_byte("two");
}

static void many_swapped_queries(void)
{
	char name[16];

	for (int n = 0; n < 100; n++) {
		snprintf(name, sizeof(name), "missing%d", BY_ISA(n, 99 - n));
		if (!access(name, F_OK))
			errx(1, "%s exists", name);
	}
}

static long long read_clock(clockid_t clock)
{
	struct timespec now;

	MUST(clock_gettime(clock, &now));
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static void coarse_clock(void)
{
	long long start;

	for (int n = 0; n < BY_ISA(3, 300); n++)
		read_clock(CLOCK_MONOTONIC_COARSE);
	usleep(1000);
	start = read_clock(CLOCK_MONOTONIC_COARSE);
	while (read_clock(CLOCK_MONOTONIC_COARSE) < start + 50)
		;
	if (read_clock(CLOCK_MONOTONIC) < start + 50)
		errx(1, "the coarse clock is ahead");
}

static void bind_netlink(unsigned int port, unsigned int groups)
{
	struct sockaddr_nl address = { AF_NETLINK, 0, port, groups };
	int fd = (int)MUST(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));

	MUST(bind(fd, (struct sockaddr *)&address, sizeof(address)));
}

static void netlink_port(void)
{
	bind_netlink(BY_ISA(100001, 100002), 1);
}

static void netlink_groups(void)
{
	bind_netlink(0, BY_ISA(1, 2));
}

/* More entries than one call returns, each of which may grow. */
static void plugins(void)
{
	const char *ending = BY_ISA("aarch64-linux-gnu.so", "x86_64-linux-gnu.so");
	DIR *directory = opendir("plugins");
	struct dirent *entry;
	struct stat status;
	int found = 0;

	while (directory && (entry = readdir(directory)))
		if (strstr(entry->d_name, ending) && ++found % 100 == 0)
			MUST(fstatat(dirfd(directory), entry->d_name, &status, 0));
	printf("%d\n", found);
}

static void banner(void)
{
	dprintf(STDOUT_FILENO, "built for %s\n", BY_ISA("aarch64", "x86_64"));
}

static void banner_after_input(void)
{
	struct sockaddr_in local = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, {} };
	struct sockaddr *address = (struct sockaddr *)&local;
	int fd = (int)MUST(socket(AF_INET, SOCK_DGRAM, 0));
	socklen_t len = sizeof(local);
	char byte = 0;

	MUST(bind(fd, address, len));
	MUST(getsockname(fd, address, &len));
	MUST(sendto(fd, &byte, 1, 0, address, len));
	MUST(recv(fd, &byte, 1, 0));
	banner();
}

static void endless_banner(void)
{
	for (int n = 0; n < 33; n++)
		banner();
}

static void write_a_struct(mode_t mode)
{
	void *pointers[32];
	int fd;

	/* Too many for the rule for stamps. */
	for (size_t i = 0; i < sizeof(pointers) / sizeof(*pointers); i++)
		pointers[i] = &pointers[i];
	unlink("table");
	fd = (int)MUST(creat("table", mode));
	MUST(write(fd, pointers, sizeof(pointers)));
}

static void own_file(void)
{
	write_a_struct(0600);
}

static void public_file(void)
{
	write_a_struct(0644);
}

static void several_differences(void)
{
	int fd = (int)MUST(creat("one", 0600));

	banner();
	dprintf(fd, "%100s at %p\n", "a long line has its address", (void *)&fd);
	MUST(fchmod(fd, BY_ISA(0600, 0644)));
	MUST(BY_ISA(fsync(fd), close(fd)));
}

#define CASE(name) { #name, name }

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	CASE(ids), CASE(unused_mode), CASE(used_mode), CASE(long_number), CASE(short_number),
	CASE(number_of_old_file), CASE(swapped_queries), CASE(extra_query),
	CASE(many_swapped_queries), CASE(coarse_clock), CASE(netlink_port), CASE(netlink_groups),
	CASE(plugins), CASE(banner), CASE(banner_after_input), CASE(endless_banner),
	CASE(own_file), CASE(public_file), CASE(several_differences),
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(cases[0]); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			puts("done");
			return 0;
		}
	}
	errx(2, "usage: harmless CASE");
}
