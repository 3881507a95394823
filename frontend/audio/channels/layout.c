#include "frontend/audio/channels/layout.h"

/* The loudspeakers of a mask's bits, from the lowest. The higher ones are all surrounds. */
static const char MASK_ORDER[] = "FFCLSSFF";

static ChannelRole role_of(char letter)
{
    return letter == 'F'   ? ROLE_FRONT
           : letter == 'C' ? ROLE_CENTRE
           : letter == 'L' ? ROLE_LFE
                           : ROLE_SURROUND;
}

ChannelLayout layout_of_mask(uint32_t mask, int channels)
{
    ChannelLayout layout = {0};
    int count = 0;
    for (size_t bit = 0; bit < 32 && count < channels; bit++) {
        if (mask >> bit & 1)
            layout.roles[count++] =
                bit < sizeof MASK_ORDER - 1 ? role_of(MASK_ORDER[bit]) : ROLE_SURROUND;
    }
    return count == channels ? layout : (ChannelLayout){0};
}

static ChannelLayout layout_of_order(const char *const orders[static 6], int channels)
{
    ChannelLayout layout = {0};
    if (channels < 3 || channels > 8) return layout;
    for (int c = 0; c < channels; c++) layout.roles[c] = role_of(orders[channels - 3][c]);
    return layout;
}

ChannelLayout layout_of_flac(int channels)
{
    static const char *const orders[] = {"FFC", "FFSS", "FFCSS", "FFCLSS", "FFCLSSS", "FFCLSSSS"};
    return layout_of_order(orders, channels);
}

ChannelLayout layout_of_vorbis(int channels)
{
    static const char *const orders[] = {"FCF", "FFSS", "FCFSS", "FCFSSL", "FCFSSSL", "FCFSSSSL"};
    return layout_of_order(orders, channels);
}
