/* What gcc needs to vectorise the CPU's loops. Include it first. */
#pragma once

#include <math.h>

#if defined(__x86_64__) && !defined(__clang__)
/* glibc's libmvec has vector forms of these, but its header says so only under -ffast-math. */
#define HAS_VECTOR_FORM __attribute__((simd("notinbranch")))
HAS_VECTOR_FORM float exp2f(float);
HAS_VECTOR_FORM float log2f(float);
HAS_VECTOR_FORM float acosf(float);
HAS_VECTOR_FORM float atan2f(float, float);
#define INDEPENDENT_SITES _Pragma("GCC ivdep")
#else
#define INDEPENDENT_SITES
#endif

/* One copy of a function for each width of vector, unless the build is for the widest. A sanitizer is not yet
 * running when the loader picks one.
 */
#if defined(HAS_VECTOR_FORM) && !defined(__AVX512F__) && !defined(__SANITIZE_THREAD__) && \
    !defined(__SANITIZE_ADDRESS__)
#define FOR_EACH_CPU __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define FOR_EACH_CPU
#endif
