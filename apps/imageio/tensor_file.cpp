#include "apps/imageio/tensor_file.h"

#include "apps/imageio/input_file.h"
#include "apps/imageio/output_file.h"
#include "runtime/ops/dispatch/by_name.h"

#include <set>

namespace sylvite::io {

namespace fs = std::filesystem;

LoadedTensor load(const fs::path &path) {
    InputFile file(path);
    return {file.read_all(), file.content() != Format::Content::array};
}

void require_writable(std::span<const fs::path> paths) {
    std::set<fs::path> seen;
    for (const fs::path &path : paths) {
        std::ignore = Encoding().format_for(path);
        require(seen.insert(fs::weakly_canonical(fs::absolute(path))).second,
                "{} would be written twice", path.native());
    }
}

void save(std::span<const Tensor> tensors, std::span<const fs::path> paths) {
    FileBatch batch;
    for (size_t i = 0; i < paths.size(); ++i) {
        OutputFile(batch, paths[i], type_of(tensors[i])).write_all(tensors[i]);
    }
    batch.commit();
}

} // namespace sylvite::io
