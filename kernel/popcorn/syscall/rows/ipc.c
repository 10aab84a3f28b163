// SPDX-License-Identifier: GPL-2.0
/* System V IPC, and POSIX message queues. */

#include <linux/mqueue.h>
#include <linux/msg.h>
#include <linux/sem.h>
#include <uapi/linux/shm.h>

#include "syscall/rows/rows.h"

#define BY_ID(cmd, cls, ...)	ROW(#cmd, cmd, cls, 0, INT, INT, __VA_ARGS__)
/* The second argument picks one semaphore, or is ignored. */
#define ONE_SEM(cmd, cls, ...) ROW(#cmd, cmd, cls, 0, INT, INT, INT, __VA_ARGS__)
#define SEM_SET(cmd, cls, ...)	ROW(#cmd, cmd, cls, 0, INT, UNUSED, INT, __VA_ARGS__)
#define SEMBUFS(arg)		ARRAY(struct sembuf, arg, SC_READS, NULL)

#define UNSIZED		"only the leader knows how long its array is; use GETVAL and SETVAL"

static const struct sc_span msqid_fields[] = {
	SPAN(struct msqid64_ds, msg_perm.uid),
	SPAN(struct msqid64_ds, msg_perm.gid),
	SPAN(struct msqid64_ds, msg_perm.mode),
	SPAN(struct msqid64_ds, msg_qbytes),
	{}
};

static const struct sc_span shmid_fields[] = {
	SPAN(struct shmid64_ds, shm_perm.uid),
	SPAN(struct shmid64_ds, shm_perm.gid),
	SPAN(struct shmid64_ds, shm_perm.mode),
	{}
};

static const struct sc_span mq_size_fields[] = {
	SPAN(struct mq_attr, mq_maxmsg),
	SPAN(struct mq_attr, mq_msgsize),
	{}
};

static const struct sc_span mq_flag_fields[] = {
	SPAN(struct mq_attr, mq_flags),
	{}
};

static const struct sc_row msgctl_commands[] = {
	BY_ID(IPC_RMID, OUTPUT),
	BY_ID(IPC_SET, OUTPUT, IN_FIELDS(struct msqid64_ds, msqid_fields)),
	BY_ID(IPC_STAT, INPUT, OUT(struct msqid64_ds)),
	BY_ID(MSG_STAT, INPUT, OUT(struct msqid64_ds)),
	BY_ID(MSG_STAT_ANY, INPUT, OUT(struct msqid64_ds)),
	BY_ID(IPC_INFO, INPUT, OUT(struct msginfo)),
	BY_ID(MSG_INFO, INPUT, OUT(struct msginfo)),
	{}
};

static const struct sc_row shmctl_commands[] = {
	BY_ID(IPC_RMID, OUTPUT),
	BY_ID(IPC_SET, OUTPUT, IN_FIELDS(struct shmid64_ds, shmid_fields)),
	BY_ID(IPC_STAT, INPUT, OUT(struct shmid64_ds)),
	BY_ID(SHM_STAT, INPUT, OUT(struct shmid64_ds)),
	BY_ID(SHM_STAT_ANY, INPUT, OUT(struct shmid64_ds)),
	BY_ID(IPC_INFO, INPUT, OUT(struct shminfo64)),
	BY_ID(SHM_INFO, INPUT, OUT(struct shm_info)),
	BY_ID(SHM_LOCK, OUTPUT),
	BY_ID(SHM_UNLOCK, OUTPUT),
	{}
};

static const struct sc_row semctl_commands[] = {
	SEM_SET(IPC_RMID, OUTPUT),
	SEM_SET(IPC_SET, OUTPUT, SEMID_DS(SC_READS)),
	SEM_SET(IPC_STAT, INPUT, SEMID_DS(SC_WRITES)),
	SEM_SET(SEM_STAT, INPUT, SEMID_DS(SC_WRITES)),
	SEM_SET(SEM_STAT_ANY, INPUT, SEMID_DS(SC_WRITES)),
	SEM_SET(IPC_INFO, INPUT, OUT(struct seminfo)),
	SEM_SET(SEM_INFO, INPUT, OUT(struct seminfo)),
	ONE_SEM(GETVAL, INPUT),
	ONE_SEM(GETPID, INPUT),
	ONE_SEM(GETNCNT, INPUT),
	ONE_SEM(GETZCNT, INPUT),
	ONE_SEM(SETVAL, OUTPUT, INT),
	REFUSE_COMMAND(GETALL, EINVAL, 0, UNSIZED),
	REFUSE_COMMAND(SETALL, EINVAL, 0, UNSIZED),
	{}
};

const struct sc_row sc_ipc_rows[] = {
	CALL(msgget, OUTPUT, 0, INT, INT),
	CALL(msgsnd, OUTPUT, SC_SLEEPS, INT, MESSAGE(2, SC_READS), LONG, INT),
	/* It takes from any queue of the node, and not from one that was agreed on. */
	CALL(msgrcv, OUTPUT, SC_SLEEPS, INT, MESSAGE(2, SC_WRITES | SC_BY_RESULT), LONG, LONG, INT),
	MULTIPLEX(msgctl, EINVAL, by_arg1, msgctl_commands),

	CALL(semget, OUTPUT, 0, INT, INT, INT),
	CALL(semop, OUTPUT, SC_SLEEPS, INT, SEMBUFS(2), INT),
	CALL(semtimedop, OUTPUT, SC_SLEEPS, INT, SEMBUFS(2), INT, IN_TIMESPEC),
	MULTIPLEX(semctl, EINVAL, by_arg2, semctl_commands),

	CALL(shmget, OUTPUT, 0, INT, MEMORY_SIZE, INT),
	CALL(shmat, CONTROL, SC_ATOMIC | SC_REMAPS | DOES(SHMAT), INT, ADDRESS, INT),
	CALL(shmdt, LOCAL, SC_REMAPS | DOES(SHMDT)),
	MULTIPLEX(shmctl, EINVAL, by_arg1, shmctl_commands),

	CALL(mq_open, OUTPUT, 0, PATH, OFLAGS, MODE_FOR(1),
	     IN_FIELDS(struct mq_attr, mq_size_fields)),
	CALL(mq_unlink, OUTPUT, 0, PATH),
	CALL(mq_timedsend, OUTPUT, SC_SLEEPS, FD, IN_BYTES(2), LONG, INT, IN_TIMESPEC),
	CALL(mq_timedreceive, INPUT, SC_SLEEPS, FD, OUT_BYTES(2), LONG, OUT(u32), IN_TIMESPEC),
	CALL(mq_getsetattr, OUTPUT, 0,
	     FD, IN_FIELDS(struct mq_attr, mq_flag_fields), OUT(struct mq_attr)),
	REFUSE(mq_notify, ENOSYS, 0, "it hands one variant's pointers back; poll the queue"),
	{}
};
