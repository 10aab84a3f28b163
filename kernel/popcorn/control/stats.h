/* SPDX-License-Identifier: GPL-2.0 */
/* /proc/popcorn_stats. */
#ifndef _POPCORN_CONTROL_STATS_H
#define _POPCORN_CONTROL_STATS_H

int stats_init(void);
void stats_exit(void);

#endif /* _POPCORN_CONTROL_STATS_H */
