/* A length with a large prime factor is a convolution with a chirp (Bluestein), because
 *
 *     2jk = j^2 + k^2 - (k - j)^2.
 *
 * FFTW's estimated plans for such lengths are several times slower. */
#include "engine/cpu/line_fft.h"

#include <pthread.h>

#include "base/size.h"
#include "kernels/factoring.h"

constexpr int TILE_LINES = 16;         /* two cache lines of each row that a column crosses */
constexpr int MAX_TILE_BINS = 1 << 15; /* longer lines come fewer at a time */
constexpr int MAX_DIRECT_PRIME = 31;
constexpr int MAX_CHIRP_LENGTH = 4096; /* so that a convolution stays in the cache */

/* FFTW's planner is not thread-safe. */
static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

/* A power of 2, or five times one: FFTW is twice as fast at those as at others nearby. */
static size_t convolution_terms(int32_t n)
{
    size_t power = 8;

    if (n > MAX_CHIRP_LENGTH || largest_prime_factor(n) <= MAX_DIRECT_PRIME)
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

bool line_fft_plan(struct line_fft *fft, int32_t n, size_t lines)
{
    const size_t terms = convolution_terms(n);
    const int length = terms ? (int)terms : n;
    /* An odd number of cache lines, so that lines share no set. */
    const int stride = (int)size_round_up(length, 16) + 8;

    lines = size_min(size_min(lines, TILE_LINES), size_div_up(MAX_TILE_BINS, length));
    *fft = (struct line_fft){ .tile = { .n = n, .lines = lines, .line_stride = stride }, .terms = terms };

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
    return planned;
}

void line_fft_free(struct line_fft *fft)
{
    pthread_mutex_lock(&planner_lock);
    for (int direction = FORWARD; direction <= INVERSE; direction++) {
        if (fft->plans[direction])
            fftwf_destroy_plan(fft->plans[direction]);
        fftwf_free(fft->chirps[direction]);
        fftwf_free(fft->kernels[direction]);
    }
    pthread_mutex_unlock(&planner_lock);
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
