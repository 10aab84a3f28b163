// SPDX-License-Identifier: GPL-2.0
/* Calls on the address space. */

#include <linux/mman.h>

#include "syscall/rows/rows.h"

#define RESIDENCY(arg) ARRAY(u8, arg, SC_WRITES | SC_PER_PAGE, NULL)

#define NUMA	"the nodes' memory is laid out differently; callers take this for no NUMA"
#define KEYS	"protection keys change what memory allows without a call"
#define KSM	"merged pages tell other processes what this one holds"

static const struct sc_row advice[] = {
	LOCAL_COMMAND(MADV_NORMAL),
	LOCAL_COMMAND(MADV_RANDOM),
	LOCAL_COMMAND(MADV_SEQUENTIAL),
	LOCAL_COMMAND(MADV_WILLNEED),
	/* A window that these unmap faults back in, unchanged. */
	LOCAL_COMMAND(MADV_DONTNEED),
	LOCAL_COMMAND(MADV_DONTNEED_LOCKED),
	LOCAL_COMMAND(MADV_COLD),
	LOCAL_COMMAND(MADV_POPULATE_READ),
	LOCAL_COMMAND(MADV_POPULATE_WRITE),
	LOCAL_COMMAND(MADV_DONTFORK),
	LOCAL_COMMAND(MADV_WIPEONFORK),
	LOCAL_COMMAND(MADV_KEEPONFORK),
	LOCAL_COMMAND(MADV_DONTDUMP),
	LOCAL_COMMAND(MADV_DODUMP),
	COMMAND(MADV_HUGEPAGE, LOCAL, DOES(MADVISE)),
	LOCAL_COMMAND(MADV_NOHUGEPAGE),
	REFUSE_COMMAND(MADV_DOFORK, EINVAL, 0, "a child could inherit its parent's window"),
	REFUSE_COMMAND(MADV_REMOVE, EINVAL, 0, "it would change a file unchecked"),
	REFUSE_COMMAND(MADV_FREE, EINVAL, SC_QUIET, "each node would keep other pages"),
	REFUSE_COMMAND(MADV_PAGEOUT, EINVAL, SC_QUIET, "it would start I/O unchecked"),
	REFUSE_COMMAND(MADV_MERGEABLE, EINVAL, SC_QUIET, KSM),
	REFUSE_COMMAND(MADV_UNMERGEABLE, EINVAL, SC_QUIET, KSM),
	{}
};

const struct sc_row sc_memory_rows[] = {
	CALL(brk, LOCAL, SC_REMAPS | DOES(BRK)),
	CALL(munmap, LOCAL, SC_REMAPS | DOES(MUNMAP)),
	CALL(mremap, LOCAL, SC_REMAPS | DOES(MREMAP), PRIVATE, PRIVATE, LONG, INT),
	LOCAL(mseal),
	/* Local unless it is about a file that can be stored to. */
	CALL(msync, LOCAL, DOES(MSYNC), PRIVATE, PRIVATE, INT),
	MULTIPLEX(madvise, EINVAL, by_arg2, advice, TRAITS(SC_REMAPS | DOES(MADVISE))),
	/* Local unless they map a file or make memory executable. */
	CALL(mmap, CONTROL, SC_ATOMIC | SC_REMAPS | DOES(MMAP),
	     PRIVATE, MEMORY_SIZE, INT, INT, FD, LONG),
	CALL(mprotect, CONTROL, SC_ATOMIC | SC_REMAPS | DOES(MPROTECT), PRIVATE, PRIVATE, INT),

	/* Only the leader has the limits and privilege, but madvise() shows the locks. */
	CALL(mlock, INPUT, SC_MIRRORED, PRIVATE, PRIVATE),
	CALL(mlock2, INPUT, SC_MIRRORED, PRIVATE, PRIVATE, INT),
	CALL(munlock, INPUT, SC_MIRRORED, PRIVATE, PRIVATE),
	CALL(mlockall, INPUT, SC_MIRRORED, INT),
	CALL(munlockall, INPUT, SC_MIRRORED),
	CALL(mincore, INPUT, 0, PRIVATE, LONG, RESIDENCY(1)),
	CALL(membarrier, INPUT, DOES(BARRIER), INT, INT),

	REFUSE(mbind, ENOSYS, SC_QUIET, NUMA),
	REFUSE(get_mempolicy, ENOSYS, SC_QUIET, NUMA),
	REFUSE(set_mempolicy, ENOSYS, SC_QUIET, NUMA),
	REFUSE(set_mempolicy_home_node, ENOSYS, SC_QUIET, NUMA),
	REFUSE(migrate_pages, ENOSYS, SC_QUIET, NUMA),
	REFUSE(move_pages, ENOSYS, SC_QUIET, NUMA),
	REFUSE(pkey_alloc, ENOSYS, SC_QUIET, KEYS),
	REFUSE(pkey_free, ENOSYS, 0, KEYS),
	REFUSE(pkey_mprotect, ENOSYS, SC_REMAPS | DOES(MPROTECT), KEYS),
	REFUSE(remap_file_pages, ENOSYS, SC_REMAPS, "it would map parts of a file unchecked"),
	REFUSE(userfaultfd, ENOSYS, 0, "it would change memory in the middle of a call"),
	REFUSE(memfd_secret, ENOSYS, SC_QUIET, "the kernel cannot read its pages to compare them"),
	REFUSE(map_shadow_stack, ENOSYS, SC_QUIET, ONE_ISA),
	{}
};
