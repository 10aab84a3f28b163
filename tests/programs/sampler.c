// SPDX-License-Identifier: GPL-2.0
/*
 * sampler PERIOD: samples the first CPU every PERIOD nanoseconds until standard input ends.
 * Then it prints a line for each sample: the kernel's stack, innermost first, or nothing if the
 * CPU was in user mode. The samples wait in the kernel meanwhile, so this takes no part in them.
 */

#include <err.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BUFFER_SIZE (16UL << 20)

struct sample {
	struct perf_event_header header;
	uint64_t depth;
	uint64_t stack[];
};

static void print(const struct sample *sample)
{
	for (uint64_t i = 0; i < sample->depth; i++)
		if (sample->stack[i] < (uint64_t)PERF_CONTEXT_MAX)
			printf("%lx ", sample->stack[i]);
	putchar('\n');
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.exclude_idle = 1,
		.exclude_callchain_user = 1,
	};
	const struct perf_event_header *header;
	struct perf_event_mmap_page *control;
	int fd;

	if (argc != 2)
		errx(2, "usage: sampler PERIOD");
	attr.sample_period = strtoull(argv[1], NULL, 10);
	fd = (int)syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
	if (fd < 0)
		err(1, "perf_event_open");
	control = mmap(NULL, getpagesize() + BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (control == MAP_FAILED)
		err(1, "mmap");

	fputs("sampling\n", stderr);
	while (getchar() != EOF)
		continue;
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);

	/* Nothing has been consumed, so the buffer has not wrapped. */
	for (uint64_t at = 0; at < control->data_head; at += header->size) {
		header = (const void *)((char *)control + control->data_offset + at);
		if (header->type == PERF_RECORD_SAMPLE)
			print((const struct sample *)header);
	}
	return 0;
}
