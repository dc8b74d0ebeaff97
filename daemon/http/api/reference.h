/* The reference page of the manual, made from the table of operations. */
#pragma once

#include <stdio.h>

/* Writes Markdown. */
void reference_write(FILE *out);
