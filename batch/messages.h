/* What the user reads, and the end of a batch before its time. Any thread may call these. */
#pragma once

#include <stdio.h>

/* One line that a terminal shows and does not obey, whatever a name or the server put into it. */
void print_line(FILE *stream, const char *text);

[[gnu::format(printf, 1, 2)]] void say(const char *format, ...);

/* The batch does not start. */
[[noreturn, gnu::format(printf, 1, 2)]] void die(const char *format, ...);

/* A terminal gets one line that changes, and a log a new one every 10 seconds. nullptr erases it. */
void show_progress(const char *line);

/* Only the first cause is said. */
void stop(const char *cause);
void stop_on_signals();
bool is_stopped();

/* Ends early if the batch is stopped. */
void pause_for(double seconds);
