# SPDX-License-Identifier: GPL-2.0

popcorn-$(CONFIG_POPCORN_MVX) += mvx/dispatch.o mvx/image.o mvx/message.o mvx/process.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/record.o mvx/report.o mvx/session.o mvx/signal.o mvx/stream.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/thread.o mvx/watchdog.o

popcorn-$(CONFIG_POPCORN_MVX) += mvx/calls/clock.o mvx/calls/directory.o mvx/calls/identity.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/calls/loader.o mvx/calls/mmsg.o mvx/calls/private.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/calls/select.o

popcorn-$(CONFIG_POPCORN_MVX) += mvx/follower/call.o mvx/follower/compare.o mvx/follower/drift.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/follower/exec.o mvx/follower/inbox.o mvx/follower/mismatch.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/follower/reorder.o mvx/follower/robust.o

popcorn-$(CONFIG_POPCORN_MVX) += mvx/hold/arena.o mvx/hold/defer.o mvx/hold/deferred_write.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/hold/queue.o

popcorn-$(CONFIG_POPCORN_MVX) += mvx/leader/call.o mvx/leader/classify.o mvx/leader/exec.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/leader/outbox.o mvx/leader/plan.o mvx/leader/replica.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/leader/status.o mvx/leader/transfer.o mvx/leader/turn.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/leader/verdict.o

popcorn-$(CONFIG_POPCORN_MVX) += mvx/memory/mmap.o

popcorn-$(CONFIG_POPCORN_MVX) += mvx/tolerate/relaxed.o mvx/tolerate/tempname.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/tolerate/triplet.o
