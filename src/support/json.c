#include "support/json.h"

#include <string.h>

/* Of the well-formed UTF-8 sequence beyond ASCII that starts here, or 0. */
static int sequence_length(const unsigned char *text)
{
    int length = *text < 0xC2 || *text > 0xF4 ? 0 : *text < 0xE0 ? 2 : *text < 0xF0 ? 3 : 4;
    long code = *text & 0x7F >> length;
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3F);
    }
    static const long least[] = {0, 0, 0x80, 0x800, 0x10000};
    return code < least[length] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF) ? 0 : length;
}

void json_write_string(FILE *file, const char *text)
{
    fputc('"', file);
    while (*text) {
        int length = sequence_length((const unsigned char *)text);
        if (length)
            fprintf(file, "%.*s", length, text);
        else
            fprintf(file, *text >= ' ' && *text <= '~' && !strchr("\"\\", *text) ? "%c" : "\\u%04x",
                    (unsigned char)*text);
        text += length ? length : 1;
    }
    fputc('"', file);
}
