// SPDX-License-Identifier: GPL-2.0
/*
 * Runs commands in the second guest, over the private link between the two.
 * Under emulation, ssh would take seconds for each.
 *
 *	remote ADDRESS          serves, on that address of this guest
 *	remote ADDRESS COMMAND  has bash run COMMAND there, and exits as it did
 */

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PORT	5140
#define LOST	255

/* Kind 1 and 2 are those descriptors' output. Kind 0 ends it, with a status. */
enum { FRAME_STATUS };

struct frame {
	int kind;
	int value;
	char data[16384];
};

#define FRAME_HEAD (2 * sizeof(int))

static int check(int result, const char *what)
{
	if (result < 0)
		error(LOST, errno, "%s", what);
	return result;
}

static void send_frame(int link, struct frame *frame)
{
	check(write(link, frame, FRAME_HEAD + (frame->kind ? frame->value : 0)), "write");
}

static void receive(int link, void *data, size_t size)
{
	if (size && recv(link, data, size, MSG_WAITALL) != (ssize_t)size)
		error(LOST, errno, "the other guest is gone");
}

static void receive_frame(int link, struct frame *frame)
{
	receive(link, frame, FRAME_HEAD);
	if (frame->kind && (unsigned int)frame->value > sizeof(frame->data))
		error(LOST, 0, "a frame is too long");
	receive(link, frame->data, frame->kind ? frame->value : 0);
}

static void relay_output(int link, struct pollfd outputs[2])
{
	struct frame frame;

	while (outputs[0].fd >= 0 || outputs[1].fd >= 0) {
		check(poll(outputs, 2, -1), "poll");
		for (int i = 0; i < 2; i++) {
			if (!outputs[i].revents)
				continue;
			frame.kind = i + 1;
			frame.value = read(outputs[i].fd, frame.data, sizeof(frame.data));
			if (frame.value > 0)
				send_frame(link, &frame);
			else
				outputs[i].fd = -1;
		}
	}
}

static void run_command(int link)
{
	struct frame frame = {};
	int out[2], err[2], status;

	signal(SIGCHLD, SIG_DFL);
	receive_frame(link, &frame);
	check(pipe2(out, O_CLOEXEC), "pipe");
	check(pipe2(err, O_CLOEXEC), "pipe");
	if (!check(fork(), "fork")) {
		dup2(link, STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		dup2(err[1], STDERR_FILENO);
		check(execlp("bash", "bash", "--norc", "-c", frame.data, NULL), "bash");
	}
	close(out[1]);
	close(err[1]);

	relay_output(link, (struct pollfd[]){ { out[0], POLLIN, 0 }, { err[0], POLLIN, 0 } });
	check(wait(&status), "wait");
	frame.kind = FRAME_STATUS;
	frame.value = WIFEXITED(status) ? WEXITSTATUS(status) : LOST;
	send_frame(link, &frame);

	/* Closing with input unread would reset the connection. */
	shutdown(link, SHUT_WR);
	while (read(link, frame.data, sizeof(frame.data)) > 0)
		;
	exit(0);
}

static void serve(int listener, const struct sockaddr_in *address)
{
	signal(SIGCHLD, SIG_IGN);
	check(bind(listener, address, sizeof(*address)), "bind");
	check(listen(listener, SOMAXCONN), "listen");
	for (;;) {
		int link = check(accept4(listener, NULL, NULL, SOCK_CLOEXEC), "accept");

		if (!check(fork(), "fork"))
			run_command(link);
		close(link);
	}
}

static void relay_input(int link)
{
	char data[4096];
	ssize_t size;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	while ((size = read(STDIN_FILENO, data, sizeof(data))) > 0 && write(link, data, size) > 0)
		;
	shutdown(link, SHUT_WR);
	exit(0);
}

static int call(int link, const struct sockaddr_in *address, const char *command)
{
	struct frame frame = { .kind = 1, .value = strlen(command) + 1 };

	if ((size_t)frame.value > sizeof(frame.data))
		error(LOST, 0, "the command is too long");
	memcpy(frame.data, command, frame.value);
	check(connect(link, address, sizeof(*address)), "connect");
	send_frame(link, &frame);
	if (!check(fork(), "fork"))
		relay_input(link);

	for (receive_frame(link, &frame); frame.kind; receive_frame(link, &frame))
		check(write(frame.kind, frame.data, frame.value), "write");
	return frame.value;
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(PORT) };
	int link = check(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");

	if (argc < 2 || argc > 3 || !inet_aton(argv[1], &address.sin_addr))
		error(LOST, 0, "usage: remote ADDRESS [COMMAND]");
	check(setsockopt(link, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)), "setsockopt");
	if (argc == 2)
		serve(link, &address);
	return call(link, &address, argv[2]);
}
