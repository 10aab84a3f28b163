// SPDX-License-Identifier: GPL-2.0
/* Capturing a struct that asks a question, and has room after it for the answer. */

#include <linux/if.h>
#include <linux/uaccess.h>

#include "syscall/capture/capture.h"

/* The members that the kernel reads, with zeroes between them. */
static void *read_question(struct sc_call *call, const struct sc_arg *arg, const void __user *user)
{
	void *question = sc_take_in(call, arg->size);

	if (!question)
		return ERR_PTR(-ENOBUFS);
	memset(question, 0, arg->size);
	for (const struct sc_span *span = arg->spans; span->size; span++)
		if (copy_from_user(question + span->offset, user + span->offset, span->size))
			return ERR_PTR(-EFAULT);
	return question;
}

/* Returns where the handler finds the question, and leaves the answer. */
static void *add_answer(struct sc_call *call, int i, void *question, void __user *user)
{
	const struct sc_arg *arg = sc_arg(call, i);
	size_t size = arg->size + (arg->tail ? arg->tail(question) : 0);
	void *answer = sc_take_out(call, size);
	struct sc_output *output;

	if (!answer)
		return NULL;
	memcpy_and_pad(answer, size, question, arg->size, 0);
	sc_add_field(call, i, 1 + size, question, arg->size);
	output = sc_add_output(call, answer, size, USER_SOCKPTR(user));
	output->when = arg->when;
	output->header = arg->size;
	/* Most handlers put the answer's count where the question's was. */
	output->used = arg->used ?: arg->tail;
	return answer;
}

int sc_capture_flexible(struct sc_call *call, int i)
{
	void __user *user = u64_to_user_ptr(call->args[i]);
	void *question = read_question(call, sc_arg(call, i), user), *answer;

	if (IS_ERR(question))
		return PTR_ERR(question);
	answer = add_answer(call, i, question, user);
	if (!answer)
		return -ENOBUFS;
	sc_point_at(call, i, answer);
	return 0;
}

/* An interface's name, and a pointer to such a struct. That starts with the command. */
int sc_capture_ethtool(struct sc_call *call, int i)
{
	/* The handler writes this back, unchanged. */
	struct ifreq user, *request = sc_take_out(call, sizeof(*request));
	char *name = sc_take_in(call, IFNAMSIZ);
	u32 *question;
	void *answer;

	if (!request || !name)
		return -ENOBUFS;
	if (copy_from_user(&user, u64_to_user_ptr(call->args[i]), sizeof(user)))
		return -EFAULT;
	strscpy_pad(name, user.ifr_name, IFNAMSIZ);
	sc_add_field(call, i, 1 + IFNAMSIZ, name, IFNAMSIZ);
	memcpy_and_pad(request, sizeof(*request), name, IFNAMSIZ, 0);

	question = read_question(call, sc_arg(call, i), user.ifr_data);
	if (IS_ERR(question))
		return PTR_ERR(question);
	/* What picked the row is what runs, whatever the memory says by now. */
	*question = upper_32_bits(call->row->number);
	answer = add_answer(call, i, question, user.ifr_data);
	if (!answer)
		return -ENOBUFS;
	request->ifr_data = sc_user_view(call, answer);
	sc_point_at(call, i, request);
	return 0;
}
