/* SPDX-License-Identifier: GPL-2.0 */
/* How long outputs have been held. */
#ifndef _POPCORN_MVX_HOLD_DELAY_H
#define _POPCORN_MVX_HOLD_DELAY_H

#include <linux/types.h>

struct seq_file;

void mvx_count_delay(u64 ns);
void mvx_show_delays(struct seq_file *m);

#endif /* _POPCORN_MVX_HOLD_DELAY_H */
