/* Parameter tables parse what users type, and refuse the rest by name. */
#include <stdint.h>

#include "common/param.h"
#include "common/size.h"
#include "tests/unit/check.h"

struct values {
    double width;
    int64_t count, room;
    int colour;
    bool loud;
    const char *label;
};

#define FIELD(field, kind) .name = #field, .type = (kind), .offset = offsetof(struct values, field)

static const char *const colours[] = { "red", "green", nullptr };
static const struct param table[] = {
    { FIELD(width, PARAM_REAL), .min = -1, .max = 10 },
    { FIELD(count, PARAM_INTEGER), .min = 2, .max = 12, .preset = "4" },
    { FIELD(room, PARAM_BYTES), .min = 0, .max = 1e18 },
    { FIELD(colour, PARAM_CHOICE), .choices = colours, .preset = "green" },
    { FIELD(loud, PARAM_FLAG) },
    { FIELD(label, PARAM_TEXT) },
    { 0 },
};

static struct values values;
static struct error err;

static bool parses(const char *name, const char *text)
{
    return param_parse(params_find(table, name), text, &values, &err);
}

static void presets_fill_every_field_and_only_those_are_reported()
{
    json_t *object = json_object();

    params_preset(table, &values);
    CHECK(isnan(values.width) && values.room == PARAM_UNSET && !values.loud && !values.label);
    CHECK(values.count == 4 && values.colour == 1);
    params_to_json(table, &values, object);
    CHECK(json_integer_value(json_object_get(object, "count")) == 4);
    CHECK_TEXT(json_string_value(json_object_get(object, "colour")), "green");
    CHECK(!json_object_get(object, "width") && !json_object_get(object, "room"));
    json_decref(object);
}

static void good_values_are_stored()
{
    CHECK(parses("width", "-1") && values.width == -1);
    CHECK(parses("width", "2.5e-1") && values.width == 0.25);
    CHECK(parses("count", "12") && values.count == 12);
    CHECK(parses("count", "010") && values.count == 10);
    CHECK(parses("room", "1000") && values.room == 1000);
    CHECK(parses("room", "3G") && values.room == (int64_t)3 << 30);
    CHECK(parses("colour", "red") && values.colour == 0);
    CHECK(parses("loud", "true") && values.loud);
    CHECK(parses("label", "a b") && strcmp(values.label, "a b") == 0);
}

static void bad_values_are_refused_by_name()
{
    static const char *const bad[][2] = {
        { "width", "" },    { "width", "10.01" }, { "width", "nan" },  { "width", "inf" },
        { "width", "1,5" }, { "width", "2mm" },   { "count", "1" },    { "count", "13" },
        { "count", "2.5" }, { "room", "-1" },     { "room", "1X" },    { "room", "16777216T" },
        { "room", "G" },    { "colour", "blue" }, { "loud", "maybe" }, { "count", "18446744073709551620" },
    };

    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        CHECK(!parses(bad[i][0], bad[i][1]));
        CHECK(err.code == ERR_BAD_PARAMETER && strstr(err.detail, bad[i][0]));
    }
    CHECK(!parses("colour", "") && strstr(err.detail, "red, green"));
    CHECK(!params_find(table, "widt"));
}

static void a_list_stays_within_its_buffer()
{
    char list[8] = "";

    list_append(list, sizeof list, "ab");
    list_append(list, sizeof list, "c");
    CHECK_TEXT(list, "ab, c");
    list_append(list, sizeof list, "defgh");
    CHECK(strlen(list) < sizeof list);
}

int main()
{
    presets_fill_every_field_and_only_those_are_reported();
    good_values_are_stored();
    bad_values_are_refused_by_name();
    a_list_stays_within_its_buffer();
    return check_status();
}
