/* Adds actions and buffers to a schedule, and ties the one to the other. */
#include "graph/planning.h"

struct buffer *new_buffer(struct planner *p, size_t bytes)
{
    return p->schedule->buffers = region_new(p->region, struct buffer, .bytes = bytes,
                                             .first_action = SIZE_MAX, .next = p->schedule->buffers);
}

struct buffer *new_volume(struct planner *p, const int32_t n[3])
{
    return new_buffer(p, size_mul(site_count(n), sizeof(float)));
}

struct buffer *new_bins(struct planner *p, const struct lattice *lattice)
{
    return new_buffer(
        p, size_mul(site_count((int32_t[]){ lattice->pitch, lattice->n[1], lattice->n[2] }), sizeof(cfloat)));
}

void *add_action(struct planner *p, struct action action, size_t bytes)
{
    struct action **end = p->last_action ? &p->last_action->next : &p->schedule->actions;

    action.sweep.args = action.args = region_take(p->region, bytes, action.args);
    action.number = p->schedule->action_count++;
    action.occasion = p->occasion;
    p->last_action = *end = region_take(p->region, sizeof action, &action);
    return action.args;
}

/* Until the run, the pointer holds the buffer's own address, so that it already tells there from absent. */
void refer_on(struct planner *p, void *pointer, struct buffer *buffer, enum occasion occasion)
{
    struct action *action = p->last_action;

    memcpy(pointer, (const void *)&buffer, sizeof(void *));
    if (!buffer)
        return;
    action->references =
        region_new(p->region, struct reference, .field = (char *)pointer - (char *)action->args,
                   .buffer = buffer, .occasion = occasion, .next = action->references);
    buffer->first_action = size_min(buffer->first_action, action->number);
    buffer->last_action = action->number;
}

void refer_lattice(struct planner *p, struct lattice *lattice, const struct bins *bins)
{
    *lattice = bins->lattice;
    for (int axis = 0; axis < 3; axis++)
        refer(p, &lattice->turns[axis], bins->turns[axis]);
}

void refer_z_source(struct planner *p, struct z_source *source, const struct bins *bins)
{
    source->lacks_z = bins->lacks_z;
    refer(p, &source->bins, bins->buffer);
    refer_on(p, (void *)&source->level, bins->level_to_apply, IF_SURVEYS_RIDE);
}

void refer_as_in(struct planner *p, void *to, const struct node *node, const void *member, size_t bytes)
{
    const size_t start = (const char *)member - (const char *)node->sweep.args;

    memcpy(to, member, bytes);
    for (const struct binding *binding = node->bindings; binding; binding = binding->next) {
        if (binding->field - start >= bytes)
            continue;

        void *field = (char *)to + (binding->field - start);

        if (binding->access == ACCESS_LATTICE)
            refer_lattice(p, field, &notes_on(p, binding->input)->bins);
        else if (binding->access == ACCESS_REPORT)
            refer(p, field, p->report);
        else if (binding->access == ACCESS_COUNTS_PATCHES)
            *(bool *)field = takes_patch_count(p);
        else
            refer(p, field, notes_on(p, binding->output ? binding->output : binding->input)->buffer);
    }
}

void add_copy(struct planner *p, struct buffer *to, struct buffer *from, size_t bytes)
{
    struct copy_args *copy =
        add_action(p, (struct action){ .kind = ACTION_COPY, .args = &(struct copy_args){ .bytes = bytes } },
                   sizeof *copy);

    refer(p, &copy->to, to);
    refer(p, &copy->from, from);
}

void add_fft(struct planner *p, enum action_kind kind, const struct transform *transform,
             struct buffer *volume, struct buffer *bins)
{
    struct fft_args *fft =
        add_action(p, (struct action){ .kind = kind, .transform = transform }, sizeof *fft);

    volume->is_for_library = true;
    refer(p, &fft->volume, volume);
    refer(p, &fft->bins, bins);
    refer(p, &fft->work, new_buffer(p, transform->work_bytes));
}
