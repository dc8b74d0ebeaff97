/* An error's detail stays one line of printable ASCII, whatever it quotes. */
#include "common/error.h"
#include "problem.h"
#include "tests/unit/check.h"

int main()
{
    struct error err;

    CHECK(!fail(&err, ERR_BAD_VOLUME, "got '%s'", "a\r\nb\x7f\xc2\xb5"));
    CHECK_TEXT(err.detail, "got 'a??b?\?\?'");
    CHECK_TEXT(error_code_name(err.code), "bad_volume");
    CHECK(problem_of(err.code).status == 422);

    error_set(&err, ERR_BUSY, "%5000s", "too long");
    CHECK(strlen(err.detail) == sizeof err.detail - 1);
    CHECK(problem_of(err.code).status == 503);
    return check_status();
}
