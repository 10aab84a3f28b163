/* SPDX-License-Identifier: GPL-2.0 */
/* How likely the OOM killer is to take this process. */
#ifndef POPCORND_OOM_H
#define POPCORND_OOM_H

#include <stdbool.h>

/* Each sets errno if it fails. Children inherit the setting. */
bool oom_spare_self(void);
bool oom_expose_self(void);

#endif
