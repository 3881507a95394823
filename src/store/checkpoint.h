/* The weights in a model folder: model.safetensors or pytorch_model.bin, or the shards that the
 * index of either names. Read-only once open, so threads may share it. */
#ifndef ASR_STORE_CHECKPOINT_H
#define ASR_STORE_CHECKPOINT_H

#include "store/safetensors.h"

typedef struct Checkpoint Checkpoint;

/* Whether the folder has any of those files. */
bool checkpoint_is_in(const char *folder);

/* Opens one file of tensors: from torch.save if its name ends in .bin, and else safetensors. */
bool checkpoint_open_file(SafetensorsFile *file, const char *path, Error *error);

/* If the folder holds weights in another format, the error says what is needed instead. */
Checkpoint *checkpoint_open(const char *folder, Error *error);

/* Accepts NULL. */
void checkpoint_close(Checkpoint *checkpoint);

bool checkpoint_has(const Checkpoint *checkpoint, const char *name);

/* Fails unless the tensor is present, is F32, F16 or BF16, and has that shape. */
const StoredTensor *checkpoint_require(const Checkpoint *checkpoint, const char *name, int rank,
                                       const int64_t *shape, Error *error);

/* Reads the files that carry a hash, as our own do, and fails if one is damaged. */
bool checkpoint_verify(const Checkpoint *checkpoint, Error *error);

/* Changes when any of its files of weights is rewritten or replaced. */
uint64_t checkpoint_identity(const Checkpoint *checkpoint);

/* Lets the weights that have been read leave this process's memory. Tensors stay valid. */
void checkpoint_release_pages(const Checkpoint *checkpoint);

#endif
