/* SPDX-License-Identifier: GPL-2.0 */
/* What users have asked of a thread group. A fork copies it, and an exec keeps it. */
#ifndef _POPCORN_SWITCH_GROUP_H
#define _POPCORN_SWITCH_GROUP_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/sched/mm.h>
#include <linux/spinlock.h>

#include "switch/image.h"
#include "switch/trigger/settings.h"

/**
 * struct sw_group - a thread group
 * @ref: held by its threads and its address spaces.
 * @pid: the group's. A shadow has none until it has been started.
 * @role: a shadow has no settings of its own.
 * @changing: held across a change of the settings, which may wait for the peer.
 * @lock: covers @settings and @generation. A change needs both locks.
 * @settings: see there.
 * @generation: counts the changes.
 * @exit_code: if not 0, what the parent is to see.
 */
struct sw_group {
	struct kref ref;
	struct pid *pid;
	enum sw_role role;
	struct mutex changing;
	spinlock_t lock;
	struct sw_settings settings;
	u32 generation;
	int exit_code;
};

struct sw_group *sw_group_new(enum sw_role role);
void sw_group_inherit(struct sw_group *group, struct sw_group *parent, struct task_struct *child);
struct sw_group *sw_group_get(struct sw_group *group);
void sw_group_put(struct sw_group *group);
DEFINE_FREE(sw_group_put, struct sw_group *, sw_group_put(_T))

void sw_group_read(struct sw_group *group, struct sw_settings *settings);
void sw_group_publish(struct sw_group *group, const struct sw_settings *settings);
int sw_number_points(struct sw_settings *settings, const struct sw_image *image,
		     const char **unknown);

void sw_group_kill(struct sw_group *group, int exit_code);
__printf(3, 4)
void sw_group_lose(struct sw_group *group, int node, const char *fmt, ...);
__printf(3, 4)
void sw_report(struct pid *pid, const char *kind, const char *fmt, ...);

struct mm_struct *sw_get_mm(struct pid *pid);
DEFINE_FREE(sw_mmput, struct mm_struct *, if (_T) mmput(_T))

#endif /* _POPCORN_SWITCH_GROUP_H */
