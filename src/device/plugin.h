/* What a device that is built apart from the program exports. It calls nothing in the program. */
#ifndef ASR_DEVICE_PLUGIN_H
#define ASR_DEVICE_PLUGIN_H

#include "device/device.h"

/* Changes with nearly any change to what the two sides share. */
#define PLUGIN_LAYOUT                                                                              \
    (sizeof(DeviceTable) + sizeof(OwnMemory) + sizeof(Device) + sizeof(LinearCall) +               \
     sizeof(PointwiseCall) + sizeof(RotateCall) + sizeof(DepthwiseCall) + sizeof(NormCall) +       \
     sizeof(EmbedCall) + sizeof(UnfoldCall) + sizeof(AttentionCall) +                              \
     sizeof(CrossKvAttentionCall) + sizeof(CacheAttentionCall) + sizeof(CrossEntropyCall) +        \
     sizeof(CtcCall) + sizeof(AdamCall) + sizeof(ScoreCall) + sizeof(MixCall) +                    \
     sizeof(LocateCall) + sizeof(StopCall) + sizeof(ChunkCall) + sizeof(MapGuideCall) +            \
     sizeof(TrackCall) + sizeof(Depthwise2dCall) + sizeof(CrossKv) + sizeof(KvCache) +             \
     sizeof(CacheView) + sizeof(Query) + sizeof(TdtCall))

typedef struct {
    size_t layout;
    const char *version;
    /* `rank` is this process's place among a job's ranks on this machine. */
    Device *(*open)(int rank, Error *error);
} Plugin;

ASR_API extern const Plugin asr_device_plugin;

#endif
