#include "runtime/drivers/cuda_ptx.h"

#include "runtime/base/text.h"

namespace sylvite {
namespace {

// LLVM writes a scalar store as `st.SPACE.bBITS [ADDRESS], REGISTER;`. It calls its registers of 64
// bits %rdN, those of 32 bits %rN, and those of 16 bits %rsN.
std::string with_explicit_truncation(std::string_view line) {
    const size_t address_end = line.find("], %r");
    if (!line.starts_with("\tst.") || address_end == line.npos || !line.ends_with(';')) {
        return std::string(line);
    }
    const std::string_view store = line.substr(1, address_end);
    const std::string_view value = line.substr(address_end + 3);
    const auto stores = [&](std::string_view type) { return store.find(type) != store.npos; };
    const bool is_short = stores(".b8 ") || stores(".b16 ");
    const bool is_long = value.starts_with("%rd");
    if (value.starts_with("%rs") || !(is_short || (is_long && stores(".b32 ")))) {
        return std::string(line);
    }
    const int bits = is_short ? 16 : 32;
    return "\t{ " +
           message(".reg .b{} low; cvt.u{}.u{} low, {} {}, low;", bits, bits, is_long ? 64 : 32,
                   value, store) +
           " }";
}

} // namespace

std::string with_explicit_truncations(std::string_view ptx) {
    std::string mended;
    mended.reserve(ptx.size());
    for (size_t end = ptx.find('\n'); end != ptx.npos; end = ptx.find('\n')) {
        mended.append(with_explicit_truncation(ptx.substr(0, end))).push_back('\n');
        ptx.remove_prefix(end + 1);
    }
    return mended.append(ptx);
}

} // namespace sylvite
