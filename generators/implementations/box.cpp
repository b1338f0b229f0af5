#include "generators/algorithms/box.h"
#include "generators/implementations/alpha.h"

namespace sylvite::aot {
namespace {

Box box_of(Site &site) {
    return {site.integer("radius"), site.pixel};
}

Expr mean_of(const Func &source, const Box &box) {
    return box_mean(box_sum(source, {-box.radius, box.side()}, box.pixel), box);
}

// Integers are summed exactly, and floats in `real`.
Func summands(Site &site, const Image &image, const Expr &border, Type real) {
    const Expr radius = site.integer("radius");
    const bool is_small = image.type() == Halide::UInt(8) && literal(site.integer("is_small")) == 1;
    const Type sum = is_small                  ? Halide::Int(32)
                     : image.type().is_float() ? real
                                               : Halide::Float(64);
    return with_border(real_image(image, sum), {border, radius, site.pixel});
}

std::vector<Prebuilt> device_kernels(bool gives_bytes) {
    using enum ElementType;
    std::vector<Prebuilt> kernels =
        in_either_layout({any_strides({u8, u8}).with({{"is_small", 1}})});
    for (const ElementType type : kSampleTypes) {
        kernels.push_back(any_strides({type, gives_bytes ? u8 : type}));
    }
    kernels.insert(kernels.begin(), any_strides({f32, gives_bytes ? u8 : f32}).interleaved());
    return kernels;
}

} // namespace

Recipe recipe::box_blur() {
    return with_alpha_kernels(
        {[](Site &site) {
             return site.finish(with_premultiplied_alpha(site, [&](const Image &image) {
                 const Func values = summands(site, image, site.integer("border"), image.type());
                 return define("box_mean", mean_of(values, box_of(site)));
             }));
         },
         [](Site &site) {
             const Box box = box_of(site);
             return filter_adjoint({site.upstream()}, site.edges(box.radius),
                                   [&](const std::vector<Func> &dy) {
                                       return define("box_spread", mean_of(dy[0], box));
                                   });
         },
         {},
         device_kernels(false)});
}

Recipe recipe::adaptive_threshold() {
    return {[](Site &site) {
                // A variance is the small difference of two large means.
                const Func values = summands(site, site.inputs[0],
                                             static_cast<int>(Border::reflect), Halide::Float(64));
                const Func squares = define("square", values(x, y, c, n) * values(x, y, c, n));
                return site.finish(sauvola(site.inputs[0].here(), mean_of(values, box_of(site)),
                                           mean_of(squares, box_of(site)), site.real("k")));
            },
            nullptr,
            {},
            device_kernels(true)};
}

} // namespace sylvite::aot
