// SPDX-License-Identifier: GPL-2.0
/*
 * usage: neighbours GUARD_KIB PID...
 *
 * A second opinion on "popcorn check --isolation", from Linux's own pagemap and
 * kpageflags alone. The processes count as one, and must be at rest. It prints,
 * as JSON, what lies within the guard of their anonymous pages, and a digest of
 * where those are.
 */

#include <fcntl.h>
#include <linux/kernel-page-flags.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define PAGE 4096UL
#define MAX_FRAMES (1UL << 22)
#define BATCH 512UL
#define PRESENT (1ULL << 63)
#define SWAPPED (1ULL << 62)
#define FRAME_MASK ((1ULL << 55) - 1)
#define FLAG(name) (1ULL << KPF_##name)
#define IN_USE (FLAG(LRU) | FLAG(SLAB) | FLAG(MMAP) | FLAG(ANON) | FLAG(COMPOUND_HEAD) | \
		FLAG(COMPOUND_TAIL))

/* PAGEMAP_SCAN, which is newer than Debian 12's headers. */
struct scan {
	uint64_t size, flags, start, end, walk_end, vec, vec_len, max_pages;
	uint64_t inverted, all_of, any_of, returned;
};

#define SCAN _IOWR('f', 16, struct scan)
#define SCAN_PRESENT (1 << 3)
#define SCAN_SWAPPED (1 << 4)

static unsigned char own[MAX_FRAMES];
static unsigned long pages, swapped, foreign, tables, unused, digest;
static int kpageflags;

static void require(int ok, const char *what)
{
	if (!ok) {
		perror(what);
		exit(1);
	}
}

/* Reading a batch at a time is what makes this quick. */
static uint64_t flags_of(unsigned long frame)
{
	static uint64_t batch[BATCH];
	static unsigned long first = -1UL;
	static ssize_t len;

	if (first != frame / BATCH * BATCH) {
		first = frame / BATCH * BATCH;
		len = pread(kpageflags, batch, sizeof(batch), (off_t)first * 8);
		require(len >= 0, "/proc/kpageflags");
	}
	return (ssize_t)(frame - first) * 8 < len ? batch[frame - first] : FLAG(NOPAGE);
}

static void note_range(int pagemap, unsigned long page, unsigned long end)
{
	uint64_t entries[BATCH];

	for (; page < end; page += BATCH) {
		size_t count = end - page < BATCH ? end - page : BATCH;
		ssize_t got = pread(pagemap, entries, count * 8, (off_t)page * 8);

		require(got >= 0, "pagemap");
		for (ssize_t i = 0; i < got / 8; i++) {
			unsigned long frame = entries[i] & FRAME_MASK;

			swapped += !!(entries[i] & SWAPPED);
			if (!(entries[i] & PRESENT))
				continue;
			require(frame && frame < MAX_FRAMES, "a frame's number");
			own[frame] = 1;
		}
	}
}

/* A shadow maps nearly all addresses, and uses few. */
static void note_sparse_range(int pagemap, unsigned long start, unsigned long end)
{
	struct region { uint64_t start, end, categories; } found[64];
	struct scan scan = {
		.size = sizeof(scan), .start = start, .end = end, .vec = (uintptr_t)found,
		.vec_len = sizeof(found) / sizeof(*found), .any_of = SCAN_PRESENT | SCAN_SWAPPED,
	};

	for (; scan.start < end; scan.start = scan.walk_end) {
		int count = ioctl(pagemap, SCAN, &scan);

		require(count >= 0, "PAGEMAP_SCAN");
		for (int i = 0; i < count; i++)
			note_range(pagemap, found[i].start / PAGE, found[i].end / PAGE);
	}
}

static void note_process(const char *pid)
{
	char path[64], line[512];
	int pagemap;
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%s/maps", pid);
	maps = fopen(path, "r");
	snprintf(path, sizeof(path), "/proc/%s/pagemap", pid);
	pagemap = open(path, O_RDONLY);
	require(maps && pagemap >= 0, path);
	while (fgets(line, sizeof(line), maps)) {
		char *rest;
		unsigned long start = strtoul(line, &rest, 16), end = strtoul(rest + 1, NULL, 16);

		if ((end - start) / PAGE > MAX_FRAMES)
			note_sparse_range(pagemap, start, end);
		else
			note_range(pagemap, start / PAGE, end / PAGE);
	}
	fclose(maps);
	close(pagemap);
}

static void judge(unsigned long frame)
{
	uint64_t flags = flags_of(frame);

	if (flags & FLAG(PGTABLE))
		tables++;
	else if (flags & FLAG(BUDDY))
		unused++;
	else if (flags & IN_USE)
		foreign++;
}

int main(int argc, char **argv)
{
	unsigned long guard, next = 0;

	require(argc > 2, "usage: neighbours GUARD_KIB PID...");
	guard = strtoul(argv[1], NULL, 10) * 1024 / PAGE;
	kpageflags = open("/proc/kpageflags", O_RDONLY);
	require(kpageflags >= 0, "/proc/kpageflags");
	for (int i = 2; i < argc; i++)
		note_process(argv[i]);
	for (unsigned long frame = 0; frame < MAX_FRAMES; frame++)
		if (own[frame] && !(flags_of(frame) & FLAG(ANON)))
			own[frame] = 0;

	for (unsigned long frame = 0; frame < MAX_FRAMES - guard; frame++) {
		if (!own[frame])
			continue;
		pages++;
		digest = digest * 1000003 + frame;
		if (next + guard < frame)
			next = frame - guard;
		for (; next <= frame + guard; next++)
			if (!own[next])
				judge(next);
	}
	printf("{\"pages\": %lu, \"digest\": %lu, \"swapped\": %lu, ", pages, digest, swapped);
	printf("\"foreign\": %lu, \"tables\": %lu, \"free\": %lu}\n", foreign, tables, unused);
	return 0;
}
