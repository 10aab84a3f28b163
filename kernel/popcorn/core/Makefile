# SPDX-License-Identifier: GPL-2.0

popcorn-y += core/daemon.o core/event.o core/event_log.o core/peers.o core/task.o core/ticket.o
popcorn-y += core/watchdog.o
popcorn-y += core/event_count.o
popcorn-y += core/digest.o
