/* SPDX-License-Identifier: GPL-2.0 */
/* A periodic check of timeouts, which runs only while there is something to check. */
#ifndef _POPCORN_CORE_WATCHDOG_H
#define _POPCORN_CORE_WATCHDOG_H

#include <linux/workqueue.h>

#define WATCHDOG_MS	100

/**
 * struct watchdog - one engine's check
 * @check: returns whether to go on. Unless @judge is set, it must declare no timeout.
 * @queue: where it runs.
 * @work: runs it.
 * @excused: the last check was not to judge.
 */
struct watchdog {
	bool (*check)(bool judge);
	struct workqueue_struct *queue;
	struct delayed_work work;
	bool excused;
};

void watchdog_init(struct watchdog *dog, struct workqueue_struct *queue, bool (*check)(bool judge));
void watchdog_start(struct watchdog *dog);
void watchdog_stop(struct watchdog *dog);

#endif /* _POPCORN_CORE_WATCHDOG_H */
