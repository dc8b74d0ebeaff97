/* Errors as the API reports them: the library's, and those of HTTP alone. */
#pragma once

#include "common/error.h"

constexpr int ERR_UNAUTHORIZED = FREQNORM_FIRST_CALLERS_CODE;
constexpr int ERR_FORBIDDEN = ERR_UNAUTHORIZED + 1;
constexpr int ERR_BAD_METHOD = ERR_FORBIDDEN + 1;
constexpr int ERR_STALLED = ERR_BAD_METHOD + 1;
constexpr int ERR_STOPPING = ERR_STALLED + 1;
constexpr int ERR_FORBIDDEN_PATH = ERR_STOPPING + 1;
constexpr int ERR_EXISTS = ERR_FORBIDDEN_PATH + 1;
constexpr int ERR_CHANGED = ERR_EXISTS + 1;
constexpr int ERR_STORAGE_FAILED = ERR_CHANGED + 1;
constexpr int ERR_NO_SPACE = ERR_STORAGE_FAILED + 1;

struct problem {
    int code;
    unsigned status;
    const char *title, *name;
};

/* By rising status. Past the last, and for a code that is no problem, these give ERR_NONE's 200. */
struct problem problem_at(size_t index);
struct problem problem_of(int code);
