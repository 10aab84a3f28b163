/* SPDX-License-Identifier: MIT */
/* backtrace() finds no frames: a return address would mean nothing on the other ISA. */
#ifndef _EXECINFO_H
#define _EXECINFO_H

int backtrace(void **, int);
char **backtrace_symbols(void *const *, int);
void backtrace_symbols_fd(void *const *, int, int);

#endif
