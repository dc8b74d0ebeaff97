/* The planner's schedules for a GPU and for a CPU, with no engine: what fuses, what is dropped, and that
 * every buffer is written before it is read, tied to all that use it, and apart from those alive with it. */
#include <stdlib.h>

#include "graph/nodes.h"
#include "graph/planner.h"
#include "ops/task.h"
#include "tests/unit/check.h"

constexpr size_t SIZE[3] = { 256, 240, 100 };
constexpr size_t VOLUME_BYTES = (size_t)256 * 240 * 100 * sizeof(float);

enum machine { HOPPER, HOPPER_WITH_CUFFT, CPU };

struct planned {
    enum machine machine;
    struct region region;
    struct graph graph;
    struct task task;
    const struct schedule *schedule;
};

static bool transform_for(void *context, const int32_t n[3], struct transform *transform, struct error *err)
{
    alignas(16) static unsigned char tables[FUSED_TABLE_BYTES];
    struct planned *planned = context;

    *transform = (struct transform){ .pitch = n[0] / 2 + 1 };
    if (planned->machine == HOPPER) {
        const struct fused_plan fused =
            fused_plan_make(n, &(struct fused_card){ 226 << 10, 50 << 20, 132 },
                            &(struct fft_tables){ .host = tables, .device = tables });

        transform->pitch = fused_pitch(n[0]);
        transform->fused = region_take(&planned->region, sizeof fused, &fused);
    }
    return true;
}

static int32_t shell_groups(void *context, const struct shells_args *args)
{
    return 64;
}

static void record(void *context)
{
    struct planned *planned = context;

    task_record(&planned->graph, &planned->task);
}

static bool is_placed(const struct buffer *buffer)
{
    return buffer->home == HOME_ENGINE && buffer->first_action != SIZE_MAX;
}

static void buffers_never_meet(const struct schedule *schedule)
{
    size_t peak = 0;

    for (const struct buffer *a = schedule->buffers; a; a = a->next) {
        if (!is_placed(a))
            continue;
        CHECK(a->offset % BUFFER_ALIGNMENT == 0);
        peak = size_max(peak, a->offset + size_max(a->bytes, 1));
        for (const struct buffer *b = a->next; b; b = b->next)
            CHECK(!is_placed(b) || a->last_action < b->first_action || b->last_action < a->first_action ||
                  a->offset + a->bytes <= b->offset || b->offset + b->bytes <= a->offset);
    }
    CHECK(size_round_up(peak, BUFFER_ALIGNMENT) == schedule->engine_bytes);
}

#define IS_IN(field, type, member) ((field) - offsetof(type, member) < sizeof(typeof(((type *)0)->member)))

/* Of the passes that the planner adds, whose outputs no graph names. */
static bool planners_pass_writes(const struct sweep *sweep, size_t field)
{
    switch (sweep->pass) {
    case PASS_gather:
        return IS_IN(field, struct gather_args, to);
    case PASS_pass_level_on:
        return IS_IN(field, struct pass_level_on_args, level);
    case PASS_condition:
    case PASS_fold:
        return IS_IN(field, struct condition_args, working);
    case PASS_quarter_turns:
        return true;
    case PASS_multiply:
    case PASS_multiply_cosines:
        return IS_IN(field, struct multiply_args, product);
    case PASS_deliver:
        return IS_IN(field, struct deliver_args, result) && !(sweep->variant & DELIVER_ADDED);
    case PASS_grid:
        return !IS_IN(field, struct grid_args, grid);
    case PASS_band_add:
        return IS_IN(field, struct band_add_args, sums) && sweep->variant & BAND_ADD_FIRST;
    case PASS_feature:
        return IS_IN(field, struct feature_args, result);
    case PASS_features:
        return IS_IN(field, struct features_args, list.results);
    default:
        return false;
    }
}

static bool recorded_pass_writes(const struct graph *graph, const struct sweep *sweep, size_t field)
{
    for (const struct node *node = graph->last_node; node; node = node->previous)
        for (const struct binding *binding = node->bindings; binding; binding = binding->next)
            if (node->kind <= NODE_SURVEY && node->sweep.pass == sweep->pass && binding->field == field &&
                binding->access == ACCESS_WRITES)
                return true;
    return false;
}

static bool shells_write(size_t field)
{
    return IS_IN(field, struct shells_args, sums) || IS_IN(field, struct shells_args, partials) ||
           IS_IN(field, struct shells_args, folded);
}

static bool fused_sweep_writes(enum fused_sweep sweep, size_t field)
{
    switch (sweep) {
    case FUSED_planes_forward:
        return IS_IN(field, struct planes_forward_args, spectrum) ||
               IS_IN(field, struct planes_forward_args, survey.tallies) ||
               IS_IN(field, struct planes_forward_args, survey.args.samples.level);
    case FUSED_z_forward:
        return shells_write(field);
    case FUSED_z_inverse:
        return IS_IN(field, struct z_inverse_args, outputs);
    default:
        return IS_IN(field, struct planes_inverse_args, ring) ||
               IS_IN(field, struct planes_inverse_args, volumes) ||
               IS_IN(field, struct planes_inverse_args, features.results);
    }
}

/* Whether the action writes through that field, with no regard to what was there. */
static bool writes(const struct graph *graph, const struct action *action, size_t field)
{
    switch (action->kind) {
    case ACTION_FUSED:
        return fused_sweep_writes(action->fused_sweep, field);
    case ACTION_SHELLS:
        return shells_write(field);
    case ACTION_FORWARD:
        return !IS_IN(field, struct fft_args, volume);
    case ACTION_INVERSE:
        return !IS_IN(field, struct fft_args, bins);
    case ACTION_COPY:
        return IS_IN(field, struct copy_args, to);
    default:
        return planners_pass_writes(&action->sweep, field) ||
               recorded_pass_writes(graph, &action->sweep, field);
    }
}

static bool is_first_written(const struct planned *planned, const struct buffer *buffer,
                             enum occasion skipped)
{
    for (const struct action *action = planned->schedule->actions; action; action = action->next) {
        bool is_first = false;

        for (const struct reference *one = action->references; one; one = one->next) {
            if (one->buffer != buffer || one->occasion == skipped || action->occasion == skipped)
                continue;
            if (!writes(&planned->graph, action, one->field))
                return false;
            is_first = true;
        }
        if (is_first)
            break;
    }
    return true;
}

static void buffers_are_written_first(const struct planned *planned)
{
    for (const struct buffer *buffer = planned->schedule->buffers; buffer; buffer = buffer->next) {
        if (buffer->home == HOME_ENGINE || buffer->home == HOME_RESULT) {
            CHECK(is_first_written(planned, buffer, IF_SURVEYS_RIDE));
            CHECK(is_first_written(planned, buffer, IF_SURVEYS_GO_FIRST));
        }
    }
}

/* Of the actions whose arguments can be copied from another's. */
static size_t argument_bytes(const struct action *action)
{
#define PASS_BYTES(kind, name, variants) sizeof(struct name##_args),
#define FUSED_BYTES(name) sizeof(struct name##_args),
    static const size_t of_pass[] = { PASSES(PASS_BYTES) }, of_fused[] = { FUSED_SWEEPS(FUSED_BYTES) };

    return action->kind == ACTION_PASS     ? of_pass[action->sweep.pass]
           : action->kind == ACTION_FUSED  ? of_fused[action->fused_sweep]
           : action->kind == ACTION_SHELLS ? sizeof(struct shells_args)
                                           : 0;
}

static bool is_tied(const struct action *action, size_t field)
{
    for (const struct reference *one = action->references; one; one = one->next)
        if (one->field == field)
            return true;
    return false;
}

static bool is_a_buffer(const struct schedule *schedule, const void *address)
{
    for (const struct buffer *buffer = schedule->buffers; buffer; buffer = buffer->next)
        if (buffer == address)
            return true;
    return false;
}

/* Until the run a pointer holds its buffer's own address. One that was copied without its tie would stay so.
 */
static void pointers_are_tied(const struct schedule *schedule)
{
    for (const struct action *action = schedule->actions; action; action = action->next) {
        for (size_t field = 0; field + sizeof(void *) <= argument_bytes(action); field += sizeof(void *)) {
            const void *pointer;

            memcpy((void *)&pointer, (const char *)action->args + field, sizeof pointer);
            CHECK(is_tied(action, field) == (pointer && is_a_buffer(schedule, pointer)));
        }
    }
}

/* `request` is the operations and then name=value, with spaces between; "mask" sends one, "gaps" has them
 * filled, and "resident" keeps the result on the GPU. The result lasts until the next call. */
static const struct schedule *plan(const char *request, enum machine machine, size_t memory_bytes)
{
    static struct planned planned;
    static char words[256];
    char *rest = words;
    struct error err;

    region_free(&planned.region);
    planned = (struct planned){ .machine = machine, .graph.region = &planned.region };
    snprintf(words, sizeof words, "%s", request);
    CHECK(task_start(&planned.task, strsep(&rest, " "), &err));
    for (int part = 0; part < PART_COUNT; part++) {
        planned.task.has[part] = planned.task.parts[part] == PART_REQUIRED || part == PART_VOLUME;
        planned.task.volumes[part] =
            (struct volume){ .n = { SIZE[0], SIZE[1], SIZE[2] },
                             .frames = 1,
                             .geometry = geometry_unknown(),
                             .type = SAMPLE_F32,
                             .slope = 1,
                             .stride_bytes = { 4, 4 * SIZE[0], 4 * SIZE[0] * SIZE[1] } };
    }
    for (char *value; (value = strsep(&rest, " "));) {
        const char *name = strsep(&value, "=");

        planned.task.has[PART_MASK] |= !strcmp(name, "mask");
        planned.task.fills_gaps |= !strcmp(name, "gaps");
        CHECK(!value || task_set(&planned.task, name, value, &err));
    }
    planned.task.wants_table = planned.task.operation->domain == DOMAIN_TABLE;
    CHECK(task_prepare(&planned.task, &err) && region_try(&planned.region, record, &planned, &err));
    planned.schedule =
        plan_graph(&planned.graph,
                   &(struct target){ machine == CPU, machine == CPU || strstr(request, " resident"),
                                     memory_bytes, &planned, transform_for, shell_groups },
                   &err);
    if (!planned.schedule)
        abort();
    buffers_never_meet(planned.schedule);
    buffers_are_written_first(&planned);
    pointers_are_tied(planned.schedule);
    return planned.schedule;
}

/* Of a frame whose surveys ride. `which` is a pass or a fused sweep, or -1 for any. */
static int count_of(const struct schedule *schedule, enum action_kind kind, int which)
{
    int count = 0;

    for (const struct action *action = schedule->actions; action; action = action->next)
        count += action->kind == kind && action->occasion != IF_SURVEYS_GO_FIRST &&
                 (which < 0 ||
                  which == (kind == ACTION_FUSED ? (int)action->fused_sweep : (int)action->sweep.pass));
    return count;
}

static int launches(const char *request)
{
    const struct schedule *schedule = plan(request, HOPPER, SIZE_MAX);

    return count_of(schedule, ACTION_FUSED, -1) + count_of(schedule, ACTION_PASS, -1);
}

static int forward_transforms(const char *request)
{
    const int on_the_cpu = count_of(plan(request, CPU, SIZE_MAX), ACTION_FORWARD, -1);

    CHECK(count_of(plan(request, HOPPER, SIZE_MAX), ACTION_FUSED, FUSED_planes_forward) == on_the_cpu);
    return on_the_cpu;
}

static void a_gpu_fuses()
{
    CHECK(launches("riesz") == 3);
    CHECK(launches("monogenic boundary=periodic outputs=even,amplitude,phase") == 3);
    CHECK(launches("filter lowpass=4") == 4); /* the cosines' turns are one more */
    CHECK(launches("congruency threshold=1") == 5);
    CHECK(count_of(plan("congruency", HOPPER, SIZE_MAX), ACTION_PASS, PASS_survey) == 0);
    CHECK(count_of(plan("congruency scales=5", HOPPER, SIZE_MAX), ACTION_PASS, PASS_features) == 1);
    CHECK(count_of(plan("grid", HOPPER, SIZE_MAX), ACTION_PASS, PASS_grid) == 1);
    CHECK(count_of(plan("grid outputs=ratio_x,k_y", HOPPER, SIZE_MAX), ACTION_PASS, PASS_grid_channel) == 2);
    CHECK(count_of(plan("riesz", HOPPER_WITH_CUFFT, SIZE_MAX), ACTION_INVERSE, -1) == 3);
}

static void what_no_result_needs_is_dropped()
{
    CHECK(count_of(plan("congruency", CPU, SIZE_MAX), ACTION_PASS, PASS_noise_gain) == 1);
    CHECK(count_of(plan("congruency outputs=phase", CPU, SIZE_MAX), ACTION_PASS, PASS_noise_gain) == 0);
    CHECK(count_of(plan("monogenic outputs=odd_x", CPU, SIZE_MAX), ACTION_INVERSE, -1) == 1);
    CHECK(count_of(plan("monogenic outputs=direction_x", CPU, SIZE_MAX), ACTION_INVERSE, -1) == 3);
    CHECK(count_of(plan("filter highpass=4 boundary=smooth", CPU, SIZE_MAX), ACTION_INVERSE, -1) == 1);
    CHECK(count_of(plan("filter lowpass=4 boundary=smooth", CPU, SIZE_MAX), ACTION_INVERSE, -1) == 2);
}

static void transforms_cancel_where_that_is_exact_and_only_there()
{
    CHECK(forward_transforms("filter,monogenic lowpass=4") == 1);
    CHECK(launches("filter,monogenic lowpass=4") == launches("monogenic") + 1);
    CHECK(forward_transforms("filter,filter,filter filter.lowpass=4") == 1);
    CHECK(forward_transforms("riesz,filter lowpass=4 boundary=periodic") == 1);
    CHECK(forward_transforms("riesz,filter lowpass=4 boundary=mirror riesz.outputs=xx,zz") == 1);
    CHECK(forward_transforms("match,filter lowpass=4") == 2); /* one is the reference's */

    CHECK(forward_transforms("riesz,filter lowpass=4 boundary=mirror riesz.outputs=xx,x") == 2);
    CHECK(forward_transforms("riesz,filter lowpass=4") == 4);
    CHECK(forward_transforms("filter,monogenic lowpass=4 boundary=zero") == 2);
    CHECK(forward_transforms("filter,monogenic lowpass=4 filter.pad=8 monogenic.pad=8") == 2);
    CHECK(forward_transforms("filter,monogenic lowpass=4 gaps") == 2);
    CHECK(forward_transforms("filter,whiten filter.lowpass=4") == 2);
    CHECK(forward_transforms("monogenic,filter lowpass=4 monogenic.outputs=amplitude") == 2);
    CHECK(forward_transforms("monogenic,filter lowpass=4 monogenic.outputs=amplitude,even") == 3);
}

/* Which is aligned to an element only. */
static void cufft_never_writes_into_the_result()
{
    static const char *const requests[] = { "riesz resident", "whiten boundary=periodic resident" };

    for (size_t i = 0; i < COUNT_OF(requests); i++)
        for (const struct action *action = plan(requests[i], HOPPER_WITH_CUFFT, SIZE_MAX)->actions; action;
             action = action->next)
            for (const struct reference *one = action->references; one; one = one->next)
                CHECK(action->kind != ACTION_INVERSE || one->buffer->home == HOME_ENGINE);
    CHECK(count_of(plan(requests[0], HOPPER_WITH_CUFFT, SIZE_MAX), ACTION_COPY, -1) == 0);
}

static void the_order_follows_the_memory()
{
    const size_t fast_bytes = plan("congruency", HOPPER, SIZE_MAX)->engine_bytes;

    CHECK(!plan("congruency", HOPPER, fast_bytes)->is_lean);
    CHECK(plan("congruency", HOPPER, fast_bytes - 1)->is_lean);
    CHECK(plan("congruency scales=12", HOPPER, 0)->engine_bytes < 13 * VOLUME_BYTES);
    CHECK(plan("congruency scales=12", CPU, 0)->engine_bytes < 14 * VOLUME_BYTES);
    CHECK(plan("riesz outputs=x,y,z,xx,yy,zz", HOPPER, 0)->engine_bytes < 4 * VOLUME_BYTES);
    CHECK(plan("riesz", CPU, 0)->engine_bytes < 5 * VOLUME_BYTES / 2);
}

int main()
{
    static const char *const requests[] = {
        "normalize by=amplitude",
        "riesz dtype=float16 boundary=zero",
        "congruency mask gaps boundary=smooth outputs=dark,phase",
        "whiten mask gaps",
        "match intensity=reference boundary=smooth",
        "spectrum boundary=mirror",
        "fsc mask",
        "riesz,whiten,fsc",
        "grid",
        "match,filter,riesz,filter,monogenic filter.lowpass=4 boundary=periodic",
        "filter,filter,congruency filter.lowpass=4 outputs=phase",
        "filter,monogenic,spectrum lowpass=4 monogenic.outputs=amplitude",
    };

    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        for (enum machine machine = HOPPER; machine <= CPU; machine++) {
            const size_t lean_bytes = plan(requests[i], machine, 0)->engine_bytes;

            CHECK(lean_bytes <= plan(requests[i], machine, SIZE_MAX)->engine_bytes);
        }
    }
    a_gpu_fuses();
    what_no_result_needs_is_dropped();
    transforms_cancel_where_that_is_exact_and_only_there();
    cufft_never_writes_into_the_result();
    the_order_follows_the_memory();
    return check_status();
}
