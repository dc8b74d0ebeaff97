/* A zip file past 4 GiB, read back from its end as APPNOTE says. Its large entry is one MiB over and over. */
#include <zlib.h>

#include "formats/zip/zip.h"
#include "tests/unit/check.h"

constexpr size_t PIECE_BYTES = 1 << 20;
constexpr size_t PIECES = 4097;

static struct writing archive;

static uint64_t number_at(size_t offset, size_t bytes)
{
    const struct bytes *piece = archive.pieces;
    uint64_t number = 0;

    for (; offset >= piece->size; piece++)
        offset -= piece->size;
    memcpy(&number, piece->data + offset, bytes);
    return number;
}

/* Returns the offset of the directory's next line. */
static size_t check_entry(size_t line, const struct zip_entry *entry, uint32_t crc)
{
    size_t name_bytes = strlen(entry->name), extra = line + 46 + name_bytes;

    CHECK(number_at(line, 4) == 0x02014b50 && number_at(line + 16, 4) == crc);
    CHECK(number_at(line + 20, 8) == UINT64_MAX && number_at(line + 42, 4) == UINT32_MAX);
    CHECK(number_at(extra, 2) == 1 && number_at(extra + 2, 2) == 24);
    CHECK(number_at(extra + 4, 8) == entry->file.size && number_at(extra + 12, 8) == entry->file.size);

    size_t header = number_at(extra + 20, 8), header_extra = header + 30 + name_bytes;

    CHECK(number_at(header, 4) == 0x04034b50 && number_at(header + 14, 4) == crc);
    CHECK(number_at(header_extra + 4, 8) == entry->file.size);
    CHECK(number_at(header_extra + number_at(header + 28, 2), 1) == entry->file.pieces[0].data[0]);
    return extra + number_at(line + 30, 2);
}

int main()
{
    static unsigned char data[PIECE_BYTES] = "large";
    static struct bytes pieces[PIECES], digits = { (const unsigned char *)"123456789", 9 };
    alignas(64) static unsigned char memory[1 << 17];
    const struct zip_entry entries[] = {
        { "large", { .pieces = pieces, .piece_count = PIECES, .size = PIECES * PIECE_BYTES } },
        { "digits", { .pieces = &digits, .piece_count = 1, .size = digits.size } },
    };
    uLong piece_crc = crc32(0, data, PIECE_BYTES), large_crc = 0;

    for (size_t i = 0; i < PIECES; i++) {
        pieces[i] = (struct bytes){ data, PIECE_BYTES };
        large_crc = crc32_combine(large_crc, piece_crc, PIECE_BYTES);
    }
    CHECK(zip_memory(2, PIECES + 1) <= sizeof memory);
    zip_write(nullptr, &archive, entries, 2, memory);

    size_t end = archive.size - 22, locator = end - 20, end64 = number_at(locator + 8, 8);

    CHECK(number_at(end, 4) == 0x06054b50 && number_at(end + 16, 4) == UINT32_MAX);
    CHECK(number_at(locator, 4) == 0x07064b50 && number_at(end64, 4) == 0x06064b50);
    CHECK(number_at(end64 + 32, 8) == 2);

    size_t second = check_entry(number_at(end64 + 48, 8), &entries[0], (uint32_t)large_crc);

    CHECK(check_entry(second, &entries[1], 0xcbf43926) == end64); /* CRC-32's check value */
    return check_status();
}
