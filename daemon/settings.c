/* The table of settings, and the defaults that come from the machine. */
#include "settings.h"

#include <string.h>

#include "common/machine.h"

constexpr size_t GIB = (size_t)1 << 30;
constexpr double MAX_BYTES = 0x1p50;
#define SETTING(key, kind, field) .name = (key), .type = (kind), .offset = offsetof(struct settings, field)

static const char *const engine_names[] = {
    [FREQNORM_ENGINE_AUTO] = "auto", [FREQNORM_ENGINE_CUDA] = "cuda", [FREQNORM_ENGINE_CPU] = "cpu", nullptr
};
static const char *const fft_names[] = { [FREQNORM_FFT_AUTO] = "auto",
                                         [FREQNORM_FFT_CUFFT] = "cufft",
                                         nullptr };
static const char *const log_format_names[] = { "text", "json", nullptr };

const struct param settings_table[] = {
    { SETTING("listen", PARAM_TEXT, listen), .preset = "127.0.0.1:8340",
      .help = "HOST:PORT, where port 0 picks a free one, or unix:PATH. A socket from systemd replaces it." },
    { SETTING("require_socket_unit", PARAM_FLAG, require_socket_unit), .preset = "false",
      .help = "Refuse to start without a socket from systemd. The service sets this." },
    { SETTING("token_file", PARAM_TEXT, token_file),
      .help = "File with the bearer token that clients must send." },
    { SETTING("tls_cert_file", PARAM_TEXT, tls_cert_file),
      .help = "PEM certificate chain. With tls_key_file, the server speaks HTTPS." },
    { SETTING("tls_key_file", PARAM_TEXT, tls_key_file), .help = "PEM private key of that certificate." },
    { SETTING("allow_anonymous", PARAM_FLAG, allow_anonymous), .preset = "false",
      .help = "Serve an address other than loopback with no token." },
    { SETTING("allowed_hosts", PARAM_TEXT, allowed_hosts),
      .help = "Without a token: the names, between commas, that clients may call the server by, beside "
              "localhost, its host name and IP addresses." },
    { SETTING("roots", PARAM_TEXT, roots), .help = "The folders, between commas, whose files a job may name "
                                                   "with in= and out=. It needs a token or a Unix socket." },

    { SETTING("engine", PARAM_CHOICE, engine.engine), .choices = engine_names, .preset = "auto",
      .help = "What computes. auto takes the CPU only where there is no NVIDIA device." },
    { SETTING("devices", PARAM_TEXT, engine.devices), .preset = "all",
      .help = "CUDA device numbers such as 0,1. Each job goes to the least loaded." },
    { SETTING("threads", PARAM_INTEGER, engine.threads), .max = 1024, .preset = "0",
      .preset_text = "one for each CPU that the process may use",
      .help = "Threads for the CPU engine and for packing, reading and writing files." },
    { SETTING("streams", PARAM_INTEGER, engine.streams), .min = 1, .max = 16, .preset = "4",
      .help = "Jobs on one GPU at a time, besides one small job." },
    { SETTING("device_memory_bytes", PARAM_BYTES, engine.device_memory_bytes), .max = MAX_BYTES,
      .preset = "0", .preset_text = "the whole card", .help = "The most that jobs hold on one GPU." },
    { SETTING("fft", PARAM_CHOICE, engine.fft), .choices = fft_names, .preset = "auto",
      .help = "cufft turns the fused transforms on the GPU off." },
    { SETTING("hang_seconds", PARAM_REAL, engine.hang_seconds), .min = 0.1, .max = 86400, .preset = "60",
      .help = "A GPU that answers nothing for this long has failed." },

    { SETTING("memory_bytes", PARAM_BYTES, admission.memory_bytes), .max = MAX_BYTES, .preset = "0",
      .preset_text = "three quarters of the machine's or the cgroup's memory",
      .help = "Host memory for all jobs and pooled buffers together." },
    { SETTING("max_body_bytes", PARAM_BYTES, max_body_bytes), .max = MAX_BYTES, .preset = "0",
      .preset_text = "half of memory_bytes", .help = "The largest upload." },
    { SETTING("max_jobs", PARAM_INTEGER, admission.max_jobs), .min = 1, .max = 4096, .preset = "512",
      .help = "Jobs at a time, the waiting ones included. One more gets a 503." },
    { SETTING("max_running", PARAM_INTEGER, admission.max_running), .min = 1, .max = 4096, .preset = "32",
      .help = "Jobs that decode, compute or encode at a time, besides one small job." },
    { SETTING("max_wait_seconds", PARAM_REAL, admission.max_wait_seconds), .max = 86400, .preset = "900",
      .help = "A job that has waited this long for its turn gets a 503." },
    { SETTING("min_bytes_per_second", PARAM_BYTES, min_bytes_per_second), .min = 1, .max = MAX_BYTES,
      .preset = "64K", .help = "The slowest upload or download that is served." },
    { SETTING("stall_seconds", PARAM_INTEGER, stall_seconds), .min = 1, .max = 86400, .preset = "20",
      .help = "How long a client may be silent, or how far it may fall behind that rate." },
    { SETTING("idle_seconds", PARAM_REAL, idle_seconds), .max = 1e9, .preset = "60",
      .help = "Pooled host and GPU memory is given back after this long without use." },
    { SETTING("stop_seconds", PARAM_REAL, stop_seconds), .max = 86400, .preset = "300",
      .help = "How long accepted jobs and their downloads may go on after SIGTERM." },
    { SETTING("log_format", PARAM_CHOICE, log_format), .choices = log_format_names, .preset = "text",
      .help = "The form of the log lines on standard error." },
    { 0 },
};

struct freqnorm_settings settings_for_one_job(const struct settings *settings)
{
    struct freqnorm_settings engine = settings->engine;

    engine.streams = 1;
    if (!strcmp(engine.devices, "all"))
        engine.devices = "0";
    return engine;
}

void settings_resolve(struct settings *settings)
{
    if (settings->engine.threads == 0)
        settings->engine.threads = machine_cpus();
    if (settings->admission.memory_bytes == 0) {
        /* The rest is for the program itself, which with the CUDA libraries can take most of 1 GiB. */
        size_t total = machine_memory_bytes(), rest = size_max(total / 4, size_min(GIB, total / 2));

        settings->admission.memory_bytes = (int64_t)(total - rest);
    }
    if (settings->max_body_bytes == 0)
        settings->max_body_bytes = settings->admission.memory_bytes / 2;
}

/* Whether at most `edits` insertions, deletions or changes of a letter turn one word into the other. */
static bool within_edits(const char *a, const char *b, int edits)
{
    while (*a && *a == *b)
        a++, b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)edits;
    return edits > 0 && (within_edits(a + 1, b, edits - 1) || within_edits(a, b + 1, edits - 1) ||
                         within_edits(a + 1, b + 1, edits - 1));
}

const struct param *settings_nearest(const char *name)
{
    for (int edits = 0; edits <= 2; edits++)
        for (const struct param *setting = settings_table; setting->name; setting++)
            if (3 * (size_t)edits <= strlen(setting->name) && within_edits(name, setting->name, edits))
                return setting;
    return nullptr;
}

const struct param *settings_find(const char *name, struct error *err)
{
    const struct param *nearest = settings_nearest(name);
    char names[512] = "";

    if (nearest && !strcmp(nearest->name, name))
        return nearest;
    for (const struct param *setting = settings_table; setting->name; setting++)
        list_append(names, sizeof names, setting->name);
    if (nearest)
        error_set(err, ERR_BAD_PARAMETER, "unknown setting '%.80s'; did you mean %s?", name, nearest->name);
    else
        error_set(err, ERR_BAD_PARAMETER, "unknown setting '%.80s'; the settings are %s", name, names);
    return nullptr;
}
