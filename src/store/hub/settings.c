#include "store/hub/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"

enum { DEFAULT_TIMEOUT = 10, LONGEST_TIMEOUT = 600, LONGEST_TOKEN = 8192 };

/* An empty variable counts as unset. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *either_variable(const char *name, const char *other)
{
    return variable(name) ? variable(name) : variable(other);
}

static bool is_on(const char *name)
{
    static const char *const words[] = {"1", "on", "yes", "true"};
    const char *value = variable(name);
    for (size_t i = 0; value && i < COUNT_OF(words); i++) {
        if (strcasecmp(value, words[i]) == 0) return true;
    }
    return false;
}

/* Python expands a "~" that the shell has left, and both must find the same cache. */
static char *expand_path(const char *path, const char *suffix, Error *error)
{
    const char *home = variable("HOME");
    bool expand = home && path[0] == '~' && (path[1] == '/' || !path[1]);
    return text_format(error, "%s%s%s", expand ? home : "", path + expand, suffix);
}

/* `chosen` if it is set, else `suffix` under HF_HOME. */
static char *path_in_home(const char *chosen, const char *suffix, Error *error)
{
    if (chosen) return expand_path(chosen, "", error);
    const char *home = variable("HF_HOME");
    if (home) return expand_path(home, suffix, error);
    char *caches = folder_of_caches(error);
    char *path = caches ? text_format(error, "%s/huggingface%s", caches, suffix) : NULL;
    free(caches);
    return path;
}

char *hub_cache_folder(Error *error)
{
    return path_in_home(either_variable("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"), "/hub", error);
}

const char *hub_offline_variable(void)
{
    if (is_on("HF_HUB_OFFLINE")) return "HF_HUB_OFFLINE";
    return is_on("TRANSFORMERS_OFFLINE") ? "TRANSFORMERS_OFFLINE" : NULL;
}

static int read_timeout(const char *name)
{
    const char *text = variable(name);
    double seconds = text ? strtod(text, NULL) : 0;
    return seconds > 0 ? (int)ceil(fmin(seconds, LONGEST_TIMEOUT)) : DEFAULT_TIMEOUT;
}

/* The token goes into a header, so it must be one word. */
static char *trim_token(const char *text, const char *source, Error *error)
{
    static const char spaces[] = " \t\r\n";
    text += strspn(text, spaces);
    size_t length = strcspn(text, spaces);
    if (length <= LONGEST_TOKEN && !text[length + strspn(text + length, spaces)]) {
        return text_format(error, "%.*s", (int)length, text);
    }
    error_set(error, ASR_ERROR_FORMAT, "%s must hold one token and nothing else", source);
    return NULL;
}

static char *read_token(Error *error)
{
    if (is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return trim_token("", "", error);
    const char *name = variable("HF_TOKEN") ? "HF_TOKEN" : "HUGGING_FACE_HUB_TOKEN";
    const char *value = variable(name);
    if (value) return trim_token(value, name, error);
    /* Public models need no token, so a file that is absent or someone else's is no fault. */
    Error ignored;
    Buffer content = {0};
    char *path = path_in_home(variable("HF_TOKEN_PATH"), "/token", &ignored);
    bool found = path && file_read(path, LONGEST_TOKEN, &content, &ignored);
    char *token = trim_token(found ? buffer_text(&content) : "", found ? path : "", error);
    buffer_free(&content);
    free(path);
    return token;
}

bool hub_settings_read(HubSettings *settings, Error *error)
{
    const char *endpoint = variable("HF_ENDPOINT");
    if (!endpoint) endpoint = "https://huggingface.co";
    size_t length = strlen(endpoint);
    while (length && endpoint[length - 1] == '/') length--;
    *settings = (HubSettings){
        .endpoint = text_format(error, "%.*s", (int)length, endpoint),
        .token = read_token(error),
        .ca_file = either_variable("CURL_CA_BUNDLE", "SSL_CERT_FILE"),
        .ca_folder = variable("SSL_CERT_DIR"),
        .metadata_timeout = read_timeout("HF_HUB_ETAG_TIMEOUT"),
        .download_timeout = read_timeout("HF_HUB_DOWNLOAD_TIMEOUT"),
    };
    return settings->endpoint && settings->token;
}

void hub_settings_free(HubSettings *settings)
{
    free(settings->endpoint);
    free(settings->token);
    *settings = (HubSettings){0};
}
