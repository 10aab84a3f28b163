// SPDX-License-Identifier: GPL-2.0
/* Running an engine's periodic check. */

#include "core/watchdog.h"
#include "link/link.h"

static void run_check(struct work_struct *work)
{
	struct watchdog *dog = container_of(work, struct watchdog, work.work);
	/* After a pause of this node, what the peer sent meanwhile is still unread. */
	bool paused = time_after(jiffies, dog->work.timer.expires +
				 msecs_to_jiffies(LINK_HEARTBEAT_MS));

	/* Never twice in a row, or a node that is merely slow would never time out. */
	dog->excused = paused && !dog->excused;
	if (dog->check(!dog->excused))
		watchdog_start(dog);
}

void watchdog_init(struct watchdog *dog, struct workqueue_struct *queue, bool (*check)(bool judge))
{
	dog->check = check;
	dog->queue = queue;
	INIT_DELAYED_WORK(&dog->work, run_check);
}

void watchdog_start(struct watchdog *dog)
{
	queue_delayed_work(dog->queue, &dog->work, msecs_to_jiffies(WATCHDOG_MS));
}

void watchdog_stop(struct watchdog *dog)
{
	cancel_delayed_work_sync(&dog->work);
}
