/* GET / and the files that it uses */
#include <string.h>

#include "base/embed.h"
#include "base/path.h"
#include "server/reply.h"

/* clang-format off */
#define EACH_ASSET(X)                                                                              \
    X(api_js, "api.js")                                                                            \
    X(dom_js, "dom.js")                                                                            \
    X(icon_svg, "icon.svg")                                                                        \
    X(main_js, "main.js")                                                                          \
    X(recorder_js, "recorder.js")                                                                  \
    X(shelf_js, "shelf.js")                                                                        \
    X(style_css, "style.css")                                                                      \
    X(upload_js, "upload.js")                                                                      \
    X(commands_js, "editor/commands.js")                                                           \
    X(editor_css, "editor/editor.css")                                                             \
    X(editor_js, "editor/editor.js")                                                               \
    X(export_js, "editor/export.js")                                                               \
    X(player_js, "editor/player.js")                                                               \
    X(rows_js, "editor/rows.js")                                                                   \
    X(search_js, "editor/search.js")                                                               \
    X(speakers_js, "editor/speakers.js")                                                           \
    X(waveform_js, "editor/waveform.js")                                                           \
    X(aligner_js, "model/aligner.js")                                                              \
    X(draft_js, "model/draft.js")                                                                  \
    X(saver_js, "model/saver.js")                                                                  \
    X(segment_js, "model/segment.js")                                                              \
    X(sound_js, "model/sound.js")                                                                  \
    X(timing_js, "model/timing.js")
/* clang-format on */

#define EMBED_ASSET(symbol, name) EMBED(page_##symbol, "src/server/page/" name);
EACH_ASSET(EMBED_ASSET)
EMBED_ASSET(index, "index.html")

typedef struct {
    const char *path, *begin, *end;
} Asset;

#define LIST_ASSET(symbol, name) {"/page/" name, page_##symbol, page_##symbol##_end},
static const Asset assets[] = {{"/", page_index, page_index_end}, EACH_ASSET(LIST_ASSET)};

static const char *type_of(const Asset *asset)
{
    const char *extension = path_extension(asset->path);
    if (strcmp(extension, "js") == 0) return "text/javascript; charset=utf-8";
    if (strcmp(extension, "css") == 0) return "text/css; charset=utf-8";
    return strcmp(extension, "svg") == 0 ? "image/svg+xml" : "text/html; charset=utf-8";
}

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
    return reply_bytes(exchange, type_of(asset), asset->begin, (size_t)(asset->end - asset->begin));
}

const Route page_route = {"GET", "page", .is_public = true, .matches = matches, .answer = answer};
