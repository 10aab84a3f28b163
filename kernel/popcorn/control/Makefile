# SPDX-License-Identifier: GPL-2.0

popcorn-y += control/device.o control/event_reader.o control/pid_files.o control/stats.o
