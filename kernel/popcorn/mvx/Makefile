# SPDX-License-Identifier: GPL-2.0

popcorn-$(CONFIG_POPCORN_MVX) += mvx/arena.o mvx/classify.o mvx/clock.o mvx/compare.o mvx/defer.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/deferred_write.o mvx/directory.o mvx/dispatch.o mvx/drift.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/exec_follower.o mvx/exec_leader.o mvx/follower.o mvx/hold.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/identity.o mvx/image.o mvx/inbox.o mvx/leader.o mvx/loader.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/memory.o mvx/message.o mvx/mismatch.o mvx/mmsg.o mvx/outbox.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/plan.o mvx/private.o mvx/process.o mvx/record.o mvx/relaxed.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/reorder.o mvx/replica.o mvx/report.o mvx/robust.o mvx/select.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/session.o mvx/signal.o mvx/status.o mvx/stream.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/tempname.o mvx/thread.o mvx/transfer.o mvx/triplet.o
popcorn-$(CONFIG_POPCORN_MVX) += mvx/turn.o mvx/verdict.o mvx/watchdog.o
