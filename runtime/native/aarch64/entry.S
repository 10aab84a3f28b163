/* SPDX-License-Identifier: MIT */

#include <sys/syscall.h>

#include "abi.h"
#include "asm.h"

FUNCTION(_start)
	.cfi_undefined x30
	mov	x29, #0
	mov	x0, sp
	bl	__popcorn_start
END(_start)

FUNCTION(__popcorn_run_on)
	.cfi_undefined x30
	mov	sp, x0
.Lrun:
	mov	x29, #0
	bl	__popcorn_run
END(__popcorn_run_on)

/* The kernel starts a thread here, on an empty stack, each time that it has moved. */
FUNCTION(__popcorn_arrive)
	.cfi_undefined x30
	mov	x29, #0
	bl	__popcorn_arrived
END(__popcorn_arrive)

/*
 * While a thread is away, its home task makes its calls here, with registers
 * from the kernel. There is no stack for the thread to corrupt.
 */
FUNCTION(__popcorn_proxy)
	.cfi_undefined x30
1:	svc	#0
	mov	x2, x0
	mov	x0, #POPCORN_PRCTL & 0xffff
	movk	x0, #POPCORN_PRCTL >> 16, lsl #16
	mov	x1, #POPCORN_REQUEST_PARK
	mov	x8, #SYS_prctl
	b	1b
END(__popcorn_proxy)

FUNCTION(__popcorn_raw_clone)
	mov	x8, #SYS_clone
	svc	#0
	cbz	x0, .Lrun
	ret
END(__popcorn_raw_clone)

/* The stack is in one of the two mappings. */
FUNCTION(__popcorn_final_exit)
	mov	x8, #SYS_munmap
	svc	#0
	cbz	x2, 1f
	mov	x0, x2
	mov	x1, x3
	svc	#0
1:	mov	x0, x4
	mov	x8, #SYS_exit
	svc	#0
	b	1b
END(__popcorn_final_exit)

FUNCTION(__popcorn_trap)
	mov	x8, x6
	svc	#0
	ret
END(__popcorn_trap)

/* musl's handler for SIGCANCEL sends a thread between these labels to __cp_cancel. */
FUNCTION(__popcorn_cancellable_trap)
	mov	x8, x6
LABEL(__cp_begin)
	ldr	w9, [x7]
	cbnz	w9, __cp_cancel
	svc	#0
LABEL(__cp_end)
	ret
LABEL(__cp_cancel)
	b	__popcorn_cancel
END(__popcorn_cancellable_trap)

/* Debuggers know a signal frame by these two instructions, if they have no CFI. */
	nop
	.type	__popcorn_sigaction_return, %function
LABEL(__popcorn_sigaction_return)
	mov	x8, #SYS_rt_sigreturn
	svc	#0
	.size	__popcorn_sigaction_return, . - __popcorn_sigaction_return

FUNCTION(__popcorn_land)
	mov	x2, sp
	stp	x19, x20, [x0, #0]
	stp	x21, x22, [x0, #16]
	stp	x23, x24, [x0, #32]
	stp	x25, x26, [x0, #48]
	stp	x27, x28, [x0, #64]
	stp	x29, x30, [x0, #80]
	stp	d8, d9, [x0, #96]
	stp	d10, d11, [x0, #112]
	stp	d12, d13, [x0, #128]
	stp	d14, d15, [x0, #144]
	str	x2, [x0, #160]
	b	__popcorn_link_landing
END(__popcorn_land)

FUNCTION(__popcorn_restore_landing)
	ldp	x19, x20, [x0, #0]
	ldp	x21, x22, [x0, #16]
	ldp	x23, x24, [x0, #32]
	ldp	x25, x26, [x0, #48]
	ldp	x27, x28, [x0, #64]
	ldp	x29, x30, [x0, #80]
	ldp	d8, d9, [x0, #96]
	ldp	d10, d11, [x0, #112]
	ldp	d12, d13, [x0, #128]
	ldp	d14, d15, [x0, #144]
	ldr	x2, [x0, #160]
	mov	sp, x2
	mov	w0, #1
	ret
END(__popcorn_restore_landing)
