/* The bearer token, and the Host and Origin checks that stand in for it. */
#include "http/access.h"

#include <arpa/inet.h>
#include <gnutls/crypto.h>
#include <gnutls/gnutls.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "text.h"

constexpr int DIGEST_BYTES = 32;
constexpr int MAX_HOST = 256;
static const char blanks[] = " \t\r\n";

static bool needs_token, checks_host;
/* Digests have one length, so comparing them tells nothing of the token's. */
static unsigned char token_digest[DIGEST_BYTES];
static const char *allowed_hosts;
static char own_name[HOST_NAME_MAX + 1];

static bool digest(const char *text, size_t length, unsigned char result[DIGEST_BYTES])
{
    return gnutls_hash_fast(GNUTLS_DIG_SHA256, text, length, result) == 0;
}

[[nodiscard]] static bool load_token(const char *path, struct error *err)
{
    char *text = text_file_read("token_file", path, err);
    size_t length = 0;

    if (!text)
        return false;
    const char *token = text + strspn(text, blanks);
    while (token[length] > ' ' && token[length] <= '~')
        length++;
    bool ok =
        length > 0 && !token[length + strspn(token + length, blanks)] && digest(token, length, token_digest);
    explicit_bzero(text, strlen(text));
    free(text);
    return ok ||
           fail(err, ERR_BAD_PARAMETER,
                "token_file: %s must hold one word of ASCII, such as `openssl rand -hex 32` prints", path);
}

bool access_configure(const struct settings *settings, const struct listener *listener, struct error *err)
{
    char address[ADDRESS_TEXT_BYTES];

    needs_token = settings->token_file;
    checks_host = listener->address.ss_family != AF_UNIX;
    allowed_hosts = settings->allowed_hosts ? settings->allowed_hosts : "";
    gethostname(own_name, sizeof own_name - 1);
    if (needs_token)
        return load_token(settings->token_file, err);
    listener_describe(listener, address);
    return address_is_local((const struct sockaddr *)&listener->address) || settings->allow_anonymous ||
           fail(err, ERR_BAD_PARAMETER,
                "listen: other machines can reach %s, so set token_file; or set allow_anonymous to let "
                "anyone in",
                address);
}

[[nodiscard]] static bool check_token(const char *authorization, struct error *err)
{
    static const char scheme[] = "Bearer ";
    unsigned char offered[DIGEST_BYTES];

    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return fail(err, ERR_UNAUTHORIZED, "this server needs a token: send 'Authorization: Bearer TOKEN'");
    const char *token = authorization + strlen(scheme);
    token += strspn(token, blanks);
    size_t length = strlen(token);
    while (length > 0 && strchr(blanks, token[length - 1]))
        length--;
    return (digest(token, length, offered) && gnutls_memcmp(offered, token_digest, DIGEST_BYTES) == 0) ||
           fail(err, ERR_UNAUTHORIZED,
                "the token is wrong; ask the server's administrator for the right one");
}

/* "[::1]:80" gives "::1", and "name:80" gives "name". */
static void host_of(const char *authority, char host[MAX_HOST])
{
    bool bracketed = *authority == '[';

    authority += bracketed;
    snprintf(host, MAX_HOST, "%.*s", (int)strcspn(authority, bracketed ? "]" : ":"), authority);
}

static bool is_listed(const char *host)
{
    for (const char *item = allowed_hosts; *(item += strspn(item, ", ")); item += strcspn(item, ", "))
        if (strcspn(item, ", ") == strlen(host) && !strncasecmp(item, host, strlen(host)))
            return true;
    return false;
}

/* Another site can point its own name at this machine, but none of these. */
static bool is_ours(const char *host)
{
    struct in6_addr address;

    return !strcasecmp(host, "localhost") || inet_pton(AF_INET, host, &address) == 1 ||
           inet_pton(AF_INET6, host, &address) == 1 || !strcasecmp(host, own_name) || is_listed(host);
}

static bool is_own_page(const char *origin, const char *authority)
{
    const char *separator = strstr(origin, "://");
    char host[MAX_HOST];

    if (!separator)
        return false;
    host_of(separator + strlen("://"), host);
    /* The list counts too, since a proxy in front may have rewritten Host. */
    return (authority && !strcasecmp(separator + strlen("://"), authority)) || is_listed(host);
}

[[nodiscard]] static bool check_site(const struct connection *connection, struct error *err)
{
    const char *authority = connection_header(connection, "Host");
    const char *origin = connection_header(connection, "Origin");
    /* Browsers send no Origin with a plain GET, as for an image, but they do send this. */
    const char *site = connection_header(connection, "Sec-Fetch-Site");
    char host[MAX_HOST];

    if (authority && checks_host) {
        host_of(authority, host);
        if (!is_ours(host))
            return fail(err, ERR_FORBIDDEN,
                        "this server has no token, so it does not answer to the Host '%.80s'; call it by its "
                        "IP address, or add the name to its allowed_hosts",
                        host);
    }
    if ((origin && !is_own_page(origin, authority)) ||
        (site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0))
        return fail(err, ERR_FORBIDDEN,
                    "this server has no token, so it refuses requests whose Origin is another site's page");
    return true;
}

bool access_check(const struct connection *connection, struct error *err)
{
    return needs_token ? check_token(connection_header(connection, "Authorization"), err)
                       : check_site(connection, err);
}
