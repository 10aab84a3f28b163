/* SPDX-License-Identifier: GPL-2.0 */
/* Events as entries of systemd's journal. */
#ifndef POPCORN_JOURNAL_H
#define POPCORN_JOURNAL_H

#include "common/error.h"

/* @line is an event's JSON. Waits if the journal is busy. */
bool journal_send(const char *line, struct error *error);

#endif
