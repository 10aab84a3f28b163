# SPDX-License-Identifier: GPL-2.0

popcorn-$(CONFIG_POPCORN_ISOLATE) += isolate/arena.o isolate/audit.o isolate/charge.o
popcorn-$(CONFIG_POPCORN_ISOLATE) += isolate/files.o isolate/placement.o isolate/pool.o
popcorn-$(CONFIG_POPCORN_ISOLATE) += isolate/unit.o
