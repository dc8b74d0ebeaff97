/* A length with a large prime factor is a convolution with a chirp (Bluestein), because
 *
 *     2jk = j^2 + k^2 - (k - j)^2.
 *
 * FFTW's estimated plans for such lengths are several times slower. So is a long length that FFTW would
 * take long to plan, because its planner serves one thread at a time. */
#include "engine/cpu/line_fft.h"

#include <pthread.h>

#include "common/size.h"
#include "kernels/factoring.h"

constexpr int TILE_LINES = 16;         /* two cache lines of each row that a column crosses */
constexpr int MAX_TILE_BINS = 1 << 15; /* longer lines come fewer at a time */
constexpr int MAX_DIRECT_PRIME = 31;
constexpr int MAX_CHIRP_LENGTH = 4096; /* so that a convolution stays in the cache */

/* FFTW plans any length up to the first of these in milliseconds, and longer ones that have few divisors. It
 * takes 0.9 s for 720720, which has 240. */
constexpr int MAX_QUICK_LENGTH = 1 << 14;
constexpr int MAX_QUICK_DIVISORS = 64;

/* FFTW's planner is not thread-safe. */
static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

static bool has_large_prime(int32_t n)
{
    return largest_prime_factor(n) > MAX_DIRECT_PRIME;
}

static bool plans_slowly(int32_t n)
{
    int divisors = 0;

    for (int32_t low = 1; low * low <= n; low++)
        divisors += n % low ? 0 : 2;
    return n > MAX_QUICK_LENGTH && (divisors > MAX_QUICK_DIVISORS || has_large_prime(n));
}

/* A power of 2, or five times one: FFTW is twice as fast at those as at others nearby. */
static size_t convolution_terms(int32_t n)
{
    size_t power = 8;

    if (!plans_slowly(n) && (n > MAX_CHIRP_LENGTH || !has_large_prime(n)))
        return 0;
    while (power < 2 * (size_t)n - 1)
        power *= 2;
    return power / 8 * 5 >= 2 * (size_t)n - 1 ? power / 8 * 5 : power;
}

static void execute(const struct line_fft *fft, enum heading direction, cfloat *in, cfloat *out)
{
    fftwf_execute_dft(fft->plans[direction], (fftwf_complex *)in, (fftwf_complex *)out);
}

/* The chirp is exp(-+ i pi j^2 / n). The kernel is the transform of its conjugate, divided by `terms`. */
static bool tabulate_chirp(struct line_fft *fft, enum heading direction, cfloat *scratch)
{
    const size_t n = fft->tile.n, terms = fft->terms;
    cfloat *chirp = fft->chirps[direction] = (cfloat *)fftwf_alloc_complex(n);

    fft->kernels[direction] = (cfloat *)fftwf_alloc_complex(terms);
    if (!chirp || !fft->kernels[direction])
        return false;
    memset(scratch, 0, terms * sizeof *scratch);
    for (size_t j = 0; j < n; j++) {
        const double angle = (direction == FORWARD ? -PI : PI) * (double)(j * j % (2 * n)) / (double)n;

        chirp[j] = complex_of((float)cos(angle), (float)sin(angle));
        scratch[j] = scratch[(terms - j) % terms] =
            complex_of((float)(cos(angle) / (double)terms), (float)(-sin(angle) / (double)terms));
    }
    execute(fft, FORWARD, scratch, fft->kernels[direction]);
    return true;
}

struct line_fft line_fft_of(int32_t n, size_t lines)
{
    const size_t terms = convolution_terms(n);
    const int length = terms ? (int)terms : n;
    /* An odd number of cache lines, so that lines share no set. */
    const int stride = (int)size_round_up(length, 16) + 8;

    lines = size_min(size_min(lines, TILE_LINES), size_div_up(MAX_TILE_BINS, length));
    return (struct line_fft){ .tile = { .n = n, .lines = lines, .line_stride = stride }, .terms = terms };
}

/* FFTW 3.3.10 was measured to keep up to 12 bytes for each bin, or 60 where it convolves by itself, which
 * takes 17 more in each thread that runs it. */
size_t line_fft_heap_bytes(const struct line_fft *fft, size_t threads)
{
    const size_t n = fft->tile.n, least = 16 << 10;

    if (fft->terms) /* two chirps; two kernels, their scratch, and FFTW's part */
        return least + sizeof(cfloat) * (2 * n + 4 * fft->terms);
    return least + n * (has_large_prime((int32_t)n) ? 64 + 24 * threads : 16);
}

bool line_fft_fill(struct line_fft *fft)
{
    const size_t terms = fft->terms, lines = fft->tile.lines;
    const int length = (int)(terms ? terms : fft->tile.n), stride = (int)fft->tile.line_stride;

    /* An estimate never touches the arrays, so they cost no memory. A convolution goes line by line. */
    fftwf_complex *in = fftwf_alloc_complex(2 * lines * stride);

    if (!in)
        return false;
    pthread_mutex_lock(&planner_lock);
    for (int direction = FORWARD; direction <= INVERSE; direction++)
        fft->plans[direction] = fftwf_plan_many_dft(
            1, &length, terms ? 1 : (int)lines, in, nullptr, 1, stride, in + lines * stride, nullptr, 1,
            stride, direction == FORWARD ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
    pthread_mutex_unlock(&planner_lock);

    bool planned = fft->plans[FORWARD] && fft->plans[INVERSE] &&
                   (!terms || (tabulate_chirp(fft, FORWARD, (cfloat *)in) &&
                               tabulate_chirp(fft, INVERSE, (cfloat *)in)));

    fftwf_free(in);
    if (!planned)
        line_fft_empty(fft);
    return planned;
}

void line_fft_empty(struct line_fft *fft)
{
    pthread_mutex_lock(&planner_lock);
    for (int direction = FORWARD; direction <= INVERSE; direction++) {
        if (fft->plans[direction])
            fftwf_destroy_plan(fft->plans[direction]);
        fftwf_free(fft->chirps[direction]);
        fftwf_free(fft->kernels[direction]);
    }
    pthread_mutex_unlock(&planner_lock);
    *fft = (struct line_fft){ .tile = fft->tile, .terms = fft->terms };
}

void line_fft_run(const struct line_fft *fft, enum heading direction, cfloat *in, cfloat *out, size_t lines)
{
    const size_t n = fft->tile.n;

    if (!fft->terms) {
        execute(fft, direction, in, out);
        return;
    }
    for (size_t line = 0; line < lines; line++, in += fft->tile.line_stride, out += fft->tile.line_stride) {
        line_multiply(in, in, fft->chirps[direction], n);
        memset(in + n, 0, (fft->terms - n) * sizeof *in);
        execute(fft, FORWARD, in, out);
        line_multiply(in, out, fft->kernels[direction], fft->terms);
        execute(fft, INVERSE, in, out);
        line_multiply(out, out, fft->chirps[direction], n);
    }
}
