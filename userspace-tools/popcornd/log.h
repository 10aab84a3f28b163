/* SPDX-License-Identifier: GPL-2.0 */
/* popcornd's messages go to standard error, or to syslog once it is a daemon. */
#ifndef POPCORND_LOG_H
#define POPCORND_LOG_H

#include <syslog.h>

#include "common/error.h"

void log_to_syslog(void);
PRINTF(2, 3) void log_line(int priority, const char *fmt, ...);

#endif
