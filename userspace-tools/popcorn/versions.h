/* SPDX-License-Identifier: GPL-2.0 */
/* Comparing what "popcornd --describe" says of a program on two nodes. */
#ifndef POPCORN_VERSIONS_H
#define POPCORN_VERSIONS_H

/**
 * struct versions - the outcome
 * @nr_files: the program and its libraries.
 * @nr_unknown: those that show no version to compare.
 * @differences: sentences, each ended by a newline, for the caller to free.
 */
struct versions {
	unsigned int nr_files;
	unsigned int nr_unknown;
	char *differences;
};

struct versions versions_compare(const char *here, const char *there);

#endif
