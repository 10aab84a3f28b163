/* SPDX-License-Identifier: MIT */

#include "abi.h"
#include "asm.h"
#include "x86_64_numbers.h"

FUNCTION(_start)
	.cfi_undefined %rip
	xor	%ebp, %ebp
	mov	%rsp, %rdi
	call	__popcorn_start
END(_start)

FUNCTION(__popcorn_run_on)
	.cfi_undefined %rip
	mov	%rdi, %rsp
.Lrun:
	xor	%ebp, %ebp
	call	__popcorn_run
END(__popcorn_run_on)

/* The kernel starts a thread here, on an empty stack, each time that it has moved. */
FUNCTION(__popcorn_arrive)
	.cfi_undefined %rip
	xor	%ebp, %ebp
	call	__popcorn_arrived
END(__popcorn_arrive)

/*
 * While a thread is away, its home task makes its calls here, with registers
 * from the kernel. There is no stack for the thread to corrupt.
 */
FUNCTION(__popcorn_proxy)
	.cfi_undefined %rip
1:	syscall
	mov	%rax, %rdx
	mov	$POPCORN_PRCTL, %edi
	mov	$POPCORN_REQUEST_PARK, %esi
	mov	$X86_64_prctl, %eax
	jmp	1b
END(__popcorn_proxy)

FUNCTION(__popcorn_raw_clone)
	mov	%r8, %r10
	mov	%rcx, %r8
	mov	$X86_64_clone, %eax
	syscall
	test	%rax, %rax
	jz	.Lrun
	ret
END(__popcorn_raw_clone)

/* The stack is in one of the two mappings. */
FUNCTION(__popcorn_final_exit)
	mov	%rcx, %r9
	mov	$X86_64_munmap, %eax
	syscall
	test	%rdx, %rdx
	jz	1f
	mov	%rdx, %rdi
	mov	%r9, %rsi
	mov	$X86_64_munmap, %eax
	syscall
1:	mov	%r8d, %edi
	mov	$X86_64_exit, %eax
	syscall
	jmp	1b
END(__popcorn_final_exit)

FUNCTION(__popcorn_trap)
	mov	%rcx, %r10
	mov	8(%rsp), %rax
	syscall
	ret
END(__popcorn_trap)

/* musl's handler for SIGCANCEL sends a thread between these labels to __cp_cancel. */
FUNCTION(__popcorn_cancellable_trap)
	mov	%rcx, %r10
	mov	8(%rsp), %rax
	mov	16(%rsp), %rcx
LABEL(__cp_begin)
	cmpl	$0, (%rcx)
	jne	__cp_cancel
	syscall
LABEL(__cp_end)
	ret
LABEL(__cp_cancel)
	/* Asynchronous cancellation arrives with any stack alignment. */
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	and	$-16, %rsp
	call	__popcorn_cancel
	leave
	.cfi_def_cfa %rsp, 8
	ret
END(__popcorn_cancellable_trap)

/* gdb knows a signal frame by these instructions, with "sigaction" in their name and no CFI. */
	nop
	.type	__popcorn_sigaction_return, %function
LABEL(__popcorn_sigaction_return)
	mov	$X86_64_rt_sigreturn, %rax
	syscall
	.size	__popcorn_sigaction_return, . - __popcorn_sigaction_return

FUNCTION(__popcorn_land)
	mov	%rbx, 0(%rdi)
	mov	%rbp, 8(%rdi)
	mov	%r12, 16(%rdi)
	mov	%r13, 24(%rdi)
	mov	%r14, 32(%rdi)
	mov	%r15, 40(%rdi)
	lea	8(%rsp), %rax
	mov	%rax, 48(%rdi)
	mov	(%rsp), %rax
	mov	%rax, 56(%rdi)
	jmp	__popcorn_link_landing
END(__popcorn_land)

FUNCTION(__popcorn_restore_landing)
	mov	0(%rdi), %rbx
	mov	8(%rdi), %rbp
	mov	16(%rdi), %r12
	mov	24(%rdi), %r13
	mov	32(%rdi), %r14
	mov	40(%rdi), %r15
	mov	56(%rdi), %rdx
	mov	48(%rdi), %rsp
	mov	$1, %eax
	jmp	*%rdx
END(__popcorn_restore_landing)
