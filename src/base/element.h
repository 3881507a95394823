/* What a tensor is made of, in a file or in memory. */
#ifndef ASR_BASE_ELEMENT_H
#define ASR_BASE_ELEMENT_H

#define MAX_RANK 4

typedef enum {
    ELEMENT_F32,
    ELEMENT_F16,
    ELEMENT_BF16,
    ELEMENT_OTHER, /* legal in a file, but never computed with */
} ElementType;

#endif
