#include "apps/imageio/tag_directory.h"

#include <algorithm>

namespace sylvite::io {
namespace {

// Entries may all point at the same bytes, so the file's size is no limit on their sum.
constexpr uint64_t kMostDirectoryBytes = 64 << 20;

void reverse_each_number(Tag &tag) {
    constexpr uint16_t kSignedRational = 10;
    const bool is_fraction = tag.type == Tag::kRational || tag.type == kSignedRational;
    const int bytes = is_fraction ? 4 : Tag::size_of(tag.type);
    for (auto at = tag.bytes.begin(); at != tag.bytes.end(); at += bytes) {
        std::reverse(at, at + bytes);
    }
}

void append_number(std::string &to, uint64_t number, size_t bytes) {
    to.append(reinterpret_cast<const char *>(&number), bytes);
}

} // namespace

TagReader::TagReader(Read read)
    : read_(std::move(read)), is_big_endian_(read_(0, 2) == "MM"),
      word_(number(read_(2, 2)) == 43 ? 8 : 4) {}

uint64_t TagReader::number(std::string_view bytes) const {
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size(); ++i) {
        value = value << 8 | static_cast<uint8_t>(bytes[is_big_endian_ ? i : bytes.size() - 1 - i]);
    }
    return value;
}

std::vector<Tag> TagReader::directory(uint64_t offset, Tag::Directory name,
                                      const std::function<bool(uint16_t)> &is_wanted) const {
    const size_t count_bytes = word_ == 8 ? 8 : 2;
    const size_t entry_bytes = 4 + 2 * word_;
    const uint64_t count = offset > 0 ? number(read_(offset, count_bytes)) : 0;
    const std::string table =
        read_(offset + count_bytes, std::min<uint64_t>(count, UINT16_MAX) * entry_bytes);
    std::vector<Tag> entries;
    uint64_t room = kMostDirectoryBytes;
    for (std::string_view at = table; at.size() >= entry_bytes; at.remove_prefix(entry_bytes)) {
        Tag tag{name, static_cast<uint16_t>(number(at.substr(0, 2))),
                static_cast<uint16_t>(number(at.substr(2, 2)))};
        const uint64_t bytes =
            std::min(number(at.substr(4, word_)), room + 1) * Tag::size_of(tag.type);
        if (!is_wanted(tag.id) || bytes == 0 || bytes > room) {
            continue;
        }
        room -= bytes;
        const std::string_view value = at.substr(4 + word_, word_);
        tag.bytes =
            bytes <= word_ ? std::string(value.substr(0, bytes)) : read_(number(value), bytes);
        if (tag.bytes.size() == bytes) {
            if (is_big_endian_) {
                reverse_each_number(tag);
            }
            entries.push_back(std::move(tag));
        }
    }
    return entries;
}

Tag TagReader::entry(uint64_t offset, uint16_t id) const {
    const std::vector<Tag> found =
        directory(offset, Tag::Directory::main, [&](uint16_t other) { return other == id; });
    return found.empty() ? Tag{Tag::Directory::main, id, Tag::kLong} : found[0];
}

std::string directory_bytes(std::vector<Tag> entries, uint64_t offset, bool is_big_tiff) {
    const size_t word = is_big_tiff ? 8 : 4;
    std::ranges::sort(entries, {}, &Tag::id);
    std::string table;
    append_number(table, entries.size(), is_big_tiff ? 8 : 2);
    const uint64_t values_offset = offset + table.size() + entries.size() * (4 + 2 * word) + word;
    std::string values;
    for (const Tag &tag : entries) {
        append_number(table, tag.id, 2);
        append_number(table, tag.type, 2);
        append_number(table, tag.count(), word);
        if (tag.bytes.size() <= word) {
            table.append(tag.bytes).append(word - tag.bytes.size(), '\0');
        } else {
            append_number(table, values_offset + values.size(), word);
            values.append(tag.bytes).append(tag.bytes.size() % 2, '\0');
        }
    }
    append_number(table, 0, word);
    return table + values;
}

} // namespace sylvite::io
