/* GET / and the files that it uses */
#include <string.h>

#include "base/embed.h"
#include "server/reply.h"

EMBED(page_index, "src/server/page/index.html");
EMBED(page_style, "src/server/page/style.css");
EMBED(page_icon, "src/server/page/icon.svg");
EMBED(page_main, "src/server/page/main.js");
EMBED(page_api, "src/server/page/api.js");
EMBED(page_recorder, "src/server/page/recorder.js");
EMBED(page_transcript, "src/server/page/transcript.js");

typedef struct {
    const char *path, *type, *begin, *end;
} Asset;

#define SCRIPT "text/javascript; charset=utf-8"

static const Asset assets[] = {
    {"/", "text/html; charset=utf-8", page_index, page_index_end},
    {"/page/style.css", "text/css; charset=utf-8", page_style, page_style_end},
    {"/page/icon.svg", "image/svg+xml", page_icon, page_icon_end},
    {"/page/main.js", SCRIPT, page_main, page_main_end},
    {"/page/api.js", SCRIPT, page_api, page_api_end},
    {"/page/recorder.js", SCRIPT, page_recorder, page_recorder_end},
    {"/page/transcript.js", SCRIPT, page_transcript, page_transcript_end},
};

static const Asset *find_asset(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(assets); i++) {
        if (strcmp(path, assets[i].path) == 0) return &assets[i];
    }
    return NULL;
}

static bool matches(const char *path)
{
    return find_asset(path);
}

static struct MHD_Response *answer(ServerExchange *exchange)
{
    const Asset *asset = find_asset(exchange->path);
    return reply_bytes(exchange, asset->type, asset->begin, (size_t)(asset->end - asset->begin));
}

const Route page_route = {"GET", .is_public = true, .matches = matches, .answer = answer};
