/* SPDX-License-Identifier: MIT */
/* For each ISA's entry.S. native.h declares the functions. */

#define LABEL(name)	.globl name; .hidden name; name:
#define FUNCTION(name)	.p2align 4; .type name, %function; LABEL(name) .cfi_startproc
#define END(name)	.cfi_endproc; .size name, . - name

	.section .note.GNU-stack, "", %progbits
	.text
