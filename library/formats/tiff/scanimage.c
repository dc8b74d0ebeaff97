/* ScanImage's settings, which are MATLAB assignments. The pages go through the saved channels, the frames of
 * a slice, the slices, the frames taken while the focus flies back, and the volumes. */
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "formats/tiff/description.h"

/* The names that a setting has had, from the newest version back to 3. */
#define NAMES(...) ((const char *const[]){ __VA_ARGS__, nullptr })

/* The value of the first name that has one, up to the end of the text; or "". */
static const char *setting(const char *text, const char *const *names)
{
    for (; *names; names++)
        for (const char *at = text; (at = strstr(at, *names)) != nullptr;) {
            at += strlen(*names);
            at += strspn(at, " ");
            if (*at != '=')
                continue;
            at += 1 + strspn(at + 1, " ");
            if (!text_starts_with(at, "[]"))
                return at;
        }
    return "";
}

static bool is_on(const char *value)
{
    return text_starts_with(value, "true") || *value == '1';
}

/* 0 for Inf and whatever else is no count. */
static size_t count_in(const char *value)
{
    double count = strtod(value, nullptr);

    return count >= 0 && count <= UINT32_MAX ? (size_t)count : 0;
}

static size_t saved_channels(const char *text)
{
    const char *list = setting(text, NAMES(".channelSave", ".channelsSave"));
    const char *end = list + strcspn(list, "]\r\n");
    size_t count = 0;

    for (; (list += strcspn(list, "0123456789")) < end; list += strspn(list, "0123456789"))
        count++;
    for (char name[] = "state.acq.savingChannel1"; name[sizeof name - 2] <= '4'; name[sizeof name - 2]++)
        count += is_on(setting(text, NAMES(name)));
    return count;
}

static bool is_fast_stack(const char *text)
{
    return is_on(setting(text, NAMES(".hFastZ.enable", ".fastZEnable"))) ||
           text_starts_with(setting(text, NAMES(".hStackManager.stackMode")), "'fast'");
}

/* Those that are saved, after averaging. */
static size_t frames_per_slice(const char *text)
{
    const char *frames = setting(text, NAMES(".framesPerSlice", ".acqNumFrames", "state.acq.numberOfFrames"));
    size_t averaged = count_in(setting(text, NAMES(".hScan2D.logAverageFactor", ".loggingAverageFactor",
                                                   ".acqNumAveragedFrames", "state.acq.numAvgFramesSave")));

    if (!*frames || (averaged == 0 && is_on(setting(text, NAMES("state.acq.averaging")))))
        return 1;
    /* Before there was a stackMode, a fast stack took one frame a slice whatever the setting. */
    if (is_fast_stack(text) && !*setting(text, NAMES(".hStackManager.stackMode")))
        return 1;
    return count_in(frames) / size_max(averaged, 1);
}

static size_t flyback_frames(const char *text)
{
    size_t with = count_in(setting(text, NAMES(".numFramesPerVolumeWithFlyback")));
    size_t without = count_in(setting(text, NAMES(".hStackManager.numFramesPerVolume")));

    if (!is_fast_stack(text))
        return 0;
    if (without > 0 && with >= without)
        return with - without;
    return count_in(setting(text, NAMES(".numDiscardFlybackFrames", ".fastZNumDiscardFrames")));
}

/* 0 if the settings do not say. */
static size_t slice_count(const char *text)
{
    const char *enabled = setting(text, NAMES(".hStackManager.enable"));

    if (*enabled && !is_on(enabled))
        return 1;
    return count_in(setting(text, NAMES(".hStackManager.actualNumSlices", ".hStackManager.numSlices",
                                        ".stackNumSlices", "state.acq.numberOfZSlices")));
}

static void take_z_step(struct tiff_description *description, const char *text)
{
    const char *step =
        setting(text, NAMES(".actualStackZStepSize", ".stackZStepSize", "state.acq.zStepSize"));

    if (text_starts_with(setting(text, NAMES(".stackDefinition")), "'arbitrary'"))
        return;
    description->spacing[2] = strtod(step, nullptr);
    description->units[2] = UNIT_MICROMETRE;
}

bool scanimage_recognise(const char *text)
{
    return text_starts_with(text, "SI.") || strstr(text, "\nSI.h") || strstr(text, "scanimage.SI") ||
           strstr(text, "state.acq.");
}

void description_of_scanimage(struct tiff_description *description, const char *text,
                              struct tiff_stack *stack)
{
    size_t channels = saved_channels(text), slices = slice_count(text), pages = stack->page_count;
    size_t repeats = slices > 1 ? frames_per_slice(text) : 1, flyback = slices > 1 ? flyback_frames(text) : 0;
    size_t kept = size_mul(channels, size_mul(repeats, slices));
    size_t period = size_add(kept, size_mul(channels, flyback));

    description->wanted_unit = UNIT_MICROMETRE;
    if (slices > 1)
        take_z_step(description, text);
    if (pages == 1)
        return;
    if (kept == 0 || (pages % period != 0 && pages % period < kept)) {
        description->doubt = "ScanImage's channels and slices take turns on its pages, which make no whole "
                             "volumes by its settings";
        return;
    }
    stack->page_count = 0;
    for (size_t page = 0; page < pages; page++)
        if (page % period < kept)
            stack->pages[stack->page_count++] = stack->pages[page];
    description_add_axis(description, 'C', channels);
    description_add_axis(description, 'T', repeats);
    description_add_axis(description, 'Z', slices);
    description_add_axis(description, 'T', stack->page_count / kept);
}
