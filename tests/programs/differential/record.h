/* SPDX-License-Identifier: GPL-2.0 */
/* Random choices, and the digest of results. Neither depends on the ISA or on an address. */
#ifndef DIFFERENTIAL_RECORD_H
#define DIFFERENTIAL_RECORD_H

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define PAGE 4096
#define LARGEST (600 << 10)

/* For the calls that set the stage. Their failure is not a result. */
#define NEED(condition)					\
	do {						\
		if (!(condition))			\
			err(2, "%s", #condition);	\
	} while (0)

static bool tracing;
static char trace_prefix[80];
static uint64_t digest, dice;
static unsigned char noise[LARGEST + PAGE], inbox[LARGEST];

static uint64_t mix(uint64_t value)
{
	value = (value ^ value >> 32) * 0xd6e8feb86659fd93;
	value = (value ^ value >> 32) * 0xd6e8feb86659fd93;
	return value ^ value >> 32;
}

/* Never twice in one expression: the ISAs evaluate arguments in opposite orders. */
static unsigned int roll(unsigned int sides)
{
	dice += 0x9e3779b97f4a7c15;
	return mix(dice) % sides;
}

static size_t roll_size(void)
{
	if (!roll(400))
		return 1 + roll(LARGEST);
	if (!roll(8))
		return PAGE - 1 + roll(3);
	return roll(roll(4) ? 200 : 3 * PAGE);
}

static unsigned char *roll_bytes(void)
{
	return noise + roll(PAGE);
}

static void note(const char *what, long value)
{
	static unsigned int line;

	digest = mix(digest + value + 1);
	if (!what)
		line = 0;
	else if (tracing)
		printf("%s %02u %s %ld\n", trace_prefix, line++, what, value);
}

static long note_call(const char *name, long result)
{
	if (result < 0)
		note(strerrorname_np(errno), -errno);
	else
		note(name, result);
	return result;
}

static void note_bytes(const unsigned char *bytes, long len)
{
	uint64_t sum = 0;

	for (long at = 0; at < len; at += sizeof(sum)) {
		uint64_t word = 0;

		memcpy(&word, bytes + at, len - at < 8 ? len - at : 8);
		sum = mix(sum + word + 1);
	}
	if (len > 0)
		note("bytes", sum >> 1);
}

/* What a program hands to the kernel to get it back later: small, wide, or a pointer. */
static uint64_t roll_cookie(void)
{
	switch (roll(3)) {
	case 0:
		return roll(100);
	case 1:
		return mix(roll(1000000)) | 1ULL << 63;
	default:
		return (uintptr_t)roll_bytes();
	}
}

static void note_cookie(uint64_t cookie)
{
	if (cookie - (uintptr_t)noise < PAGE)
		note("pointer", cookie - (uintptr_t)noise);
	else
		note("cookie", cookie);
}

#endif
