#include "batch/messages.h"

#include <ctype.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"

constexpr int MAX_LINE_BYTES = 12000; /* two paths and a cause */
constexpr int LOG_SECONDS = 10;

static atomic_bool stopped, interrupted;

void print_line(FILE *stream, const char *text)
{
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        bool is_c1_control = byte[0] == 0xc2 && byte[1] >= 0x80 && byte[1] <= 0x9f;

        if (*byte == '\n')
            fputs("\\n", stream);
        else
            putc(is_c1_control || iscntrl(*byte) ? '?' : *byte, stream);
        byte += is_c1_control;
    }
    putc('\n', stream);
}

static void say_list(const char *prefix, const char *format, va_list arguments)
{
    char line[MAX_LINE_BYTES];

    vsnprintf(line, sizeof line, format, arguments);
    flockfile(stderr);
    show_progress(nullptr);
    fputs(prefix, stderr);
    print_line(stderr, line);
    funlockfile(stderr);
}

void say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say_list("", format, arguments);
    va_end(arguments);
}

void die(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say_list("freqnorm-batch: ", format, arguments);
    va_end(arguments);
    exit(2);
}

void show_progress(const char *line)
{
    static double next_log;

    flockfile(stderr);
    if (isatty(STDERR_FILENO)) {
        fprintf(stderr, "\r\033[K%s", line ? line : "");
        fflush(stderr);
    } else if (line && clock_seconds() >= next_log) {
        if (next_log > 0)
            print_line(stderr, line);
        next_log = clock_seconds() + LOG_SECONDS;
    }
    funlockfile(stderr);
}

void stop(const char *cause)
{
    if (!atomic_exchange(&stopped, true))
        say("stopping: %s", cause);
}

static void note_interruption(int number)
{
    interrupted = true;
}

void stop_on_signals()
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, 0 };

    for (const int *number = numbers; *number; number++)
        if (signal(*number, note_interruption) == SIG_IGN) /* as under nohup */
            signal(*number, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool is_stopped()
{
    if (interrupted)
        stop("interrupted");
    return stopped;
}

void pause_for(double seconds)
{
    for (double end = clock_seconds() + seconds; clock_seconds() < end && !is_stopped();)
        usleep(20000);
}
