// SPDX-License-Identifier: GPL-2.0
/* The ioctl() commands that only ask: of files, devices, namespaces and interfaces. */
#include <linux/ethtool.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/netlink.h>
#include <linux/nsfs.h>
#include <linux/random.h>
#include <linux/rtc.h>
#include <linux/serial.h>
#include <linux/sockios.h>
#include <net/if_arp.h>
#include <sys/epoll.h>
#include <sys/sysmacros.h>

#include "check.h"
#include "kselftest_harness.h"

/* Newer than Debian 12's headers. */
#define GET_FS_UUID		_IOR(0x15, 0, char[17])
#define GET_FS_SYSFS_PATH	_IOR(0x15, 1, char[129])
#define GET_EPOLL_PARAMETERS	_IOR(0x8a, 2, uint64_t)
#define GET_ZONE_SIZE		_IOR(0x12, 132, uint32_t)
#define GET_ZONE_COUNT		_IOR(0x12, 133, uint32_t)

#define UNTOUCHED	0x5a5a5a5a

static int number_from(int fd, unsigned long command)
{
	int numbers[2] = { UNTOUCHED, UNTOUCHED };

	OK(ioctl(fd, command, numbers));
	EQ(UNTOUCHED, numbers[1]);
	return numbers[0];
}

CASE(files)
{
	struct fiemap *map = (struct fiemap *)pages(100);
	int fd = file_with("file", "text");
	struct fsxattr attributes;
	char room[256] = "";

	OK(ioctl(fd, FS_IOC_SETFLAGS, &(int){ FS_NODUMP_FL }));
	OK(ioctl(fd, FS_IOC_FSGETXATTR, &attributes));
	EQ(FS_XFLAG_NODUMP, attributes.fsx_xflags);
	OK(ioctl(fd, GET_FS_UUID, room));
	EQ(16, room[0]);

	/* tmpfs has none of these. */
	FAILS(ENOTTY, ioctl(fd, FS_IOC_GETVERSION, room));
	FAILS(ENOTTY, ioctl(fd, FS_IOC_GETFSLABEL, room));
	FAILS(ENOTTY, ioctl(fd, GET_FS_SYSFS_PATH, room));
	FAILS(EINVAL, ioctl(fd, FIBMAP, &(int){ 0 }));
	*map = (struct fiemap){ .fm_length = 4, .fm_extent_count = 5000 };
	map->fm_extents[0].fe_length = 1;
	FAILS(EOPNOTSUPP, ioctl(fd, FS_IOC_FIEMAP, map));
	TRUE(map->fm_length == 4 && map->fm_extents[0].fe_length == 1);
	map->fm_extent_count = UINT32_MAX;
	FAILS(EOPNOTSUPP, ioctl(fd, FS_IOC_FIEMAP, map));
	EQ(1, map->fm_extents[0].fe_length);
}

/* The lab has no block device. Tools ask these of a file too, to find out that it is none. */
CASE(block_devices)
{
	static const unsigned long commands[] = {
		BLKGETSIZE, BLKGETSIZE64, BLKGETDISKSEQ, BLKROGET, BLKRAGET, BLKSSZGET, BLKBSZGET,
		BLKPBSZGET, BLKIOMIN, BLKIOOPT, BLKALIGNOFF, BLKDISCARDZEROES, GET_ZONE_SIZE,
		GET_ZONE_COUNT, BLKSECTGET, BLKROTATIONAL,
	};
	int fd = OK(open("/dev/urandom", O_RDONLY));
	uint64_t room;

	/* This driver has an error of its own, which a refusal would not give. */
	for (size_t i = 0; i < COUNT(commands); i++)
		FAILS(EINVAL, ioctl(fd, commands[i], &room));
}

CASE(devices)
{
	int bits = number_from(OK(open("/dev/urandom", O_RDONLY)), RNDGETENTCNT);
	uint64_t parameters = UNTOUCHED;
	struct rtc_time now = {};

	TRUE(bits >= 0 && bits <= 256);
	OK(ioctl(OK(open("/dev/rtc0", O_RDONLY)), RTC_RD_TIME, &now));
	TRUE(now.tm_year >= 124 && now.tm_mday >= 1);
	OK(ioctl(OK(epoll_create1(0)), GET_EPOLL_PARAMETERS, &parameters));
	EQ(0, parameters);
}

CASE(serial_lines)
{
	int fd = OK(open("/dev/console", O_RDONLY | O_NOCTTY | O_NONBLOCK));
	struct serial_icounter_struct counts = { .frame = UNTOUCHED };
	struct serial_struct port = {};

	TRUE(major(number_from(fd, TIOCGDEV)) == 4 || major(number_from(fd, TIOCGDEV)) == 204);
	TRUE(number_from(fd, TIOCMGET) & TIOCM_DTR);
	EQ(0, number_from(fd, TIOCGSOFTCAR) & ~1);
	OK(ioctl(fd, TIOCGICOUNT, &counts));
	EQ(0, counts.frame);
	OK(ioctl(fd, TIOCGSERIAL, &port));
	TRUE(port.baud_base > 0);
}

CASE(namespaces)
{
	int network = OK(ioctl(OK(socket(AF_INET, SOCK_DGRAM, 0)), SIOCGSKNS));
	int user = OK(ioctl(network, NS_GET_USERNS));

	EQ(CLONE_NEWNET, ioctl(network, NS_GET_NSTYPE));
	EQ(CLONE_NEWUSER, ioctl(user, NS_GET_NSTYPE));
	EQ(0, number_from(user, NS_GET_OWNER_UID));
	FAILS(EPERM, ioctl(user, NS_GET_PARENT));
}

CASE(time_stamps)
{
	struct sockaddr_in address = loopback(53);
	struct timespec old, new;
	struct timeval coarse;
	int fd;

	private_network();
	fd = bound(SOCK_DGRAM, 53);
	FAILS(ENOENT, ioctl(fd, SIOCGSTAMPNS_OLD, &old));
	EQ(1, sendto(fd, "x", 1, 0, &address, sizeof(address)));
	EQ(1, read(fd, &(char){ 0 }, 1));
	OK(ioctl(fd, SIOCGSTAMPNS_OLD, &old));
	OK(ioctl(fd, SIOCGSTAMPNS_NEW, &new));
	OK(ioctl(fd, SIOCGSTAMP_NEW, &coarse));
	TRUE(old.tv_sec && old.tv_sec == new.tv_sec && old.tv_nsec == new.tv_nsec);
	TRUE(coarse.tv_sec == new.tv_sec && coarse.tv_usec == new.tv_nsec / 1000);
}

static int ask_interface(const char *name, void *question)
{
	struct ifreq request = { .ifr_data = question };
	static int fd;

	fd = fd ?: OK(socket(AF_INET, SOCK_DGRAM, 0));
	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	return ioctl(fd, SIOCETHTOOL, &request);
}

static uint32_t value_of(uint32_t command)
{
	uint32_t words[3] = { command, UNTOUCHED, UNTOUCHED };

	OK(ask_interface("lo", words));
	TRUE(words[0] == command && words[2] == UNTOUCHED);
	return words[1];
}

CASE(loopback_interface)
{
	static const uint32_t lacking[] = {
		ETHTOOL_GWOL, ETHTOOL_GCOALESCE, ETHTOOL_GRINGPARAM, ETHTOOL_GPAUSEPARAM,
		ETHTOOL_GEEE, ETHTOOL_GMSGLVL, ETHTOOL_GPFLAGS, ETHTOOL_GCHANNELS,
	};
	static const uint32_t on[] = {
		ETHTOOL_GLINK, ETHTOOL_GRXCSUM, ETHTOOL_GTXCSUM, ETHTOOL_GSG, ETHTOOL_GTSO,
		ETHTOOL_GGSO, ETHTOOL_GGRO,
	};
	struct ifreq request = { .ifr_name = "lo", .ifr_map.irq = 9 };
	struct ethtool_ts_info stamps = { .cmd = ETHTOOL_GET_TS_INFO };
	uint32_t room[64];

	private_network();
	for (size_t i = 0; i < COUNT(on); i++)
		EQ(1, value_of(on[i]));
	EQ(0, value_of(ETHTOOL_GFLAGS));
	for (size_t i = 0; i < COUNT(lacking); i++) {
		room[0] = lacking[i];
		FAILS(EOPNOTSUPP, ask_interface("lo", room));
	}
	OK(ask_interface("lo", &stamps));
	EQ(-1, stamps.phc_index);
	FAILS(ENODEV, ask_interface("absent", &stamps));
	FAILS(EFAULT, ask_interface("lo", BAD_POINTER));

	OK(ioctl(OK(socket(AF_INET, SOCK_DGRAM, 0)), SIOCGIFMAP, &request));
	EQ(0, request.ifr_map.irq);
}

/* veth0 and veth1, in a network of their own. */
static void make_veth(void)
{
	enum { NEW_LINK = 16, LINK_INFO = 18, INFO_KIND = 1 };
	struct {
		struct nlmsghdr header;
		char link[16];
		struct nlattr info, kind;
		char name[8];
	} message = {
		.header = { sizeof(message), NEW_LINK, NLM_F_REQUEST | NLM_F_CREATE, 0, 0 },
		.info = { 16, LINK_INFO },
		.kind = { 12, INFO_KIND },
		.name = "veth",
	};

	private_network();
	EQ(sizeof(message),
	   write(OK(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE)), &message, sizeof(message)));
}

CASE(ethernet_interface)
{
	struct ethtool_drvinfo driver = { .cmd = ETHTOOL_GDRVINFO };
	struct ethtool_cmd settings = { .cmd = ETHTOOL_GSET };
	struct arpreq neighbour = { .arp_pa.sa_family = AF_INET, .arp_dev = "veth0" };

	make_veth();
	OK(ask_interface("veth0", &driver));
	EQ(0, strcmp(driver.driver, "veth"));
	OK(ask_interface("veth0", &settings));
	EQ(SPEED_10000, ethtool_cmd_speed(&settings));
	FAILS(ENXIO, ioctl(OK(socket(AF_INET, SOCK_DGRAM, 0)), SIOCGARP, &neighbour));
}

/* Each answer ends where the memory does. */
static void *at_the_edge(size_t size, uint32_t command)
{
	char *memory = pages(2) + PAGE;

	OK(mprotect(memory, PAGE, PROT_NONE));
	memset(memory - size, 0x5a, size);
	memcpy(memory - size, &command, sizeof(command));
	return memory - size;
}

CASE(answers_with_tails)
{
	struct ethtool_link_settings *link = at_the_edge(sizeof(*link), ETHTOOL_GLINKSETTINGS);
	struct ethtool_perm_addr *address = at_the_edge(sizeof(*address) + 8, ETHTOOL_GPERMADDR);
	struct ethtool_sset_info *sets = at_the_edge(sizeof(*sets) + 8, ETHTOOL_GSSET_INFO);
	struct ethtool_gfeatures *features =
		at_the_edge(sizeof(*features) + sizeof(*features->features), ETHTOOL_GFEATURES);
	long words;

	make_veth();
	link->link_mode_masks_nwords = 0;
	OK(ask_interface("veth0", link));
	words = -link->link_mode_masks_nwords;
	TRUE(words > 0);
	link = at_the_edge(sizeof(*link) + 3 * words * sizeof(uint32_t), ETHTOOL_GLINKSETTINGS);
	link->link_mode_masks_nwords = (int8_t)words;
	OK(ask_interface("veth0", link));
	TRUE(link->speed == SPEED_10000 && !link->link_mode_masks[3 * words - 1]);

	address->size = 8;
	address->data[6] = 1;
	OK(ask_interface("veth0", address));
	TRUE(address->size == 6 && !address->data[5] && address->data[6] == 1);

	sets->sset_mask = 1 << ETH_SS_STATS | 1 << ETH_SS_FEATURES;
	OK(ask_interface("veth0", sets));
	TRUE(sets->data[1] > 32 && sets->data[1] <= 128);

	features->size = 1;
	OK(ask_interface("veth0", features));
	EQ((sets->data[1] + 31) / 32, features->size);
	/* Scatter-gather is the first feature. */
	TRUE(features->features[0].active & 1);
}

TEST_HARNESS_MAIN
