/* The daemon's settings, declared in one table. */
#pragma once

#include "admission/admission.h"
#include "common/param.h"
#include "log.h"

struct settings {
    const char *listen;
    const char *token_file, *tls_cert_file, *tls_key_file;
    bool allow_anonymous, require_socket_unit;
    const char *allowed_hosts, *roots;
    struct freqnorm_settings engine;
    struct admission_limits admission;
    int64_t max_body_bytes;
    int64_t min_bytes_per_second, stall_seconds;
    double idle_seconds, stop_seconds;
    enum log_format log_format;

    json_t *given; /* [text, place] by name, for each that was given; owns the strings above */
};

extern const struct param settings_table[];

/* Fails with the nearest setting's name if that is all but the same, and else with all their names. */
[[nodiscard]] const struct param *settings_find(const char *name, struct error *err);

/* The setting of that name, give or take a slip of two letters; or nullptr. */
const struct param *settings_nearest(const char *name);

/* Each further GPU and stream only slows the start of a process that does one job. */
struct freqnorm_settings settings_for_one_job(const struct settings *settings);

/* Gives the settings whose value 0 means "as the machine allows" that value. */
void settings_resolve(struct settings *settings);
