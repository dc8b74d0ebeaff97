/* The grid's magnitude and its three ratios are one sweep, if all four are needed. */
#include "graph/planning.h"

bool fuses_grid(struct planner *p, const struct node *node)
{
    const struct grid_channel_args *args = node->sweep.args;

    if (node->sweep.pass != PASS_grid_channel || p->schedule->is_lean || args->channel >= GRID_K_X)
        return false;

    const struct value *vector = INPUT(node, args->grid.vectors[0]);
    const struct node *channels[GRID_K_X];
    int found = 0;

    for (const struct reader *reader = notes_on(p, vector)->readers; reader; reader = reader->next) {
        const struct grid_channel_args *other = reader->node->sweep.args;

        if (reader->node->sweep.pass == PASS_grid_channel && other->channel < GRID_K_X) {
            channels[other->channel] = reader->node;
            found++;
        }
    }
    if (found < GRID_K_X)
        return false;

    struct grid_args *all = add_pass(p, grid, 0, node->sweep.extent);

    refer_as_in(p, &all->grid, node, &args->grid, sizeof all->grid);
    refer(p, &all->magnitude, produce(p, node_output(channels[GRID_MAGNITUDE])));
    for (int axis = 0; axis < 3; axis++)
        refer(p, &all->ratio[axis], produce(p, node_output(channels[GRID_RATIO_X + axis])));
    return true;
}
