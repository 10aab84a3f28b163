// SPDX-License-Identifier: GPL-2.0
/* The commands of ioctl(), which have the same numbers on both ISAs. */

#include <linux/blkzoned.h>
#include <linux/ethtool.h>
#include <linux/eventpoll.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/if.h>
#include <linux/if_arp.h>
#include <linux/in.h>
#include <linux/nsfs.h>
#include <linux/random.h>
#include <linux/rtc.h>
#include <linux/serial.h>
#include <linux/sockios.h>
#include <linux/string.h>
#include <linux/termios.h>
#include <linux/uaccess.h>

#include "syscall/rows/rows.h"

#define IOCTL(cmd, cls, flg, ...)	ROW(#cmd, cmd, cls, flg, FD, INT, __VA_ARGS__)

#define QUERY(cmd, type)	ROW(#cmd, cmd, INPUT, SC_ASKS_FILE, FD, INT, OUT(type))

/* The kernel loads a module of an interface's name, if there is no such interface. */
#define NAMES_INTERFACE		(SC_GRANTS | SC_ATOMIC)
#define BY_NAME(cmd)							\
	ROW(#cmd, cmd, OUTPUT, NAMES_INTERFACE, FD, INT,		\
	    TIDIED(struct ifreq, SC_READS | SC_WRITES, keep_name))

#define ETHTOOL_KEY(cmd)	((u64)(cmd) << 32 | SIOCETHTOOL)
#define ETHTOOL_ROW(label, cmd, type, members, room)			\
	ROW(label, ETHTOOL_KEY(cmd), OUTPUT, NAMES_INTERFACE, FD, INT,	\
	    { .kind = SC_ETHTOOL, .size = sizeof(type), .spans = members, .tail = room })
#define ETHTOOL(cmd, type)	ETHTOOL_ROW(#cmd, cmd, type, ethtool_fields, NULL)
#define ETHTOOL_FLEXIBLE(cmd, type, members, room) ETHTOOL_ROW(#cmd, cmd, type, members, room)

/* More than an address has bytes, or an interface has blocks of features. */
#define MAX_ETHTOOL_COUNT	64U

static u64 by_request(const u64 *args)
{
	const struct ifreq __user *request = u64_to_user_ptr(args[2]);
	void __user *data;
	u32 command;

	if ((u32)args[1] != SIOCETHTOOL)
		return (u32)args[1];
	/* Any row will find the bad pointer. */
	if (get_user(data, &request->ifr_data) || get_user(command, (u32 __user *)data))
		command = ETHTOOL_GLINK;
	return ETHTOOL_KEY(command);
}

static void keep_name(void *object)
{
	size_t len = strnlen(object, IFNAMSIZ - 1);

	memset(object + len, 0, sizeof(struct ifreq) - len);
}

static void keep_name_and_flags(void *object)
{
	struct ifreq *request = object;
	short flags = request->ifr_flags;

	keep_name(request);
	request->ifr_flags = flags;
}

static const struct sc_span ifindex_fields[] = {
	SPAN(struct ifreq, ifr_ifindex),
	{}
};

/* All but the byte of padding at the end. */
static const struct sc_span termio_fields[] = {
	{ 0, offsetofend(struct termio, c_cc) },
	{}
};

static void tidy_neighbour(void *object)
{
	struct arpreq *request = object, all = *request;

	memset(request, 0, sizeof(*request));
	request->arp_pa.sa_family = all.arp_pa.sa_family;
	((struct sockaddr_in *)&request->arp_pa)->sin_addr =
		((struct sockaddr_in *)&all.arp_pa)->sin_addr;
	request->arp_flags = all.arp_flags;
	if (all.arp_flags & ATF_NETMASK)
		request->arp_netmask = all.arp_netmask;
	strscpy(request->arp_dev, all.arp_dev);
}

static const struct sc_span fiemap_fields[] = {
	SPAN(struct fiemap, fm_start),
	SPAN(struct fiemap, fm_length),
	SPAN(struct fiemap, fm_flags),
	SPAN(struct fiemap, fm_extent_count),
	{}
};

/* Callers ask again until they have had the last extent. */
static size_t room_for_extents(void *object)
{
	struct fiemap *map = object;

	/* The handler refuses such a count, so the caller need not have the room. */
	if (map->fm_extent_count > UINT_MAX / sizeof(*map->fm_extents))
		return 0;
	map->fm_extent_count = min_t(u32, map->fm_extent_count, SC_MAX_EXTENTS);
	return map->fm_extent_count * sizeof(*map->fm_extents);
}

static size_t used_by_extents(void *object)
{
	struct fiemap *map = object;

	return map->fm_mapped_extents * sizeof(*map->fm_extents);
}

static const struct sc_span ethtool_fields[] = {
	SPAN(struct ethtool_value, cmd),
	{}
};

static const struct sc_span address_fields[] = {
	SPAN(struct ethtool_perm_addr, size),
	{}
};

static size_t room_for_address(void *object)
{
	struct ethtool_perm_addr *address = object;

	address->size = min(address->size, MAX_ETHTOOL_COUNT);
	return address->size;
}

static const struct sc_span features_fields[] = {
	SPAN(struct ethtool_gfeatures, size),
	{}
};

static size_t room_for_features(void *object)
{
	struct ethtool_gfeatures *features = object;

	features->size = min(features->size, MAX_ETHTOOL_COUNT);
	return features->size * sizeof(*features->features);
}

static const struct sc_span sets_fields[] = {
	SPAN(struct ethtool_sset_info, sset_mask),
	{}
};

static size_t room_for_sets(void *object)
{
	return hweight64(((struct ethtool_sset_info *)object)->sset_mask) * sizeof(u32);
}

static const struct sc_span link_fields[] = {
	SPAN(struct ethtool_link_settings, link_mode_masks_nwords),
	{}
};

/* The supported modes, the advertised ones and the partner's. */
static size_t room_for_link_modes(void *object)
{
	int words = ((struct ethtool_link_settings *)object)->link_mode_masks_nwords;

	return 3 * max(words, 0) * sizeof(u32);
}

static const struct sc_row commands[] = {
	IOCTL(FIOCLEX, INPUT, 0),
	IOCTL(FIONCLEX, INPUT, 0),
	QUERY(FIONREAD, int),
	/* Other processes may share the open file. */
	IOCTL(FIONBIO, OUTPUT, DOES(SET_BLOCKING), IN(int)),
	IOCTL(FIOASYNC, OUTPUT, 0, IN(int)),
	QUERY(FIOQSIZE, loff_t),
	QUERY(FIGETBSZ, int),
	IOCTL(FICLONE, OUTPUT, 0, FD),
	IOCTL(FICLONERANGE, OUTPUT, 0, IN(struct file_clone_range)),
	/* Their numbers say long, but the kernel moves an int. */
	QUERY(FS_IOC_GETFLAGS, int),
	IOCTL(FS_IOC_SETFLAGS, OUTPUT, 0, IN(int)),
	QUERY(FS_IOC_GETVERSION, int),
	QUERY(FS_IOC_FSGETXATTR, struct fsxattr),
	QUERY(FS_IOC_GETFSUUID, struct fsuuid2),
	QUERY(FS_IOC_GETFSSYSFSPATH, struct fs_sysfs_path),
	QUERY(FS_IOC_GETFSLABEL, char[FSLABEL_MAX]),
	/* Both may write the file's dirty pages first. */
	IOCTL(FIBMAP, OUTPUT, SC_ATOMIC, INOUT(int, SC_ON_SUCCESS, NULL)),
	IOCTL(FS_IOC_FIEMAP, OUTPUT, SC_ATOMIC,
	      { .kind = SC_FLEXIBLE, .when = SC_ALWAYS, .size = sizeof(struct fiemap),
		.spans = fiemap_fields, .tail = room_for_extents, .used = used_by_extents }),

	QUERY(BLKGETSIZE, unsigned long),
	QUERY(BLKGETSIZE64, u64),
	QUERY(BLKGETDISKSEQ, u64),
	QUERY(BLKROGET, int),
	QUERY(BLKRAGET, long),
	QUERY(BLKSSZGET, int),
	QUERY(BLKBSZGET, int),
	QUERY(BLKPBSZGET, int),
	QUERY(BLKIOMIN, int),
	QUERY(BLKIOOPT, int),
	QUERY(BLKALIGNOFF, int),
	QUERY(BLKDISCARDZEROES, int),
	QUERY(BLKGETZONESZ, int),
	QUERY(BLKGETNRZONES, int),
	QUERY(BLKSECTGET, u16),
	QUERY(BLKROTATIONAL, u16),

	QUERY(RNDGETENTCNT, int),
	QUERY(RTC_RD_TIME, struct rtc_time),
	QUERY(EPIOCGPARAMS, struct epoll_params),
	IOCTL(NS_GET_NSTYPE, INPUT, SC_ASKS_FILE),
	IOCTL(NS_GET_USERNS, INPUT, SC_ASKS_FILE),
	IOCTL(NS_GET_PARENT, INPUT, SC_ASKS_FILE),
	QUERY(NS_GET_OWNER_UID, uid_t),

	QUERY(TCGETS, struct termios),
	IOCTL(TCSETS, OUTPUT, 0, IN(struct termios)),
	IOCTL(TCSETSW, OUTPUT, SC_SLEEPS, IN(struct termios)),
	IOCTL(TCSETSF, OUTPUT, SC_SLEEPS, IN(struct termios)),
	QUERY(TCGETS2, struct termios2),
	IOCTL(TCSETS2, OUTPUT, 0, IN(struct termios2)),
	IOCTL(TCSETSW2, OUTPUT, SC_SLEEPS, IN(struct termios2)),
	IOCTL(TCSETSF2, OUTPUT, SC_SLEEPS, IN(struct termios2)),
	QUERY(TCGETA, struct termio),
	IOCTL(TCSETA, OUTPUT, 0, IN_FIELDS(struct termio, termio_fields)),
	IOCTL(TCSETAW, OUTPUT, SC_SLEEPS, IN_FIELDS(struct termio, termio_fields)),
	IOCTL(TCSETAF, OUTPUT, SC_SLEEPS, IN_FIELDS(struct termio, termio_fields)),
	QUERY(TIOCGLCKTRMIOS, struct termios),
	IOCTL(TIOCSLCKTRMIOS, OUTPUT, 0, IN(struct termios)),
	IOCTL(TCSBRKP, OUTPUT, SC_SLEEPS, INT),
	IOCTL(TCSBRK, OUTPUT, SC_SLEEPS, INT),
	IOCTL(TCXONC, OUTPUT, 0, INT),
	IOCTL(TCFLSH, OUTPUT, 0, INT),
	QUERY(TIOCOUTQ, int),
	QUERY(TIOCGWINSZ, struct winsize),
	IOCTL(TIOCSWINSZ, OUTPUT, 0, IN(struct winsize)),
	QUERY(TIOCGPGRP, pid_t),
	IOCTL(TIOCSPGRP, OUTPUT, 0, IN(pid_t)),
	QUERY(TIOCGSID, pid_t),
	IOCTL(TIOCSCTTY, OUTPUT, 0, INT),
	IOCTL(TIOCNOTTY, OUTPUT, 0),
	IOCTL(TIOCEXCL, OUTPUT, 0),
	IOCTL(TIOCNXCL, OUTPUT, 0),
	QUERY(TIOCGEXCL, int),
	QUERY(TIOCGETD, int),
	QUERY(TIOCGPTN, int),
	QUERY(TIOCGPTLCK, int),
	IOCTL(TIOCSPTLCK, OUTPUT, 0, IN(int)),
	IOCTL(TIOCGPTPEER, OUTPUT, 0, OFLAGS),
	IOCTL(TIOCPKT, OUTPUT, 0, IN(int)),
	QUERY(TIOCGPKT, int),
	QUERY(TIOCGDEV, int),
	QUERY(TIOCGSOFTCAR, int),
	QUERY(TIOCMGET, int),
	QUERY(TIOCGICOUNT, struct serial_icounter_struct),
	QUERY(TIOCGSERIAL, struct serial_struct),
	REFUSE_COMMAND(TIOCSTI, EIO, 0, "it would type commands for an unprotected shell"),

	QUERY(SIOCATMARK, int),
	QUERY(SIOCOUTQNSD, int),
	QUERY(FIOGETOWN, int),
	IOCTL(FIOSETOWN, OUTPUT, 0, IN(int)),
	QUERY(SIOCGPGRP, int),
	IOCTL(SIOCSPGRP, OUTPUT, 0, IN(int)),
	/* The first of these turns time stamps on, for every packet of the node. */
	IOCTL(SIOCGSTAMP_OLD, OUTPUT, 0, OUT(struct __kernel_old_timeval)),
	IOCTL(SIOCGSTAMP_NEW, OUTPUT, 0, OUT(struct __kernel_sock_timeval)),
	IOCTL(SIOCGSTAMPNS_OLD, OUTPUT, 0, OUT_TIMESPEC),
	IOCTL(SIOCGSTAMPNS_NEW, OUTPUT, 0, OUT_TIMESPEC),
	IOCTL(SIOCGSKNS, INPUT, SC_ASKS_FILE),
	IOCTL(SIOCGARP, INPUT, SC_ASKS_FILE,
	      TIDIED(struct arpreq, SC_READS | SC_WRITES, tidy_neighbour)),
	IOCTL(SIOCGIFCONF, INPUT, SC_ASKS_FILE, IFCONF),
	IOCTL(SIOCGIFNAME, INPUT, SC_ASKS_FILE, INOUT(struct ifreq, SC_ON_SUCCESS, ifindex_fields)),
	BY_NAME(SIOCGIFINDEX),
	BY_NAME(SIOCGIFFLAGS),
	BY_NAME(SIOCGIFADDR),
	BY_NAME(SIOCGIFDSTADDR),
	BY_NAME(SIOCGIFBRDADDR),
	BY_NAME(SIOCGIFNETMASK),
	BY_NAME(SIOCGIFMETRIC),
	BY_NAME(SIOCGIFMTU),
	BY_NAME(SIOCGIFHWADDR),
	BY_NAME(SIOCGIFTXQLEN),
	BY_NAME(SIOCGIFMAP),
	IOCTL(SIOCSIFFLAGS, OUTPUT, SC_GRANTS, TIDIED(struct ifreq, SC_READS, keep_name_and_flags)),

	ETHTOOL(ETHTOOL_GSET, struct ethtool_cmd),
	ETHTOOL(ETHTOOL_GDRVINFO, struct ethtool_drvinfo),
	ETHTOOL(ETHTOOL_GWOL, struct ethtool_wolinfo),
	ETHTOOL(ETHTOOL_GCOALESCE, struct ethtool_coalesce),
	ETHTOOL(ETHTOOL_GRINGPARAM, struct ethtool_ringparam),
	ETHTOOL(ETHTOOL_GPAUSEPARAM, struct ethtool_pauseparam),
	ETHTOOL(ETHTOOL_GCHANNELS, struct ethtool_channels),
	ETHTOOL(ETHTOOL_GET_TS_INFO, struct ethtool_ts_info),
	ETHTOOL(ETHTOOL_GEEE, struct ethtool_eee),
	ETHTOOL(ETHTOOL_GLINK, struct ethtool_value),
	ETHTOOL(ETHTOOL_GMSGLVL, struct ethtool_value),
	ETHTOOL(ETHTOOL_GRXCSUM, struct ethtool_value),
	ETHTOOL(ETHTOOL_GTXCSUM, struct ethtool_value),
	ETHTOOL(ETHTOOL_GSG, struct ethtool_value),
	ETHTOOL(ETHTOOL_GTSO, struct ethtool_value),
	ETHTOOL(ETHTOOL_GGSO, struct ethtool_value),
	ETHTOOL(ETHTOOL_GGRO, struct ethtool_value),
	ETHTOOL(ETHTOOL_GFLAGS, struct ethtool_value),
	ETHTOOL(ETHTOOL_GPFLAGS, struct ethtool_value),
	ETHTOOL_FLEXIBLE(ETHTOOL_GPERMADDR, struct ethtool_perm_addr,
			 address_fields, room_for_address),
	ETHTOOL_FLEXIBLE(ETHTOOL_GFEATURES, struct ethtool_gfeatures,
			 features_fields, room_for_features),
	ETHTOOL_FLEXIBLE(ETHTOOL_GSSET_INFO, struct ethtool_sset_info, sets_fields, room_for_sets),
	ETHTOOL_FLEXIBLE(ETHTOOL_GLINKSETTINGS, struct ethtool_link_settings,
			 link_fields, room_for_link_modes),
	{}
};

const struct sc_row sc_ioctl_rows[] = {
	MULTIPLEX(ioctl, ENOTTY, by_request, commands),
	{}
};
