// SPDX-License-Identifier: MIT
/* The first neutral code to run, and the thread-local block. */

#include <string.h>

#include "boundary.h"
#include "pthread_impl.h"

int main(int argc, char **argv, char **envp);
int __libc_start_main(int (*entry)(int, char **, char **), int argc, char **argv,
		      void (*init)(void), void (*fini)(void), void (*ldso)(void));

/* The link gathers every thread-local variable into one block, which is zeros but for the pieces. */
extern const struct {
	size_t image_size;
	size_t size;
	size_t align;
	size_t piece_count;
	struct {
		const void *value;
		size_t offset;
		size_t size;
	} pieces[];
} __popcorn_tls;

struct popcorn_action __popcorn_actions[POPCORN_SIGNALS];

int __popcorn_main(void *initial_stack)
{
	long *words = initial_stack;

	/* Programs that were written for glibc count on its 8 MiB; musl's default is 128 KiB. */
	__default_stacksize = DEFAULT_STACK_MAX;
	return __libc_start_main(main, (int)words[0], (char **)(words + 1), NULL, NULL, NULL);
}

int __set_thread_area(void *tp)
{
	__popcorn_libc_tp = (uintptr_t)tp;
	return 0;
}

/* Overrides musl's, which reads a PT_TLS header. */
void __init_tls(size_t *aux)
{
	static struct tls_module module;
	size_t align = _Alignof(max_align_t);
	long memory;

	if (__popcorn_tls.align > align)
		align = __popcorn_tls.align;
	module.len = __popcorn_tls.image_size;
	module.size = __popcorn_tls.size;
	module.align = align;

	libc.tls_head = &module;
	libc.tls_cnt = 1;
	libc.tls_align = align;
	/* Room for the descriptor, the block, the two-word DTV and alignment. */
	libc.tls_size = (sizeof(struct pthread) + module.size + 2 * sizeof(void *) + 2 * align) &
			-align;

	memory = __syscall(SYS_mmap, 0, libc.tls_size + module.len, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory < 0)
		a_crash();
	module.image = (char *)memory + libc.tls_size;
	for (size_t i = 0; i < __popcorn_tls.piece_count; i++)
		memcpy((char *)module.image + __popcorn_tls.pieces[i].offset,
		       __popcorn_tls.pieces[i].value, __popcorn_tls.pieces[i].size);
	if (__init_tp(__copy_tls((unsigned char *)memory)) < 0)
		a_crash();
}
