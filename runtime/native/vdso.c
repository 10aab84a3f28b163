// SPDX-License-Identifier: MIT
/* The vDSO is native code, so its addresses must stay out of musl's neutral data. */

#include <elf.h>

#include "native.h"

static bool same_name(const char *a, const char *b)
{
	while (*a && *a == *b) {
		a++;
		b++;
	}
	return *a == *b;
}

/* NULL if @name cannot be found; the system call does the same job. */
void *__popcorn_vdso_symbol(const void *image, const char *name)
{
	const Elf64_Ehdr *header = image;
	const Elf64_Phdr *segments = (const Elf64_Phdr *)((const char *)image + header->e_phoff);
	const Elf64_Dyn *dynamic = NULL;
	const Elf64_Sym *symbols = NULL;
	const Elf64_Word *hash = NULL;
	const char *names = NULL;
	uintptr_t base = 0;

	for (int i = 0; i < header->e_phnum; i++) {
		uintptr_t start = (uintptr_t)image + segments[i].p_offset;

		if (segments[i].p_type == PT_LOAD)
			base = start - segments[i].p_vaddr;
		else if (segments[i].p_type == PT_DYNAMIC)
			dynamic = (const Elf64_Dyn *)start;
	}
	for (; dynamic && dynamic->d_tag != DT_NULL; dynamic++) {
		const void *table = (const void *)(base + dynamic->d_un.d_ptr);

		if (dynamic->d_tag == DT_SYMTAB)
			symbols = table;
		else if (dynamic->d_tag == DT_STRTAB)
			names = table;
		else if (dynamic->d_tag == DT_HASH)
			hash = table;
	}
	if (!symbols || !names || !hash)
		return NULL;

	/* The hash table's second word counts the symbols. */
	for (Elf64_Word i = 0; i < hash[1]; i++)
		if (symbols[i].st_shndx != SHN_UNDEF && same_name(names + symbols[i].st_name, name))
			return (void *)(base + symbols[i].st_value);
	return NULL;
}
