/* The number types that a file may store its voxels in. */
#pragma once

/* X(context, NAME, NumPy's name, bytes) */
#define SAMPLE_TYPES(X, context)  \
    X(context, U8, "uint8", 1)    \
    X(context, I8, "int8", 1)     \
    X(context, U16, "uint16", 2)  \
    X(context, I16, "int16", 2)   \
    X(context, U32, "uint32", 4)  \
    X(context, I32, "int32", 4)   \
    X(context, U64, "uint64", 8)  \
    X(context, I64, "int64", 8)   \
    X(context, F16, "float16", 2) \
    X(context, F32, "float32", 4) \
    X(context, F64, "float64", 8)

#define SAMPLE_ENUMERATOR(context, name, text, bytes) SAMPLE_##name,
enum sample_type : int { SAMPLE_TYPES(SAMPLE_ENUMERATOR, ) SAMPLE_TYPE_COUNT };
