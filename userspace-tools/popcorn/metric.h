/* SPDX-License-Identifier: GPL-2.0 */
/* Writing Prometheus's text format. Each name gets "popcorn_" before it. */
#ifndef POPCORN_METRIC_H
#define POPCORN_METRIC_H

#include "common/error.h"

void metric_family(const char *name, const char *type, const char *help);

/* A sample is a name, any number of labels, and a value. */
void metric_begin(const char *name);
void metric_label(const char *name, const char *value);
PRINTF(1, 2) void metric_end(const char *fmt, ...);

#endif
