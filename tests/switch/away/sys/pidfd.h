/* SPDX-License-Identifier: GPL-2.0 */
#define pidfd_open(...)		syscall(SYS_pidfd_open, __VA_ARGS__)
#define pidfd_send_signal(...)	syscall(SYS_pidfd_send_signal, __VA_ARGS__)
