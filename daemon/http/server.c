/* Sets libmicrohttpd up with a thread for each connection: jobs block, and health checks must not. */
#include "http/server.h"

#include <gnutls/gnutls.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "http/access.h"
#include "http/job_paths.h"
#include "http/reply.h"
#include "http/request.h"
#include "http/status.h"
#include "storage/roots.h"
#include "text.h"

constexpr int CONNECTION_MEMORY_BYTES = 1
                                        << 19; /* half of it is the most that one read of the socket takes */
constexpr int OTHER_DESCRIPTORS = 256;

static struct listener listener = { .fd = -1 };
static struct MHD_Daemon *daemon_handle;
static char *certificate, *private_key;
static unsigned max_connections;

[[nodiscard]] static bool load_tls(const struct settings *settings, struct error *err)
{
    gnutls_certificate_credentials_t trial;

    if (!settings->tls_cert_file && !settings->tls_key_file)
        return true;
    if (!settings->tls_cert_file || !settings->tls_key_file)
        return fail(err, ERR_BAD_PARAMETER, "tls_cert_file and tls_key_file must be set together");
    certificate = text_file_read("tls_cert_file", settings->tls_cert_file, err);
    private_key = certificate ? text_file_read("tls_key_file", settings->tls_key_file, err) : nullptr;
    if (!private_key)
        return false;

    /* libmicrohttpd would only fail to start; this tells why. */
    int status = gnutls_certificate_allocate_credentials(&trial);
    if (status >= 0) {
        gnutls_datum_t chain = { (unsigned char *)certificate, (unsigned)strlen(certificate) };
        gnutls_datum_t key = { (unsigned char *)private_key, (unsigned)strlen(private_key) };

        status = gnutls_certificate_set_x509_key_mem(trial, &chain, &key, GNUTLS_X509_FMT_PEM);
        gnutls_certificate_free_credentials(trial);
    }
    return status >= 0 || fail(err, ERR_BAD_PARAMETER,
                               "tls_cert_file and tls_key_file must be a PEM certificate and its key: %s",
                               gnutls_strerror(status));
}

[[nodiscard]] static bool check_who_reaches_roots(const struct settings *settings, struct error *err)
{
    return !settings->roots || settings->token_file || listener_is_private(&listener) ||
           fail(err, ERR_BAD_PARAMETER,
                "roots: every user who can connect could read and write those files, so set token_file, or "
                "listen on a Unix socket that not everyone may use (SocketMode=0660)");
}

bool server_configure(const struct settings *settings, struct error *err)
{
    status_start(settings);
    max_connections = connections_configure(settings);
    if (!listener_resolve(&listener, settings->listen, err))
        return false;
    if (settings->require_socket_unit && !listener.inherited)
        return fail(err, ERR_BAD_PARAMETER,
                    "require_socket_unit is set, and systemd passed no socket; start freqnormd.socket first");
    if (listener.inherited && strcmp(settings->listen, params_find(settings_table, "listen")->preset) != 0)
        log_line(SEVERITY_WARNING, "listen is not used: the address is the ListenStream of freqnormd.socket");
    return access_configure(settings, &listener, err) && load_tls(settings, err) &&
           check_who_reaches_roots(settings, err) && roots_open(settings->roots, err);
}

bool server_listen(struct error *err)
{
    const struct settings *settings = status_settings();
    struct rlimit files;
    rlim_t needed = max_connections + OTHER_DESCRIPTORS +
                    (settings->roots ? JOB_PATHS_DESCRIPTORS * (rlim_t)settings->admission.max_jobs : 0);

    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < needed) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
        if (files.rlim_max < needed)
            log_line(SEVERITY_WARNING, "max_jobs needs %lu file descriptors, and the limit is %lu", needed,
                     files.rlim_max);
    }
    return listener_open(&listener, err) && check_who_reaches_roots(settings, err);
}

const char *server_address()
{
    static char text[ADDRESS_TEXT_BYTES + sizeof "https://"];
    char address[ADDRESS_TEXT_BYTES];
    const char *scheme = certificate ? "https://" : "http://";

    listener_describe(&listener, address);
    snprintf(text, sizeof text, "%s%s", listener.address.ss_family == AF_UNIX ? "" : scheme, address);
    return text;
}

bool server_start(struct error *err)
{
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    struct MHD_OptionItem tls[] = {
        { MHD_OPTION_HTTPS_MEM_CERT, 0, certificate },
        { MHD_OPTION_HTTPS_MEM_KEY, 0, private_key },
        { MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2" },
        { MHD_OPTION_END, 0, nullptr },
    };

    // clang-format off
    daemon_handle = MHD_start_daemon(flags | (certificate ? MHD_USE_TLS : 0), 0, nullptr, nullptr, request_step, nullptr,
        MHD_OPTION_LISTEN_SOCKET, listener.fd,
        MHD_OPTION_CONNECTION_LIMIT, max_connections,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY_BYTES,
        MHD_OPTION_NOTIFY_CONNECTION, connection_notify, nullptr,
        MHD_OPTION_NOTIFY_COMPLETED, request_ended, nullptr,
        MHD_OPTION_ARRAY, certificate ? tls : &tls[COUNT_OF(tls) - 1],
        MHD_OPTION_END);
    // clang-format on
    return daemon_handle || fail(err, ERR_INTERNAL, "libmicrohttpd did not start");
}

/* On systemd's socket, new clients wait in the kernel for the next process, and those that are in get their
 * answer here. On our own there is nobody to take over, so they are told to retry. */
void server_drain()
{
    replies_end_keep_alive();
    if (listener.inherited)
        MHD_quiesce_daemon(daemon_handle);
    else
        status_stop_taking_jobs();
}

bool server_is_quiet()
{
    return connections_idle_for(listener.inherited ? 1 : 0);
}

void server_stop()
{
    MHD_quiesce_daemon(daemon_handle); /* or stopping would close the socket, which is the listener's to do */
    MHD_stop_daemon(daemon_handle);
}

void server_abandon(const struct error *err)
{
    replies_fail_all(err);
    listener_unlink(&listener);
}

void server_free()
{
    listener_unlink(&listener);
    if (listener.fd >= 0)
        close(listener.fd);
    roots_close();
    free(certificate);
    free(private_key);
}
