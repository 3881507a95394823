/* The weights in an ONNX model. Its graph is not read. */
#ifndef ASR_STORE_ONNX_FILE_H
#define ASR_STORE_ONNX_FILE_H

#include "store/safetensors.h"

enum { ONNX_MAX_TENSORS = 1 << 16, ONNX_MAX_NAME = 512 };

/* The `parse` of safetensors_open_as. It presents the initialisers that are raw 32-bit floats, and
 * their data stays in place. */
bool onnx_file_parse(SafetensorsFile *file, Error *error);

#endif
