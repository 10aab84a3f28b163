/* SPDX-License-Identifier: GPL-2.0 */
/* The files in /proc/PID/popcorn. */
#ifndef _POPCORN_CONTROL_PID_FILES_H
#define _POPCORN_CONTROL_PID_FILES_H

int pid_files_init(void);
void pid_files_exit(void);

#endif /* _POPCORN_CONTROL_PID_FILES_H */
