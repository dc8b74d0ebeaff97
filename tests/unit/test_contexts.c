/* Two contexts in one process do not meet: not in their settings, their work, their ends or their failures.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "engine/context.h"
#include "tests/unit/arrays.h"

static atomic_int wrong_results;

static struct freqnorm_context *open_with(int threads)
{
    return freqnorm_open(&(struct freqnorm_settings){ .threads = threads }, nullptr);
}

static void *work_in(void *context)
{
    float wave[VOXELS], result[3 * VOXELS] = {};

    for (int amplitude = 1; amplitude <= 40; amplitude++) {
        fill_with_wave(wave, amplitude);
        wrong_results += riesz(context, dense_array(wave), HOST_RESULT(result)).code != FREQNORM_OK ||
                         !is_riesz_of_wave(result, VOXELS, amplitude, 1);
    }
    return nullptr;
}

static void one_works_while_others_come_and_go(struct freqnorm_context *lasting)
{
    pthread_t workers[2];

    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&workers[i], nullptr, work_in, lasting) == 0);
    for (int threads = 1; threads <= 2; threads++) {
        struct freqnorm_context *passing = open_with(threads);

        CHECK(freqnorm_state_of(passing).threads == (unsigned)threads &&
              freqnorm_state_of(lasting).threads == 3);
        work_in(passing);
        freqnorm_close(passing);
    }
    for (int i = 0; i < 2; i++)
        pthread_join(workers[i], nullptr);
}

static void one_fails_alone(struct freqnorm_context *lasting)
{
    struct freqnorm_context *failing = open_with(1);
    float wave[VOXELS] = {}, result[3 * VOXELS] = {};

    engines_fail(failing, "a test broke it");
    CHECK(refused(riesz(failing, dense_array(wave), HOST_RESULT(result)), FREQNORM_DEVICE_FAILED,
                  "a test broke it"));
    CHECK(freqnorm_healthy(lasting, nullptr));
    work_in(lasting);
    failing->health.failed = false; /* or closing would leave it be */
    freqnorm_close(failing);
}

int main()
{
    struct freqnorm_context *lasting = open_with(3);

    one_works_while_others_come_and_go(lasting);
    one_fails_alone(lasting);
    freqnorm_close(lasting);
    CHECK(wrong_results == 0);
    return check_status();
}
