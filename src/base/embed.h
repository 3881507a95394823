/* Builds a file into the program. C11 has no #embed, so the assembler reads it, and the Makefile
 * must name it as a prerequisite. */
#ifndef ASR_BASE_EMBED_H
#define ASR_BASE_EMBED_H

/* Declares the arrays `symbol`, which is aligned, and `symbol_end`, at which there is a NUL. */
#define EMBED(symbol, path)                                                                        \
    __asm__(".pushsection .rodata\n.balign 64\n" #symbol ": .incbin \"" path "\"\n" #symbol        \
            "_end: .byte 0\n.popsection");                                                         \
    extern __attribute__((visibility("hidden"))) const char(symbol)[], symbol##_end[]

#endif
