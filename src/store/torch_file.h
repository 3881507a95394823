/* A state dict from torch.save, such as pytorch_model.bin: a zip archive, or the plain sequence of
 * pickles and storages of PyTorch before 1.6. */
#ifndef ASR_STORE_TORCH_FILE_H
#define ASR_STORE_TORCH_FILE_H

#include "store/safetensors.h"

enum { TORCH_MAX_NAME = 512 }; /* bytes, of a tensor's or a storage's */

/* The `parse` of safetensors_open_as, which presents the tensors as a safetensors file's. Their
 * data stays in place. */
bool torch_file_parse(SafetensorsFile *file, Error *error);

#endif
