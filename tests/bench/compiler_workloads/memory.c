// SPDX-License-Identifier: GPL-2.0
/* Sorting, bit fields and the assignment problem. */

#include <limits.h>
#include <string.h>

#include "kernels.h"

#define NUMBERS 8000
#define STRINGS 400
#define LONGEST_STRING 80
#define BITS (1 << 18)
#define TASKS 100

static void sift(int *heap, int root, int size)
{
	int value = heap[root];

	for (int child; (child = 2 * root + 1) < size; root = child) {
		if (child + 1 < size && heap[child + 1] > heap[child])
			child++;
		if (heap[child] <= value)
			break;
		heap[root] = heap[child];
	}
	heap[root] = value;
}

/* Heapsort. */
uint64_t numeric_sort(void)
{
	static int numbers[NUMBERS];

	for (int i = 0; i < NUMBERS; i++)
		numbers[i] = (int)next_random();
	for (int i = NUMBERS / 2; i--;)
		sift(numbers, i, NUMBERS);
	for (int size = NUMBERS; --size;) {
		int largest = numbers[0];

		numbers[0] = numbers[size];
		numbers[size] = largest;
		sift(numbers, 0, size);
	}
	return numbers[NUMBERS / 3];
}

/* Inserts strings into one packed, sorted array, which moves the strings themselves. */
uint64_t string_sort(void)
{
	static char packed[STRINGS * LONGEST_STRING];
	int starts[STRINGS + 1] = { 0 };

	for (int count = 0; count < STRINGS; count++) {
		int size = 4 + (int)(next_random() % (LONGEST_STRING - 4)), low = 0, high = count;
		char text[LONGEST_STRING];

		for (int i = 0; i < size - 1; i++)
			text[i] = (char)('a' + next_random() % 4);
		text[size - 1] = 0;
		while (low < high) {
			int middle = (low + high) / 2;

			if (strcmp(packed + starts[middle], text) < 0)
				low = middle + 1;
			else
				high = middle;
		}
		memmove(packed + starts[low] + size, packed + starts[low],
			starts[count] - starts[low]);
		memcpy(packed + starts[low], text, size);
		for (int i = count; i >= low; i--)
			starts[i + 1] = starts[i] + size;
	}
	return starts[STRINGS / 2] + packed[starts[STRINGS / 3] + 2];
}

/* Sets, clears and flips runs of bits, one bit at a time. */
uint64_t bitfield(void)
{
	static uint64_t map[BITS / 64];

	for (int run = 0; run < 30; run++) {
		uint32_t first = next_random() % BITS, end = first + next_random() % (BITS - first);

		for (uint32_t bit = first; bit < end; bit++) {
			uint64_t mask = (uint64_t)1 << bit % 64;

			if (run % 3 == 0)
				map[bit / 64] |= mask;
			else if (run % 3 == 1)
				map[bit / 64] &= ~mask;
			else
				map[bit / 64] ^= mask;
		}
	}
	return map[next_random() % (BITS / 64)];
}

static int cost[TASKS + 1][TASKS + 1];
static int row_price[TASKS + 1], column_price[TASKS + 1], owner[TASKS + 1];

/* Column 0 stands for the row that has no column yet. */
static void assign_row(int row)
{
	int slack[TASKS + 1], previous[TASKS + 1] = { 0 }, column = 0;
	char seen[TASKS + 1] = { 0 };

	for (int j = 0; j <= TASKS; j++)
		slack[j] = INT_MAX;
	for (owner[0] = row; owner[column];) {
		int from = owner[column], least = INT_MAX, next = 0;

		seen[column] = 1;
		for (int j = 1; j <= TASKS; j++) {
			int reduced = cost[from][j] - row_price[from] - column_price[j];

			if (seen[j])
				continue;
			if (reduced < slack[j]) {
				slack[j] = reduced;
				previous[j] = column;
			}
			if (slack[j] < least) {
				least = slack[j];
				next = j;
			}
		}
		for (int j = 0; j <= TASKS; j++) {
			if (seen[j]) {
				row_price[owner[j]] += least;
				column_price[j] -= least;
			} else {
				slack[j] -= least;
			}
		}
		column = next;
	}
	for (; column; column = previous[column])
		owner[column] = owner[previous[column]];
}

/* The Hungarian method. */
uint64_t assignment(void)
{
	for (int i = 0; i <= TASKS; i++) {
		row_price[i] = column_price[i] = owner[i] = 0;
		for (int j = 0; j <= TASKS; j++)
			cost[i][j] = (int)(next_random() % 50000);
	}
	for (int row = 1; row <= TASKS; row++)
		assign_row(row);
	return -column_price[0];
}
