/* SPDX-License-Identifier: GPL-2.0 */
/* Errors as sentences, for the caller to print, log or record. */
#ifndef COMMON_ERROR_H
#define COMMON_ERROR_H

#include <stdbool.h>

#define PRINTF(string, first) __attribute__((format(printf, string, first)))
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* The cause, and after a semicolon what to do about it. */
struct error {
	char text[1024];
};

PRINTF(2, 3) void error_set(struct error *error, const char *fmt, ...);

/* Sets the error, and is false. */
#define fail(error, ...) (error_set(error, __VA_ARGS__), false)

/* Returns the result of an allocation, or exits if that failed. */
__attribute__((returns_nonnull)) void *need(void *allocated);
/* A string for the caller to free. */
PRINTF(1, 2) char *format(const char *fmt, ...);

#endif
