// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the one case in which holding back interrupts is all gain: a fast
 * stream that nobody answers, arriving on a CPU that has other work. DIM cannot
 * be on by default, since its trials slow down requests and responses.
 */

#include "env.h"
#include "stream.h"

#define IBDUO_STREAM_RUN	128
#define IBDUO_STREAM_LONE	3
/* Sends of ours that a run may contain. */
#define IBDUO_STREAM_ANSWERS	2

void ibduo_stream_forget(struct ibduo_stream *stream)
{
	stream->packets = 0;
	stream->since = 0;
	stream->answerable = false;
	WRITE_ONCE(stream->found, false);
}

/* Ends a run and begins the next. Only here are other queues' counts read. */
static void ibduo_stream_judge(struct ibduo_stream *stream,
			       const struct ibduo_env *env)
{
	u32 sent = ibduo_env_sent(env);
	ktime_t now = ktime_get();

	/* At least two packets have to share an interrupt. */
	WRITE_ONCE(stream->found, sent - stream->sent <= IBDUO_STREAM_ANSWERS &&
		   ktime_us_delta(now, stream->since) <
		   stream->packets * IBDUO_STREAM_USECS / 2);
	stream->packets = 0;
	stream->sent = sent;
	stream->since = now;
}

/* Takes a poll's packet count. Returns true if the moderation has to change. */
bool ibduo_stream_watch(struct ibduo_stream *stream,
			const struct ibduo_env *env, u32 packets)
{
	bool found = stream->found;

	if (stream->answerable || is_idle_task(current) ||
	    !READ_ONCE(env->coalesce_streams)) {
		ibduo_stream_forget(stream);
		return found;
	}

	stream->packets += packets;
	/* A packet that comes alone has waited for nothing. */
	if (packets > 1 || !READ_ONCE(stream->moderated))
		stream->lone = 0;
	else if (++stream->lone == IBDUO_STREAM_LONE)
		ibduo_stream_forget(stream);
	if (stream->packets >= IBDUO_STREAM_RUN)
		ibduo_stream_judge(stream, env);
	return stream->found != found;
}
