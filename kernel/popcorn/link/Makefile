# SPDX-License-Identifier: GPL-2.0

popcorn-y += link/flow.o link/link.o link/nodes.o link/receive.o link/send.o
