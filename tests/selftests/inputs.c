// SPDX-License-Identifier: GPL-2.0
/* A call that looks like an input waits for the follower if it can act, and only then. */

#include <linux/ethtool.h>
#include <linux/keyctl.h>
#include <linux/netlink.h>
#include <linux/openat2.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/mount.h>
#include <sys/msg.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/xattr.h>

#include "scenario.h"

/* A file system that each test has to itself. */
#define OWN		"/mnt"
#define MODPROBE	"/proc/sys/kernel/modprobe"
#define LOADED		"/tmp/inputs-loaded"
#define HELPER		"/tmp/inputs-modprobe"
/* The descriptor that a test shares with its scenario. */
#define SHARED		50
#define QUEUE_KEY	7

static void enter_own_files(void)
{
	MUST(!unshare(CLONE_NEWNS | CLONE_NEWIPC));
	MUST(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	MUST(!mount("none", OWN, "tmpfs", 0, NULL) && !chdir(OWN));
	MUST(!write_file("file", "text"));
}

static void share(int fd)
{
	MUST(fd >= 0 && dup2(fd, SHARED) == SHARED && !close(fd));
}

static bool is_readable(void)
{
	return poll(&(struct pollfd){ SHARED, POLLIN, 0 }, 1, 0) == 1;
}

static int set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value));
}

static int open_how(int directory, const char *path, int flags, int resolve)
{
	struct open_how how = { .flags = flags, .resolve = resolve };

	return syscall(SYS_openat2, directory, path, &how, sizeof(how));
}

static void forget_loads(void)
{
	unlink(LOADED);
}

static bool has_loaded(void)
{
	return !access(LOADED, F_OK);
}

static void make_ip_socket(void)
{
	socket(AF_INET, SOCK_STREAM, IPPROTO_SCTP);
}

static void make_ipv6_socket(void)
{
	socket(AF_INET6, SOCK_SEQPACKET, 0);
}

static void make_netlink_socket(void)
{
	socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);
}

static void make_socket_pair(void)
{
	socketpair(AF_TIPC, SOCK_STREAM, 0, (int[2]){});
}

static void name_interface(unsigned long command)
{
	struct ethtool_value link = { .cmd = ETHTOOL_GLINK };
	struct ifreq request = { .ifr_name = "absent", .ifr_data = (void *)&link };

	ioctl(socket(AF_INET, SOCK_DGRAM, 0), command, &request);
}

static void ask_index(void)
{
	name_interface(SIOCGIFINDEX);
}

static void ask_address(void)
{
	name_interface(SIOCGIFADDR);
}

static void ask_link(void)
{
	name_interface(SIOCETHTOOL);
}

static void share_file(void)
{
	share(open("file", O_RDONLY));
}

static void seek(void)
{
	lseek(SHARED, 2, SEEK_SET);
}

static bool has_moved(void)
{
	return lseek(SHARED, 0, SEEK_CUR);
}

static void share_epoll(void)
{
	int ends[2];

	MUST(!pipe(ends) && dup2(ends[1], SHARED + 1) == SHARED + 1);
	share(epoll_create1(0));
}

static void watch_pipe(void)
{
	epoll_ctl(SHARED, EPOLL_CTL_ADD, SHARED + 1, &(struct epoll_event){ .events = EPOLLOUT });
}

static void share_timer(void)
{
	share(timerfd_create(CLOCK_MONOTONIC, 0));
}

static void start_timer(void)
{
	timerfd_settime(SHARED, 0, &(struct itimerspec){ .it_value.tv_sec = 1000 }, NULL);
}

static bool timer_runs(void)
{
	struct itimerspec left;

	return !timerfd_gettime(SHARED, &left) && left.it_value.tv_sec;
}

static void share_watch(void)
{
	share(inotify_init());
	MUST(inotify_add_watch(SHARED, "file", IN_MODIFY) == 1);
}

static void end_watch(void)
{
	inotify_rm_watch(SHARED, 1);
}

static void share_socket(void)
{
	share(socket(AF_INET, SOCK_STREAM, 0));
}

static void keep_alive(void)
{
	set_option(SHARED, SOL_SOCKET, SO_KEEPALIVE, 1);
}

static bool is_kept_alive(void)
{
	socklen_t size = sizeof(int);
	int on = 0;

	return !getsockopt(SHARED, SOL_SOCKET, SO_KEEPALIVE, &on, &size) && on;
}

static void fill_queue(void)
{
	msgctl(msgget(QUEUE_KEY, 0), IPC_RMID, NULL);
	MUST(!msgsnd(msgget(QUEUE_KEY, IPC_CREAT | 0600), (long[2]){ 1 }, sizeof(long), 0));
	MUST(!write_file("queue", "") && !truncate("queue", msgget(QUEUE_KEY, 0)));
}

/* Asking for the queue's id would wait, so it comes as the size of a file. */
static void take_message(void)
{
	struct stat status;

	MUST(!stat("queue", &status));
	msgrcv(status.st_size, (long[2]){}, sizeof(long), 0, IPC_NOWAIT);
}

static bool queue_is_empty(void)
{
	struct msqid_ds queue;

	return !msgctl(msgget(QUEUE_KEY, 0), IPC_STAT, &queue) && !queue.msg_qnum;
}

static void take_lease(void)
{
	signal(SIGIO, SIG_IGN);
	unlink("leased");
	share(open("leased", O_RDWR | O_CREAT, 0600));
	MUST(!fcntl(SHARED, F_SETLEASE, F_WRLCK));
}

static void open_leased(void)
{
	open("leased", O_RDONLY | O_NONBLOCK);
}

static bool lease_is_broken(void)
{
	return fcntl(SHARED, F_GETLEASE) != F_WRLCK;
}

/* debugfs mounts tracefs when a path first leads into it. */
static void mount_debugfs(void)
{
	umount2("debug", MNT_DETACH);
	mkdir("debug", 0700);
	MUST(!mount("none", "debug", "debugfs", 0, NULL));
}

static void look_into_automount(void)
{
	MUST(access("debug/tracing/absent", F_OK));
}

static bool has_mounted(void)
{
	return strstr(read_file("/proc/self/mounts"), OWN "/debug/tracing");
}

static void remove_new_file(void)
{
	unlink("new");
}

static void create_by_openat2(void)
{
	open_how(AT_FDCWD, "new", O_CREAT, RESOLVE_BENEATH);
}

static bool has_new_file(void)
{
	return !access("new", F_OK);
}

struct trial {
	const char *scenario;
	void (*prepare)(void);
	bool (*has_happened)(void);
};

static void expect_trial(struct __test_metadata *_metadata, const struct trial *trial, const char *who,
		       const char *policy, int status)
{
	struct run run;

	setenv("WHO", who, 1);
	trial->prepare();
	EXPECT_FALSE(trial->has_happened());
	EXPECT_EXIT(status, &run, run_scenario(&run, trial->scenario, policy));
	EXPECT_EQ(!status, trial->has_happened())
		TH_LOG("by %s under %s", who, policy ?: "no policy");
}

/* An act has its effect plain, and when the variants agree; and none by the leader alone. */
static void expect_agreement(struct __test_metadata *_metadata, const struct trial *trial)
{
	enter_own_files();
	expect_trial(_metadata, trial, "leader", NULL, 0);
	expect_trial(_metadata, trial, "both", "no-leak", 0);
	expect_trial(_metadata, trial, "leader", "no-leak", POPCORN_EXIT_DIVERGED);
}

/* A module is new code, so no-exec stops it too. */
static void expect_no_load(struct __test_metadata *_metadata, const struct trial *trial)
{
	char usual[256];

	snprintf(usual, sizeof(usual), "%s", read_file(MODPROBE));
	ASSERT_EQ(0, write_file(HELPER, "#!/bin/sh\n: >" LOADED "\nexit 1\n"));
	ASSERT_EQ(0, write_file(MODPROBE, HELPER));
	expect_agreement(_metadata, trial);
	expect_trial(_metadata, trial, "leader", "no-exec", POPCORN_EXIT_DIVERGED);
	EXPECT_EQ(0, write_file(MODPROBE, usual));
	unlink(HELPER);
	unlink(LOADED);
}

/* kill() waits, so the variants are in step when the act comes. */
#define ACT(act, expect, prepare, has_happened)					\
	SCENARIO(do_##act)							\
	{									\
		MUST(!kill(getpid(), 0));					\
		if (leads() || !strcmp(setting("WHO"), "both"))			\
			act();							\
	}									\
	TEST(a_leader_alone_cannot_##act)					\
	{									\
		expect(_metadata, &(struct trial){ "do_" #act, prepare, has_happened }); \
	}

#define LOADS(act)			ACT(act, expect_no_load, forget_loads, has_loaded)
#define CHANGES(act, prepare, has_happened) ACT(act, expect_agreement, prepare, has_happened)

LOADS(make_ip_socket)
LOADS(make_ipv6_socket)
LOADS(make_netlink_socket)
LOADS(make_socket_pair)
LOADS(ask_index)
LOADS(ask_address)
LOADS(ask_link)
CHANGES(seek, share_file, has_moved)
CHANGES(watch_pipe, share_epoll, is_readable)
CHANGES(start_timer, share_timer, timer_runs)
CHANGES(end_watch, share_watch, is_readable)
CHANGES(keep_alive, share_socket, is_kept_alive)
CHANGES(take_message, fill_queue, queue_is_empty)
CHANGES(open_leased, take_lease, lease_is_broken)
CHANGES(look_into_automount, mount_debugfs, has_mounted)
CHANGES(create_by_openat2, remove_new_file, has_new_file)

static long waits_so_far(void)
{
	static int status;
	char text[4096] = "", *line;

	status = status ?: open("/proc/self/popcorn/status", O_RDONLY);
	MUST(pread(status, text, sizeof(text) - 1, 0) > 0);
	line = strstr(text, "\nwaits: ");
	MUST(line);
	return strtol(line + strlen("\nwaits: "), NULL, 10);
}

#define WAITS(count, call)				\
	do {						\
		long before = waits_so_far();		\
							\
		(void)(call);				\
		MUST(waits_so_far() - before == (count)); \
	} while (0)

SCENARIO(looks_names_up)
{
	int remote = open("/share", O_PATH), jail = open("jail", O_PATH);
	struct stat status;
	char text[64];

	MUST(remote >= 0 && jail >= 0);
	WAITS(0, stat("absent", &status));
	WAITS(0, stat("/etc/../etc/./passwd", &status));
	WAITS(0, open("jail/up/to-file", O_RDONLY));
	WAITS(0, open("/proc/self/stat", O_RDONLY));
	WAITS(0, readlink("/proc/self/exe", text, sizeof(text)) > 0);
	WAITS(0, lstat("to-remote", &status));
	WAITS(0, fstat(remote, &status));
	WAITS(0, open_how(jail, "../to-file", O_RDONLY, 0));
	WAITS(0, open_how(jail, "/../fifo", O_PATH, RESOLVE_IN_ROOT));

	WAITS(1, stat("/share/absent", &status));
	WAITS(1, stat("to-remote", &status));
	WAITS(1, lstat("to-remote/", &status));
	WAITS(1, stat("jail/../../../share/absent", &status));
	WAITS(1, faccessat(remote, "absent", F_OK, 0));
	WAITS(1, open("/share/absent", O_PATH));
	WAITS(1, getxattr("to-remote", "user.name", text, sizeof(text)));
	WAITS(1, stat("/proc/self/root/share/absent", &status));
	WAITS(1, stat("loop", &status));
	WAITS(1, open("jail/up/jail/to-fifo", O_RDONLY | O_NONBLOCK));
	WAITS(1, open_how(jail, "/../fifo", O_RDONLY | O_NONBLOCK, RESOLVE_IN_ROOT));
	WAITS(1, open("/proc/self/environ", O_RDONLY));
}

TEST(only_a_look_up_that_can_act_waits)
{
	struct run run;

	ASSERT_NE(NULL, strstr(read_file("/proc/self/mounts"), " /share 9p "));
	enter_own_files();
	MUST(!mkdir("jail", 0700) && !mkfifo("jail/fifo", 0600) && !symlink("..", "jail/up"));
	MUST(!symlink("fifo", "jail/to-fifo") && !symlink(OWN "/file", "to-file"));
	MUST(!symlink("/share", "to-remote") && !symlink("loop", "loop"));
	EXPECT_EXIT(0, &run, run_scenario(&run, "looks_names_up", "no-leak"));
}

SCENARIO(uses_own_files)
{
	int tcp = socket(AF_INET, SOCK_STREAM, 0), udp = socket(AF_INET, SOCK_DGRAM, 0);
	int netlink = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE), epoll = epoll_create1(0);
	int file = open("file", O_RDONLY), device = open("/dev/null", O_RDONLY);
	int remote = open("/share", O_RDONLY), timer = timerfd_create(CLOCK_MONOTONIC, 0);
	sigset_t none = {};
	int signals = signalfd(-1, &none, 0);
	char room[64];

	MUST(tcp >= 0 && udp >= 0 && netlink >= 0 && file >= 0 && device >= 0 && remote >= 0);
	WAITS(0, socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, IPPROTO_TCP));
	WAITS(0, socket(AF_INET6, SOCK_DGRAM, 0));
	WAITS(0, socketpair(AF_UNIX, SOCK_STREAM, 0, (int[2]){}));
	WAITS(0, set_option(tcp, SOL_SOCKET, SO_KEEPALIVE, 1));
	WAITS(0, set_option(tcp, SOL_TCP, TCP_CORK, 1));
	WAITS(0, ioctl(udp, FIONREAD, room));
	WAITS(0, epoll_ctl(epoll, EPOLL_CTL_ADD, tcp, &(struct epoll_event){ .events = EPOLLIN }));
	WAITS(0, timerfd_settime(timer, 0, &(struct itimerspec){}, NULL));
	WAITS(0, signalfd(-1, &none, 0));
	WAITS(0, signalfd(signals, &none, 0));
	WAITS(0, lseek(file, 1, SEEK_SET));
	WAITS(0, posix_fadvise(file, 0, 0, POSIX_FADV_SEQUENTIAL));
	WAITS(0, fgetxattr(file, "user.name", room, sizeof(room)));

	WAITS(1, socket(AF_INET, SOCK_RAW, IPPROTO_UDP));
	WAITS(1, set_option(udp, SOL_SOCKET, SO_TIMESTAMP, 1));
	WAITS(1, set_option(udp, SOL_UDP, UDP_GRO, 1));
	WAITS(1, set_option(netlink, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, 1));
	WAITS(1, ioctl(udp, SIOCGSTAMP, room));
	WAITS(1, ioctl(device, FIONREAD, room));
	WAITS(1, fgetxattr(remote, "user.name", room, sizeof(room)));
	WAITS(1, posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED));
	WAITS(1, syscall(SYS_keyctl, KEYCTL_DESCRIBE, KEY_SPEC_USER_KEYRING, NULL, 0));
	MUST(dup(signals) >= 0);
	WAITS(1, signalfd(signals, &none, 0));
}

TEST(only_a_use_of_a_file_that_can_act_waits)
{
	struct run run;

	enter_own_files();
	EXPECT_EXIT(0, &run, run_scenario(&run, "uses_own_files", "no-leak"));
}

TEST_HARNESS_MAIN
