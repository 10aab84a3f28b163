// SPDX-License-Identifier: GPL-2.0
/*
 * Answers to the queries that a follower alone makes. The leader's thread may be asleep in a
 * later call, so a worker looks, with that thread's credentials, root and directory. It goes only
 * where the leader could have gone without agreement.
 */

#include <linux/cred.h>
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/fs_struct.h>
#include <linux/namei.h>
#include <linux/slab.h>

#include "mvx/leader/policy/classify.h"
#include "mvx/leader/share/answer.h"
#include "mvx/leader/state.h"
#include "mvx/stop.h"
#include "syscall/lookup.h"

struct request {
	struct work_struct work;
	struct mvx_session *session;
	unsigned int follower;
	struct task_struct *task;
	struct mvx_msg_ask msg;
};

struct reply {
	struct mvx_msg_data head;
	u64 error;
	u8 data[];
};

static struct statx_timestamp timestamp(struct timespec64 time)
{
	return (struct statx_timestamp){ .tv_sec = time.tv_sec, .tv_nsec = time.tv_nsec };
}

static int describe(const struct path *path, struct statx *to)
{
	struct kstat stat;
	int err = vfs_getattr(path, &stat, STATX_BASIC_STATS, AT_STATX_SYNC_AS_STAT);

	if (err)
		return err;
	memset(to, 0, sizeof(*to));
	to->stx_mask = STATX_BASIC_STATS;
	to->stx_blksize = stat.blksize;
	to->stx_nlink = stat.nlink;
	to->stx_uid = from_kuid_munged(current_user_ns(), stat.uid);
	to->stx_gid = from_kgid_munged(current_user_ns(), stat.gid);
	to->stx_mode = stat.mode;
	to->stx_ino = stat.ino;
	to->stx_size = stat.size;
	to->stx_blocks = stat.blocks;
	to->stx_atime = timestamp(stat.atime);
	to->stx_ctime = timestamp(stat.ctime);
	to->stx_mtime = timestamp(stat.mtime);
	to->stx_rdev_major = MAJOR(stat.rdev);
	to->stx_rdev_minor = MINOR(stat.rdev);
	to->stx_dev_major = MAJOR(stat.dev);
	to->stx_dev_minor = MINOR(stat.dev);
	return sizeof(*to);
}

static int read_link(const struct path *path, char *to)
{
	DEFINE_DELAYED_CALL(done);
	const char *text;
	int len;

	if (!d_is_symlink(path->dentry))
		return -EINVAL;
	/* Those may jump, which only the kernel's own walk can do. */
	if (path->dentry->d_sb->s_iflags & SB_I_NOEXEC)
		return -EREMOTE;
	text = vfs_get_link(path->dentry, &done);
	len = IS_ERR_OR_NULL(text) ? -EREMOTE : strscpy(to, text, PATH_MAX);
	do_delayed_call(&done);
	return len;
}

static int read_contents(const struct path *path, void *to)
{
	struct file *file __free(fput) = NULL;
	loff_t pos = 0;
	ssize_t got;

	if (!d_is_reg(path->dentry) || !mvx_opens_quietly(d_inode(path->dentry)))
		return -EREMOTE;
	file = file_open_root(path, "", O_RDONLY | O_LARGEFILE, 0);
	if (IS_ERR(file))
		return PTR_ERR(no_free_ptr(file));
	if (file->f_op->read || !file->f_op->read_iter)
		return -EREMOTE;
	do {
		got = kernel_read(file, to + pos, MVX_MAX_ANSWER - pos, &pos);
	} while (got > 0 && pos < MVX_MAX_ANSWER);
	return got ? -EREMOTE : pos;
}

static int examine(const struct mvx_msg_ask *ask, const struct path *path, void *to)
{
	switch (ask->kind) {
	case MVX_ASK_STAT:
		return describe(path, to);
	case MVX_ASK_ACCESS:
		return path_permission(path, (ask->access & (MAY_READ | MAY_WRITE | MAY_EXEC)) |
					     MAY_ACCESS);
	case MVX_ASK_LINK:
		return read_link(path, to);
	default:
		return read_contents(path, to);
	}
}

static int get_descriptor(struct task_struct *task, int fd, struct path *path)
{
	struct file *file __free(fput) = NULL;
	unsigned int found = fd;

	scoped_guard(rcu)
		file = task_lookup_next_fdget_rcu(task, &found);
	if (!file || found != fd)
		return -EBADF;
	path_put(path);
	*path = file->f_path;
	path_get(path);
	return 0;
}

static bool get_directories(struct task_struct *task, struct path *root, struct path *pwd)
{
	bool alive;

	task_lock(task);
	alive = task->fs;
	if (alive) {
		get_fs_root(task->fs, root);
		get_fs_pwd(task->fs, pwd);
	}
	task_unlock(task);
	return alive;
}

/* Returns the size of the answer, or the query's error. */
static int look(struct task_struct *task, const struct mvx_msg_ask *ask, void *to)
{
	const struct cred *cred, *own;
	struct path root, at;
	int ret = 0;

	/* A filter cannot be run for another task, and might forbid this. */
	if (task && seccomp_mode(&task->seccomp))
		return -EACCES;
	if (!task || !get_directories(task, &root, &at))
		return -ENOENT;
	if (ask->fd != AT_FDCWD && ask->path[0] != '/')
		ret = get_descriptor(task, ask->fd, &at);
	cred = get_task_cred(task);
	own = override_creds(cred);
	ret = ret ?: sc_walk(&root, &at, ask->path, ask->follows) ?: examine(ask, &at, to);
	revert_creds(own);
	put_cred(cred);
	path_put(&at);
	path_put(&root);
	return ret;
}

static void answer(struct work_struct *work)
{
	struct request *request __free(kfree) = container_of(work, struct request, work);
	size_t room = request->msg.kind == MVX_ASK_CONTENTS ? MVX_MAX_ANSWER : PATH_MAX;
	struct reply *reply __free(kvfree) = kvmalloc(sizeof(*reply) + room, GFP_KERNEL);
	struct mvx_session *session = request->session;
	int ret;

	if (reply) {
		ret = look(request->task, &request->msg, reply->data);
		reply->head = (struct mvx_msg_data){ request->msg.msg, request->msg.tag };
		reply->error = max(-ret, 0);
		link_send(session->links[request->follower], LINK_CHANNEL_MVX, MVX_MSG_DATA, reply,
			  sizeof(*reply) + max(ret, 0));
	} else {
		mvx_lose(session, "the leader's node is out of memory");
	}
	if (request->task)
		put_task_struct(request->task);
	atomic_dec(&tree_of(session)->fetches);
	mvx_session_put(session);
}

/* Returns 0, -ENOMEM or -EPROTO. */
int mvx_serve_ask(struct mvx_stream *stream, unsigned int follower, const struct mvx_msg_ask *msg,
		  size_t len)
{
	struct mvx_session *session = stream->session;
	struct mvx_thread *thread;
	struct request *request;

	if (len != sizeof(*msg) || msg->kind >= MVX_NR_ASK_KINDS || msg->path[PATH_MAX - 1] ||
	    atomic_read(&tree_of(session)->fetches) >= MVX_MAX_FETCHES)
		return -EPROTO;
	request = kzalloc(sizeof(*request), GFP_KERNEL);
	if (!request)
		return -ENOMEM;
	request->session = session;
	request->follower = follower;
	request->msg = *msg;
	scoped_guard(stream, stream) {
		thread = xa_load(&stream->threads, msg->thread);
		request->task = thread ? get_task_struct(thread->task) : NULL;
	}
	atomic_inc(&tree_of(session)->fetches);
	kref_get(&session->ref);
	INIT_WORK(&request->work, answer);
	queue_work(mvx_write_queue, &request->work);
	return 0;
}
