/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/popcorn */
#ifndef _POPCORN_CONTROL_DEVICE_H
#define _POPCORN_CONTROL_DEVICE_H

int control_device_init(void);
void control_device_exit(void);

#endif /* _POPCORN_CONTROL_DEVICE_H */
