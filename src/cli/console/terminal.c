#include "cli/console/terminal.h"

#include <string.h>

#include "base/text/utf8.h"

void terminal_put(const char *text, FILE *stream)
{
    for (const char *end = strchr(text, '\0'); text < end;) {
        int32_t code = 0;
        size_t size = utf8_next(text, (size_t)(end - text), &code);
        bool safe = code == '\t' || code == '\n' || (code >= 0 && !utf8_is_control(code));
        fwrite(safe ? text : "?", 1, safe ? size : 1, stream);
        text += size;
    }
}
