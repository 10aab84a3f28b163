/* SPDX-License-Identifier: GPL-2.0 */
#ifndef POPCORN_RULES_H
#define POPCORN_RULES_H

#include <stdbool.h>
#include <stdint.h>

/* Turns the rules in @list on or off, in bits that say which differ from the default. May exit. */
void rules_parse(const char *list, bool on, uint32_t *toggled);

#endif /* POPCORN_RULES_H */
