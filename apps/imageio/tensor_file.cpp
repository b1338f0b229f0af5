#include "apps/imageio/tensor_file.h"

#include "apps/imageio/formats.h"
#include "runtime/ops/dispatch/by_name.h"
#include "sylvite/operators.hpp"

#include <cctype>
#include <set>

namespace sylvite::io {
namespace {

namespace fs = std::filesystem;

Tensor as_one_image(const Tensor &tensor) {
    std::vector<int64_t> shape = tensor.shape();
    if (shape.size() == 4 && shape[0] == 1) {
        shape.erase(shape.begin());
    } else if (shape.size() == 2) {
        shape.push_back(1);
    }
    require(shape.size() == 3 && shape[2] <= 4 && tensor.size() > 0,
            "the result is {}, which is not one picture of 1 to 4 channels: save it as .npy",
            type_of(tensor));
    return tensor.as_strided(shape);
}

Tensor as_picture(const Tensor &tensor) {
    using enum ElementType;
    Tensor image = as_one_image(tensor);
    const ElementType type = type_of(image).type;
    if (type == u8 || type == u16) {
        return image;
    }
    require(type == f32 || type == f64,
            "the result is {}, but a picture holds u8, u16 or floats: save it as .npy, or end "
            "the chain with u8",
            type_of(tensor));
    ConvertArgs to_bytes;
    to_bytes.type = SYLVITE_CONVERT_TYPE_U8;
    return convert(image, to_bytes);
}

struct Format {
    std::string_view extension;
    std::string_view magic;
    Tensor (*decode)(std::string_view);
    std::string (*encode)(const Tensor &);
};

constexpr std::array kFormats{Format{".png", "\x89PNG", decode_png,
                                     [](const Tensor &t) { return encode_png(as_picture(t)); }},
                              Format{".npy", "\x93NUMPY", decode_npy, encode_npy},
                              Format{".flo", "PIEH", decode_flo,
                                     [](const Tensor &t) { return encode_flo(as_one_image(t)); }}};

std::string extensions() {
    std::array<std::string_view, kFormats.size()> names;
    std::ranges::transform(kFormats, names.begin(), &Format::extension);
    return join(names, " or ");
}

const Format &format_to_write(const fs::path &path) {
    std::string extension = path.extension();
    for (char &letter : extension) {
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    const auto *format = std::ranges::find(kFormats, extension, &Format::extension);
    require(format != kFormats.end(), "cannot write {}: its name must end in {}", path.native(),
            extensions());
    return *format;
}

template <typename Action>
auto naming_file(std::string_view verb, const fs::path &path, const Action &action) {
    try {
        return action();
    } catch (const Error &error) {
        refuse("cannot {} {}: {}", verb, path.native(), error.what());
    }
}

} // namespace

LoadedTensor load(const fs::path &path) {
    const std::string bytes = read_file(path);
    return naming_file("read", path, [&] {
        require(!bytes.empty(), "it is empty");
        const auto *format = std::ranges::find_if(
            kFormats, [&](const Format &known) { return bytes.starts_with(known.magic); });
        require(format != kFormats.end(), "its content is not {}", extensions());
        return LoadedTensor{format->decode(bytes), format->extension != ".npy"};
    });
}

void require_writable(std::span<const fs::path> paths) {
    std::set<fs::path> seen;
    for (const fs::path &path : paths) {
        format_to_write(path);
        require(seen.insert(fs::weakly_canonical(fs::absolute(path))).second,
                "{} would be written twice", path.native());
    }
}

void save(std::span<const Tensor> tensors, std::span<const fs::path> paths) {
    FileBatch batch;
    for (size_t i = 0; i < paths.size(); ++i) {
        const Format &format = format_to_write(paths[i]);
        batch.add(paths[i],
                  naming_file("write", paths[i], [&] { return format.encode(tensors[i]); }));
    }
    batch.commit();
}

} // namespace sylvite::io
