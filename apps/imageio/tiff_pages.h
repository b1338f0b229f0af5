// Where a TIFF keeps its pictures: in a chain of directories, below a preview, or several to one
// directory, as ImageJ's and MetaMorph's stacks and volumes are.
#pragma once

#include "apps/imageio/tiff_handle.h"

namespace sylvite::io {

struct TiffPage {
    uint64_t directory = 0; // Its offset.
    int64_t slice = 0, slices = 1;
};

class TiffPages {
public:
    // Leaves `tiff` at any directory.
    explicit TiffPages(const TiffHandle &tiff);

    [[nodiscard]] int64_t count() const { return ends_.back(); }
    [[nodiscard]] TiffPage operator[](int64_t page) const;

    std::string_view unread;   // As in Sequence.
    bool is_cut_short = false; // A directory points on to one that cannot be read.

private:
    void add_current(const TiffHandle &tiff);

    std::vector<uint64_t> directories_;
    std::vector<int64_t> ends_; // The pages up to the end of each.
};

} // namespace sylvite::io
