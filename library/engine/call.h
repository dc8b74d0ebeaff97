/* What a public call sets up on the caller's thread, and puts back as it returns. */
#pragma once

#include "base/c_locale.h"
#include "engine/context.h"

struct call {
    locale_t locale;
    struct device_switch device_switch;
    void *device;
    struct error unwanted; /* for a caller that passes none */
};

static inline struct error *call_begin(struct call *call, const struct freqnorm_context *context,
                                       struct error *err)
{
    bool kept = context && context->device_switch.get && context->device_switch.get(&call->device) == 0;

    call->device_switch = kept ? context->device_switch : (struct device_switch){};
    call->locale = c_locale_enter();
    return err ? err : &call->unwanted;
}

static inline void call_end(const struct call *call)
{
    if (call->device_switch.set)
        call->device_switch.set(call->device);
    c_locale_leave(call->locale);
}

/* Declares `call`, which ends with the block. `context` may be nullptr if no GPU is touched. */
#define BEGIN_CALL(context)                      \
    [[gnu::cleanup(call_end)]] struct call call; \
    call_begin(&call, context, nullptr)

/* The same, and afterwards `err` is not nullptr. */
#define BEGIN_CALL_WITH(context, err)            \
    [[gnu::cleanup(call_end)]] struct call call; \
    (err) = call_begin(&call, context, err)

#define REQUIRE_POINTER(pointer, err) \
    ((pointer) || fail(err, ERR_BAD_REQUEST, "%s: `" #pointer "` is a null pointer", __func__))
