// SPDX-License-Identifier: GPL-2.0
/* System V IPC and POSIX message queues, in a namespace of the test's own. */
#include <mqueue.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include "check.h"
#include "kselftest_harness.h"

CASE(messages)
{
	struct {
		long type;
		char text[8];
	} message = { 5, "hello" };
	struct msqid_ds state;
	struct msginfo info;
	int id;

	OK(unshare(CLONE_NEWIPC));
	id = OK(msgget(IPC_PRIVATE, 0600));
	OK(msgsnd(id, &message, 5, 0));
	message.type = 6;
	OK(msgsnd(id, &message, 0, 0));
	OK(msgctl(id, IPC_STAT, &state));
	TRUE(state.msg_qnum == 2 && state.msg_lspid == getpid());
	state.msg_qbytes = 100;
	state.msg_perm.mode = 0640;
	OK(msgctl(id, IPC_SET, &state));
	EQ(id, msgctl(0, MSG_STAT, &state));
	EQ(id, msgctl(0, MSG_STAT_ANY, &state));
	TRUE(state.msg_qbytes == 100 && state.msg_perm.mode == 0640);
	OK(msgctl(0, MSG_INFO, (struct msqid_ds *)&info));
	EQ(2, info.msgmap);
	OK(msgctl(0, IPC_INFO, (struct msqid_ds *)&info));
	EQ(8192, info.msgmax);

	memset(&message, '-', sizeof(message));
	EQ(0, msgrcv(id, &message, 8, 6, 0));
	TRUE(message.type == 6 && message.text[0] == '-');
	EQ(5, msgrcv(id, &message, 8, 0, 0));
	EQ(5, message.type);
	SAME("hello---", message.text);
	OK(msgctl(id, IPC_RMID, NULL));
	FAILS(EINVAL, msgrcv(id, &message, 8, 0, 0));
}

CASE(segments)
{
	struct shmid_ds state;
	struct shminfo limits;
	struct shm_info info;
	char *memory;
	int id;

	OK(unshare(CLONE_NEWIPC));
	id = OK(shmget(IPC_PRIVATE, PAGE + 1, 0600));
	memory = shmat(id, NULL, 0);
	TRUE(memory != MAP_FAILED && !memory[PAGE]);
	OK(shmctl(id, IPC_STAT, &state));
	TRUE(state.shm_segsz == PAGE + 1 && state.shm_nattch == 1 && state.shm_cpid == getpid());
	state.shm_perm.mode = 0640;
	OK(shmctl(id, IPC_SET, &state));
	OK(shmctl(id, SHM_LOCK, NULL));
	EQ(id, shmctl(0, SHM_STAT, &state));
	EQ(0640 | SHM_LOCKED, state.shm_perm.mode);
	OK(shmctl(id, SHM_UNLOCK, NULL));
	EQ(id, shmctl(0, SHM_STAT_ANY, &state));
	EQ(0640, state.shm_perm.mode);
	OK(shmctl(0, SHM_INFO, (struct shmid_ds *)&info));
	TRUE(info.used_ids == 1 && info.shm_tot == 2);
	OK(shmctl(0, IPC_INFO, (struct shmid_ds *)&limits));
	EQ(4096, limits.shmmni);

	OK(shmdt(memory));
	OK(shmctl(id, IPC_RMID, NULL));
	FAILS(EINVAL, shmctl(id, IPC_STAT, &state));
}

CASE(semaphores)
{
	struct sembuf steps[] = { { 0, 2, 0 }, { 1, -1, 0 } };
	struct semid_ds state;
	struct seminfo info;
	int id;

	OK(unshare(CLONE_NEWIPC));
	id = OK(semget(IPC_PRIVATE, 3, 0600));
	FAILS(EAGAIN, semtimedop(id, steps, 2, &(struct timespec){ 0, MS }));
	OK(semctl(id, 1, SETVAL, 4));
	OK(syscall(SYS_semop, id, steps, 2));
	EQ(2, semctl(id, 0, GETVAL));
	EQ(3, semctl(id, 1, GETVAL));
	EQ(getpid(), semctl(id, 1, GETPID));
	EQ(0, semctl(id, 1, GETNCNT));
	EQ(0, semctl(id, 1, GETZCNT));

	OK(semctl(id, 0, IPC_STAT, &state));
	TRUE(state.sem_nsems == 3 && state.sem_ctime && state.sem_otime >= state.sem_ctime);
	state.sem_perm.uid = 9;
	state.sem_perm.mode = 0640;
	OK(semctl(id, 0, IPC_SET, &state));
	EQ(id, semctl(0, 0, SEM_STAT, &state));
	EQ(id, semctl(0, 0, SEM_STAT_ANY, &state));
	TRUE(state.sem_perm.uid == 9 && state.sem_perm.mode == 0640);
	OK(semctl(0, 0, SEM_INFO, &info));
	EQ(3, info.semaem);
	OK(semctl(0, 0, IPC_INFO, &info));
	EQ(32767, info.semvmx);
	OK(semctl(id, 0, IPC_RMID));
	FAILS(EINVAL, semctl(id, 0, GETVAL));
}

CASE(posix_queues)
{
	struct mq_attr attributes = { .mq_maxmsg = 2, .mq_msgsize = 8 };
	unsigned int priority;
	char text[8];
	mqd_t queue;

	OK(unshare(CLONE_NEWIPC));
	queue = OK(mq_open("/queue", O_RDWR | O_CREAT, 0600, &attributes));
	OK(mq_send(queue, "low", 3, 1));
	OK(mq_send(queue, "high", 4, 9));
	FAILS(ETIMEDOUT, mq_timedsend(queue, "full", 4, 0, &(struct timespec){ 1, 0 }));
	OK(mq_setattr(queue, &(struct mq_attr){ .mq_flags = O_NONBLOCK }, &attributes));
	EQ(2, attributes.mq_curmsgs);
	FAILS(EAGAIN, mq_send(queue, "full", 4, 0));
	EQ(4, mq_receive(queue, text, sizeof(text), &priority));
	SAME("high", text);
	EQ(9, priority);
	OK(mq_unlink("/queue"));
	FAILS(ENOENT, mq_open("/queue", O_RDWR));
}

TEST_HARNESS_MAIN
