/* The HTTP status and the title of each error. */
#include "problem.h"

#include "common/size.h"

/* The library's codes bring their names. */
static const struct problem problems[] = {
    { ERR_BAD_PARAMETER, 400, .title = "Bad parameter" },
    { ERR_BAD_REQUEST, 400, .title = "Bad request" },
    { ERR_UNAUTHORIZED, 401, "Token missing or wrong", "unauthorized" },
    { ERR_FORBIDDEN, 403, "Request from another site", "forbidden" },
    { ERR_FORBIDDEN_PATH, 403, "Path not allowed", "forbidden_path" },
    { ERR_NOT_FOUND, 404, .title = "No such path" },
    { ERR_BAD_METHOD, 405, "Method not allowed", "bad_method" },
    { ERR_STALLED, 408, "Upload too slow", "stalled" },
    { ERR_EXISTS, 409, "File exists", "exists" },
    { ERR_CHANGED, 409, "File changed", "changed" },
    { ERR_TOO_LARGE, 413, .title = "Too large for this server" },
    { ERR_UNKNOWN_FORMAT, 415, .title = "Unknown format" },
    { ERR_BAD_VOLUME, 422, .title = "Damaged or unusable volume" },
    { ERR_OVERFLOW, 422, .title = "Result out of range" },
    { ERR_ABANDONED, 499, .title = "Client left" },
    { ERR_INTERNAL, 500, .title = "Internal error" },
    { ERR_STORAGE_FAILED, 500, "Storage failed", "storage_failed" },
    { ERR_BUSY, 503, .title = "Server busy" },
    { ERR_STOPPING, 503, "Server stopping", "stopping" },
    { ERR_DEVICE_FULL, 503, .title = "GPU memory in use" },
    { ERR_DEVICE_FAILED, 503, .title = "GPU failed" },
    { ERR_NO_SPACE, 507, "No room for the result", "no_space" },
    { ERR_NONE, 200, .title = "OK" },
};

struct problem problem_at(size_t index)
{
    struct problem problem = problems[size_min(index, COUNT_OF(problems) - 1)];

    problem.name = problem.name ? problem.name : error_code_name(problem.code);
    return problem;
}

struct problem problem_of(int code)
{
    size_t index = 0;

    while (index < COUNT_OF(problems) && problems[index].code != code)
        index++;
    return problem_at(index);
}
