/* Makes a file of the source tree a constant of the binary. The object must list it as a prerequisite. */
#pragma once

/* Declares `name` and `name`_end, its first byte and the one past its last. */
#define EMBED_FILE(name, path)                                                                    \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n" #name "_end: .popsection"); \
    extern const unsigned char name[] __attribute__((visibility("hidden")));                      \
    extern const unsigned char name##_end[] __attribute__((visibility("hidden")))
