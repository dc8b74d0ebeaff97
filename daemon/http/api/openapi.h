/* The API's description, made from the table of operations. */
#pragma once

#include <jansson.h>

/* A new OpenAPI 3.1 document, or nullptr if memory is short. */
json_t *openapi_document();
