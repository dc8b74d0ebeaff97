/* The program around the library may have a locale that writes 0,5. Files and parameters do not. */
#pragma once

#include <locale.h>

/* For this thread. glibc's "C" locale is a constant, so this allocates nothing. */
static inline locale_t c_locale_enter()
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void c_locale_leave(locale_t before)
{
    freelocale(uselocale(before));
}
