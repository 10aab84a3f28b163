/* SPDX-License-Identifier: GPL-2.0 */
/* What the server and its planted bugs share. */
#ifndef VICTIM_H
#define VICTIM_H

#include <stddef.h>
#include <stdint.h>

/* These keep the optimizer from removing a bug, or a function that an attack names. */
#define NOINLINE __attribute__((noinline))
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

/* server.c */
extern int client;

void reply(const void *data, size_t len);
/* All that a successful attack does: add @why to the marker file, and end the process. */
_Noreturn void set_marker(char why);

/* bugs.c */
void prepare(void);
void handle(char command, const char *data, size_t len);

#endif
