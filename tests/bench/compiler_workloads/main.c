// SPDX-License-Identifier: GPL-2.0
/* usage: kernels NAME ROUNDS */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

#define KERNEL(name) { #name, name }

static const struct {
	const char *name;
	uint64_t (*round)(void);
} kernels[] = {
	KERNEL(numeric_sort), KERNEL(string_sort), KERNEL(bitfield), KERNEL(fp_emulation),
	KERNEL(assignment), KERNEL(idea), KERNEL(huffman), KERNEL(fourier), KERNEL(neural_net),
	KERNEL(lu_decomposition),
};

uint32_t next_random(void)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005 + 1442695040888963407;
	return state >> 32;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < sizeof(kernels) / sizeof(*kernels); i++) {
		uint64_t sum = 0;

		if (strcmp(argv[1], kernels[i].name) != 0)
			continue;
		for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
			sum = sum * 31 + kernels[i].round();
		printf("%llx\n", (unsigned long long)sum);
		return 0;
	}
	fputs("usage: kernels NAME ROUNDS\n", stderr);
	return 2;
}
