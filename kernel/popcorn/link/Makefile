# SPDX-License-Identifier: GPL-2.0

popcorn-y += link/connection.o link/flow.o link/nodes.o link/receive.o link/send.o
