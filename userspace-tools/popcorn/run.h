/* SPDX-License-Identifier: GPL-2.0 */
/* Becoming a protected program. */
#ifndef POPCORN_RUN_H
#define POPCORN_RUN_H

#include <stdnoreturn.h>

#include "popcorn/run_options.h"

noreturn void run_program(const struct run_options *options);

#endif
