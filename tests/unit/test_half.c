/* Conversions to and from binary16, for every value and on both sides of every tie. */
#include "kernels/half.h"
#include "tests/unit/check.h"

constexpr int SIGN = 0x8000;
constexpr int LARGEST = 0x7bff;

static float by_definition(int bits)
{
    int exponent = bits >> 10, fraction = bits & 0x3ff;

    return exponent ? ldexpf((float)(1024 + fraction), exponent - 25) : ldexpf((float)fraction, -24);
}

int main()
{
    for (int bits = 0; bits <= LARGEST; bits++) {
        float value = by_definition(bits), tie = (value + by_definition(bits + 1)) / 2;

        CHECK(float_of_half(bits) == value && float_of_half(bits | SIGN) == -value);
        CHECK(half_of_float(value) == bits && half_of_float(-value) == (bits | SIGN));
        CHECK(fits_half(nextafterf(tie, 0)) && half_of_float(nextafterf(tie, 0)) == bits);
        if (bits == LARGEST)
            CHECK(!fits_half(tie));
        else
            CHECK(half_of_float(tie) == bits + bits % 2 &&
                  half_of_float(nextafterf(tie, INFINITY)) == bits + 1);
    }
    CHECK(float_of_half(LARGEST + 1) == INFINITY && isnan(float_of_half(LARGEST + 2)));
    CHECK(!fits_half(INFINITY) && fits_half(NAN) && isnan(float_of_half(half_of_float(NAN))));
    return check_status();
}
