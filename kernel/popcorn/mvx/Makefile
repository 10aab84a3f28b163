# SPDX-License-Identifier: GPL-2.0

popcorn-$(CONFIG_POPCORN_MVX) += mvx/call.o mvx/dispatch.o mvx/engine.o mvx/image.o mvx/lifetime.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/record.o mvx/report.o mvx/session.o mvx/signal.o mvx/status.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/stop.o mvx/stream.o mvx/thread.o

popcorn-$(CONFIG_POPCORN_MVX) += mvx/calls/clock.o mvx/calls/clone.o mvx/calls/directory.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/calls/exit.o mvx/calls/identity.o mvx/calls/loader.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/calls/mmsg.o mvx/calls/private.o mvx/calls/select.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/calls/signal.o

popcorn-$(CONFIG_POPCORN_MVX) += mvx/follower/await.o mvx/follower/call.o mvx/follower/clone.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/follower/compare.o mvx/follower/drift.o mvx/follower/exec.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/follower/inbox.o mvx/follower/mismatch.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/follower/reorder.o mvx/follower/replica.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/follower/robust.o mvx/follower/role.o mvx/follower/signal.o

popcorn-$(CONFIG_POPCORN_MVX) += mvx/hold/arena.o mvx/hold/defer.o mvx/hold/deferred_write.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/hold/queue.o

popcorn-$(CONFIG_POPCORN_MVX) += mvx/leader/call.o mvx/leader/classify.o mvx/leader/clone.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/leader/exec.o mvx/leader/outbox.o mvx/leader/plan.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/leader/receive.o mvx/leader/replica.o mvx/leader/role.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/leader/signal.o mvx/leader/start.o mvx/leader/status.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/leader/timeout.o mvx/leader/transfer.o mvx/leader/turn.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/leader/verdict.o

popcorn-$(CONFIG_POPCORN_MVX) += mvx/memory/mmap.o

popcorn-$(CONFIG_POPCORN_MVX) += mvx/tolerate/relaxed.o mvx/tolerate/tempname.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/tolerate/triplet.o
