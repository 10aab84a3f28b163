// SPDX-License-Identifier: GPL-2.0
/* popen() in one thread, while another is between pclose()'s close() and its return. */

#include "check.h"

#include <pthread.h>

#define THREADS	4
#define ROUNDS	25

static void *run(void *unused)
{
	for (int round = 0; round < ROUNDS; round++) {
		FILE *stream = popen("echo hi; exit 3", "r");
		char line[8];

		CHECK(stream && fgets(line, sizeof(line), stream) && !strcmp(line, "hi\n"));
		CHECK(pclose(stream) == 3 << 8);
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, run, NULL));
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_join(threads[i], NULL));
	puts("done");
	return 0;
}
