// SPDX-License-Identifier: GPL-2.0
/* What an ELF file shows of its version, where no package says. */

#include <ctype.h>
#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "popcornd/marks.h"

/* See "Formats" in Documentation/compiler-internals.rst. */
#define PAIR_NOTE "RIAPPopcorn"
#define PAIR_ID_OFFSET (sizeof(PAIR_NOTE) + 8)
#define PAIR_ID_SHOWN 8
#define MAX_DIGITS 4

struct bytes {
	const char *data;
	size_t size;
};

/* Empty if the range is not all there. */
static struct bytes slice(struct bytes all, size_t offset, size_t size)
{
	if (offset > all.size || size > all.size - offset)
		return (struct bytes){ "", 0 };
	return (struct bytes){ all.data + offset, size };
}

static bool fetch(void *to, size_t size, struct bytes file, size_t table, size_t index)
{
	struct bytes entry = slice(file, table + index * size, size);

	memcpy(to, entry.data, entry.size);
	return entry.size;
}

static bool print_pair_id(struct bytes file, const Elf64_Ehdr *elf)
{
	Elf64_Phdr segment;

	for (size_t i = 0; i < elf->e_phnum && fetch(&segment, sizeof(segment), file, elf->e_phoff, i); i++) {
		struct bytes id = slice(file, segment.p_offset, segment.p_filesz);
		const char *note;

		note = segment.p_type == PT_NOTE ? memmem(id.data, id.size, PAIR_NOTE, sizeof(PAIR_NOTE)) : NULL;
		if (!note)
			continue;
		id = slice(id, note - id.data + PAIR_ID_OFFSET, PAIR_ID_SHOWN);
		fputs("pair:", stdout);
		for (size_t byte = 0; byte < id.size; byte++)
			printf("%02x", (unsigned char)id.data[byte]);
		putchar(' ');
		return true;
	}
	return false;
}

static struct bytes find_constants(struct bytes file, const Elf64_Ehdr *elf)
{
	Elf64_Shdr names, section;

	if (!fetch(&names, sizeof(names), file, elf->e_shoff, elf->e_shstrndx))
		return slice(file, 0, 0);
	for (size_t i = 0; i < elf->e_shnum && fetch(&section, sizeof(section), file, elf->e_shoff, i); i++) {
		struct bytes name = slice(file, names.sh_offset + section.sh_name, sizeof(".rodata"));

		if (name.size && !memcmp(name.data, ".rodata", name.size))
			return slice(file, section.sh_offset, section.sh_size);
	}
	return slice(file, 0, 0);
}

/* The length of the numbers and dots at @text, and how many numbers there are. */
static size_t measure(const char *text, unsigned int *parts)
{
	size_t len = 0;

	for (*parts = 0; isdigit((unsigned char)text[len]); ++*parts) {
		len += strspn(text + len, "0123456789");
		len += text[len] == '.' && isdigit((unsigned char)text[len + 1]);
	}
	return len;
}

static bool has_word(const char *text)
{
	for (int run = 0; *text; text++) {
		run = isalpha((unsigned char)*text) ? run + 1 : 0;
		if (run == 3)
			return true;
	}
	return false;
}

/* Two numbers count only beside a word: tables of data look like "1.5" too often. */
static void print_numbers(const char *text, unsigned int *room)
{
	unsigned int fewest = has_word(text) ? 2 : 3, parts;

	/* The oldest Linux that a C library supports, and the vDSO's version, depend on the ISA. */
	if (strcasestr(text, "linux_") || strcasestr(text, "supported kernel"))
		return;
	while (*(text += strcspn(text, "0123456789")) && *room) {
		size_t len = measure(text, &parts);

		if (parts >= fewest && parts <= 4 && len < parts * (MAX_DIGITS + 1)) {
			printf("%.*s ", (int)len, text);
			--*room;
		}
		text += len;
	}
}

static void print_versions(struct bytes constants)
{
	const char *start = constants.data;
	unsigned int room = MARKS_MAX;
	bool dotted = false;

	for (const char *c = start; c < constants.data + constants.size; c++) {
		dotted |= *c == '.';
		if ((*c >= ' ' && *c <= '~') || *c == '\n' || *c == '\t' || *c == '\r')
			continue;
		if (!*c && dotted)
			print_numbers(start, &room);
		start = c + 1;
		dotted = false;
	}
}

void marks_print(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	void *map = MAP_FAILED;
	struct stat status;
	struct bytes file;
	Elf64_Ehdr elf;

	if (fd < 0)
		return;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		map = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (map == MAP_FAILED)
		return;
	file = (struct bytes){ map, status.st_size };
	if (fetch(&elf, sizeof(elf), file, 0, 0) && !memcmp(elf.e_ident, ELFMAG, SELFMAG) &&
	    !print_pair_id(file, &elf))
		print_versions(find_constants(file, &elf));
	munmap(map, file.size);
}
