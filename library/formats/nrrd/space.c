/* Which axes of a NRRD file lie in space, and where. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "formats/nrrd/nrrd.h"
#include "formats/spelling.h"

const char *const nrrd_space_names[WORLD_UNNAMED + 1] = {
    [WORLD_RAS] = "right-anterior-superior",
    [WORLD_LAS] = "left-anterior-superior",
    [WORLD_LPS] = "left-posterior-superior",
};

/* What the header says of one axis. */
struct axis_facts {
    double direction[3], spacing; /* 0 where not given */
    double first;                 /* the place of the first sample by `axis mins`, or 0 */
    enum length_unit unit;
    bool kind_counts_frames;
};

static enum world parse_world(const struct nrrd_header *header)
{
    static const char *const initials[] = { [WORLD_RAS] = "RAS", [WORLD_LAS] = "LAS", [WORLD_LPS] = "LPS" };
    const char *space = header->values[NRRD_SPACE];

    for (enum world world = WORLD_RAS; world <= WORLD_LPS; world++)
        if (strncasecmp(space, initials[world], 3) == 0 ||
            strncasecmp(space, nrrd_space_names[world], strlen(nrrd_space_names[world])) == 0)
            return world; /* with or without "-time" */
    return header->values[NRRD_SPACE_DIRECTIONS][0] ? WORLD_UNNAMED : WORLD_PLAIN;
}

/* Keeps the first three of up to `max_count` components: a fourth is time. "none" and "" are 0. */
static bool parse_vector(const char *text, size_t max_count, double *vector)
{
    if (*text == '\0' || strcasecmp(text, "none") == 0)
        return true;
    for (size_t i = 0; i < max_count; i++) {
        char *end;
        double value = strtod(text, &end);

        if (end == text)
            return false;
        if (i < 3)
            vector[i] = isfinite(value) ? value : 0;
        text = end + strspn(end, " \t");
        if (*text != ',')
            return *text == '\0';
        text++;
    }
    return false;
}

[[nodiscard]] static bool gather_facts(const struct nrrd_header *header, struct axis_facts *facts,
                                       struct error *err)
{
    static const char *const spatial_kinds = "domain,space,none,???,,";
    struct nrrd_items directions, spacings, kinds, units;

    if (!nrrd_split(header, NRRD_SPACE_DIRECTIONS, header->dimension, &directions, err) ||
        !nrrd_split(header, NRRD_SPACINGS, header->dimension, &spacings, err) ||
        !nrrd_split(header, NRRD_KINDS, header->dimension, &kinds, err) ||
        !nrrd_split(header, NRRD_UNITS, 0, &units, err))
        return false;
    for (size_t i = 0; i < header->dimension; i++) {
        if (!parse_vector(directions.text[i], 4, facts[i].direction))
            return nrrd_refuse(header, NRRD_SPACE_DIRECTIONS, "a vector such as (0.5,0,0), or none, per axis",
                               err);
        if (!parse_vector(spacings.text[i], 1, &facts[i].spacing))
            return nrrd_refuse(header, NRRD_SPACINGS, "a number such as 0.5, or nan, per axis", err);
        facts[i].kind_counts_frames = spelling_find(kinds.text[i], &spatial_kinds, 1) < 0;
        facts[i].unit = unit_of_text(units.text[i]);
    }
    return true;
}

/* NAN where the header gives none. */
static double number_of(const char *text)
{
    char *end;
    double value = strtod(text, &end);

    return end != text && isfinite(value) ? value : NAN;
}

/* An axis reaches from its min to its max. Those are its outer samples if it is centred on nodes, and
 * otherwise lie half a step beyond them, as in Teem and ITK. */
[[nodiscard]] static bool gather_ranges(const struct nrrd_header *header, const struct file_axis *axes,
                                        struct axis_facts *facts, struct error *err)
{
    enum nrrd_field centers_field = header->values[NRRD_CENTERS][0] ? NRRD_CENTERS : NRRD_CENTERINGS;
    struct nrrd_items mins, maxs, centers;

    if (!nrrd_split(header, NRRD_AXIS_MINS, header->dimension, &mins, err) ||
        !nrrd_split(header, NRRD_AXIS_MAXS, header->dimension, &maxs, err) ||
        !nrrd_split(header, centers_field, 0, &centers, err))
        return false;
    for (size_t i = 0; i < header->dimension; i++) {
        bool on_nodes = strcasecmp(centers.text[i], "node") == 0;
        double min = number_of(mins.text[i]);
        double spacing = (number_of(maxs.text[i]) - min) / ((double)axes[i].length - on_nodes);

        if (facts[i].spacing == 0 && isfinite(spacing))
            facts[i].spacing = spacing;
        double first = min + (on_nodes ? 0 : facts[i].spacing / 2);

        facts[i].first = isfinite(first) ? first : 0;
    }
    return true;
}

static bool has_direction(const struct axis_facts *facts)
{
    return facts->direction[0] != 0 || facts->direction[1] != 0 || facts->direction[2] != 0;
}

/* An axis counts frames if it lacks a direction or, where all do, if its kind says so. Of more than three
 * that are left, those go first that have length 1, then those with no spacing, then the last ones. */
static void assign_roles(const struct axis_facts *facts, size_t count, enum frame_axis frame_axis,
                         struct file_axis *axes)
{
    bool any_direction = false;
    size_t spatial = 0;

    for (size_t i = 0; i < count; i++)
        any_direction |= has_direction(&facts[i]);
    for (size_t i = 0; i < count; i++) {
        bool counts_frames = any_direction ? !has_direction(&facts[i]) : facts[i].kind_counts_frames;

        axes[i].role = counts_frames ? AXIS_FRAME : AXIS_X;
        spatial += !counts_frames;
    }
    for (int round = 0; round < 3; round++)
        for (size_t j = 0; j < count && spatial > 3; j++) {
            size_t i = frame_axis == FRAMES_FIRST ? j : count - 1 - j;
            bool goes[] = { axes[i].length == 1, facts[i].spacing == 0, true };

            if (axes[i].role != AXIS_FRAME && goes[round]) {
                axes[i].role = AXIS_FRAME;
                spatial--;
            }
        }
    enum axis_role role = AXIS_X;
    for (size_t i = 0; i < count; i++)
        if (axes[i].role != AXIS_FRAME)
            axes[i].role = role++;
}

[[nodiscard]] static bool parse_origin(const struct nrrd_header *header, struct geometry *geometry,
                                       struct error *err)
{
    struct nrrd_items origin;

    if (!nrrd_split(header, NRRD_SPACE_ORIGIN, 1, &origin, err))
        return false;
    return parse_vector(origin.text[0], 4, geometry->origin) ||
           nrrd_refuse(header, NRRD_SPACE_ORIGIN, "a vector such as (0,0,0)", err);
}

bool nrrd_parse_space(const struct nrrd_header *header, enum frame_axis frame_axis, struct file_axis *axes,
                      struct geometry *geometry, struct error *err)
{
    struct axis_facts facts[MAX_FILE_AXES] = {};
    struct nrrd_items space_units;
    double step[3][3] = {};
    enum length_unit units[3] = { UNIT_UNKNOWN };

    if (!gather_facts(header, facts, err) || !gather_ranges(header, axes, facts, err) ||
        !nrrd_split(header, NRRD_SPACE_UNITS, 0, &space_units, err) || !parse_origin(header, geometry, err))
        return false;
    assign_roles(facts, header->dimension, frame_axis, axes);
    for (size_t i = 0; i < header->dimension; i++) {
        enum axis_role axis = axes[i].role;

        if (axis == AXIS_FRAME)
            continue;
        if (has_direction(&facts[i]))
            memcpy(step[axis], facts[i].direction, sizeof step[axis]);
        else
            step[axis][axis] = facts[i].spacing;
        if (!header->values[NRRD_SPACE_ORIGIN][0] && !has_direction(&facts[i]))
            geometry->origin[axis] = facts[i].first;
        units[axis] = space_units.count ? unit_of_text(space_units.text[axis]) : facts[i].unit;
    }
    if (!geometry_set_steps(geometry, step))
        return nrrd_refuse(header, NRRD_SPACE_DIRECTIONS, "vectors that do not lie in one plane", err);
    units_unify(geometry, units);
    geometry->world = parse_world(header);
    geometry->lacks_origin = !header->values[NRRD_SPACE_ORIGIN][0];
    return true;
}
