# SPDX-License-Identifier: GPL-2.0

popcorn-y += link/connection.o link/flow.o link/lifetime.o link/liveness.o link/nodes.o
popcorn-y += link/receive.o link/send.o
