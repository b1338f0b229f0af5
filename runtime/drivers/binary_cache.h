// A folder keeps what a driver has compiled. Whatever goes wrong with it, a binary is merely not
// found or not kept. Any number of threads and processes may share it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sylvite {

class BinaryCache {
public:
    // Makes the folder if need be. One that another user could write in is not used.
    BinaryCache(std::string folder, uint64_t most_bytes);
    static BinaryCache of_user();

    [[nodiscard]] bool is_writable() const;

    // The result is empty unless a whole and undamaged binary is kept under exactly this key.
    [[nodiscard]] std::string find(std::string_view key) const;
    // Makes room by removing the entries that were used longest ago.
    void keep(std::string_view key, std::string_view binary) const;

private:
    [[nodiscard]] std::string path_of(std::string_view key) const;
    void trim() const;

    std::string folder_; // This is empty if there is none to use.
    uint64_t most_bytes_;
};

} // namespace sylvite
