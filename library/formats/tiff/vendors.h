/* The binary headers of microscopes' programs. */
#pragma once

#include "formats/tiff/description.h"
#include "formats/tiff/file.h"

/* Reads a header of Zeiss, FluoView or MetaMorph, and returns whether the first directory has one. */
bool description_of_vendor(struct tiff_description *description, struct tiff_file file,
                           const struct tiff_stack *stack);

/* Whether Micro-Manager wrote the file. */
bool micromanager_recognise(struct tiff_file file, const struct tiff_stack *stack);

/* Where the JSON text of its settings lies, as far as it is read. */
struct tag micromanager_summary(struct tiff_file file);

/* Reads the index of its pages, and sorts them. Without a whole index the description gets a doubt. */
[[nodiscard]] bool description_of_micromanager(struct tiff_description *description, struct tiff_file file,
                                               struct tiff_stack *stack, struct error *err);
