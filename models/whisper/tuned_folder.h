/* The files beside the weights that make a Hugging Face folder of a fine-tuned Whisper. */
#ifndef ASR_MODELS_WHISPER_TUNED_FOLDER_H
#define ASR_MODELS_WHISPER_TUNED_FOLDER_H

#include "decode/finetuning.h"

bool whisper_write_folder(const TunedModel *tuned, const char *folder, const char *adapter_folder,
                          Error *error);

#endif
