#include "tests/support/every_kernel.h"

#include "generators/syntax/binding.h"
#include "runtime/dispatch/by_name.h"
#include "tests/support/correlation_kernels.h"

namespace sylvite::test {
namespace {

// An operator's arguments, with its gradient's the same.
struct Sample {
    std::string op, arguments;
    std::vector<ElementType> types{}; // If not all that it takes.
};

std::vector<Sample> samples() {
    std::vector<Sample> all{
        {"correlation", "max_displacement=1, pad=1"},
        {"correlation", "max_displacement=2, pad=2, stride_2=2"},
        {"correlation", "max_displacement=1, pad=1, kernel_size=3, stride_1=2"},
        {"integral_image", ""},
        {"integral_image", "type=f64"},
        {"integral_image", "squared=true", {u8}},
        {"integral_image_grad", "compat=caffe2"},
        {"integral_image_grad", ""},
        {"batch_to_space", "block=[2, 1], crops=[1, 0, 1, 1]"},
        {"batch_to_space", "block=2"},
        {"space_to_batch", "block=[3, 2], pads=[2, 1, 0, 1]"},
        {"space_to_batch", "block=2, pads=[0, 0, 1, 0]"},
        {"pad_same", "kernel=[2, 5], value=3"},
        {"pad_same_grad", "kernel=[2, 5]"},
        {"normalize", "mean=[1, 2, 3], std=2"},
        {"crop", "top=1, left=2"},
        {"pad", "pads=[1, 0, 7, 2], border=reflect"},
        {"resize", "size=[9, 20], method=bicubic"},
        {"resize", "size=[9, 20], method=nearest"},
        {"letterbox", "size=[9, 20]"},
        {"letterbox", "size=[9, 20], method=nearest"},
        {"box_blur", "radius=2"},
        {"box_blur", "radius=70", {u8}},
        {"adaptive_threshold", "radius=2"},
        {"adaptive_threshold", "radius=70", {u8}},
        {"gaussian_blur", "sigma=1"},
        {"convolve", "kernel=[[0.25, 0.5], [0, 0.125]]"},
        {"convolve", "row=[0.25, 0.5], column=[0.5, 0, 0.25]"},
        {"invert", "alpha=true"},
        {"gamma", "gamma=2"},
        {"levels", "white=99, gamma=2"},
        {"warp_affine", "matrix=[[1, 0.25, 2], [0, 1, -0.5]]"},
        {"warp_perspective", "matrix=[[2, 0.5, 4], [0, 2, -1], [0, 0, 2]], border=reflect"},
        {"median", ""},
        {"median", "radius=2"},
        {"bilateral", "radius=1"},
        {"guided_filter", "radius=1"},
        {"open", "radius=[1, 2]"}};
    for (const char *window : {"3, stride=1", "3, stride=2", "2", "[2, 5], stride=3"}) {
        for (const char *op : {"max_pool", "avg_pool"}) {
            all.push_back({op, message("kernel={}, padding=same", window)});
        }
    }
    // An operator that needs no more than an image needs no entry here.
    for (const Operator *op : catalogue()) {
        if (op->inputs.size() == 1 && std::ranges::none_of(op->parameters, &Parameter::required) &&
            std::ranges::count(all, op->name, &Sample::op) == 0 && op->name != "equalize" &&
            op->name != "flow_color") {
            all.push_back({std::string(op->name), ""});
        }
    }
    return all;
}

using Visit = std::function<void(const std::string &, const Tensors &)>;

class Caller {
public:
    Caller(const Visit &visit, bool nchw) : visit_(visit), nchw_(nchw) {}

    void call_all() {
        for (const Sample &sample : samples()) {
            const Operator &op = *find_operator(sample.op);
            std::vector<ElementType> types =
                sample.types.empty() ? op.inputs[0].types : sample.types;
            for (const ElementType type : types.empty() ? std::vector{u8, u16, f32, f64} : types) {
                call_with_gradient(op, sample.arguments, type);
            }
        }
        for (const ElementType type : {u8, u16, f32, f64}) {
            call_scale_sub_region(type);
            call_warp(type);
            for (const auto &[op, arguments] :
                 {std::pair("resize", "size=[9, 20]"), std::pair("letterbox", "size=[9, 20]"),
                  std::pair("gaussian_blur", "sigma=1"), std::pair("box_blur", "radius=1")}) {
                if (!nchw_) {
                    call(op, message("{}, alpha=true", arguments), {rgba(type)});
                }
            }
            // A checker takes seconds over 65536 bins, so these get one channel in one layout.
            for (const auto &[op, arguments] :
                 {std::pair("equalize", ""), std::pair("threshold", "method=otsu")}) {
                if (type == u8 || nchw_) {
                    call(op, arguments, {images(type, 1, type == u8 ? 3 : 1)});
                }
            }
        }
        for (const ElementType type : {u8, u16, f32}) {
            const Tensor frame = images(type, 1, 1);
            call("flow", "max_displacement=1, radius=1", {frame, frame});
            call("disparity", "max_disparity=1", {frame, images(type, 1, 1)});
            call("match_template", "", {images(type, 1), images(type, 1, 3, 2, 3)});
            call("guided_filter", "radius=1", {frame});
        }
        call("flow_color", "", {images(f32, 1, 2)});
        call("resize", "scale=0.5, method=area", {images(u8, 1, 3, 6, 36)});
        const Tensor luma = images(u8, 1, 1, 6, 36);
        const Tensor chroma = images(u8, 1, 1, 3, 18);
        call("nv12_to_rgb", "", {luma});
        call("nv12_to_rgb", "", {luma, images(u8, 1, 2, 3, 18)});
        call("i420_to_rgb", "", {luma});
        call("i420_to_rgb", "", {luma, chroma, chroma});
        for (const ElementType from : describe::convert().inputs[0].types) {
            for (const ElementType to :
                 nchw_ ? std::vector<ElementType>() : std::vector{u8, u16, i32, f32, f64}) {
                visit_(message("convert(type={})", to), {images(from, 1)});
            }
        }
    }

private:
    Tensor images(ElementType type, int n, int c = 3, int h = 6, int w = 35) {
        return noise(random_, type,
                     nchw_ ? std::vector<int64_t>{n, c, h, w} : std::vector<int64_t>{n, h, w, c});
    }

    // No alpha is negative.
    Tensor rgba(ElementType type) {
        Tensor picture = images(type, 1, 4);
        std::vector<double> values = values_of(picture);
        std::ranges::transform(values, values.begin(),
                               [](double value) { return std::abs(value); });
        assign(picture, values);
        return picture;
    }

    [[nodiscard]] std::string text_of(std::string_view op, const std::string &arguments) const {
        return message("{}(layout={}, {})", op, nchw_ ? "nchw" : "nhwc", arguments);
    }

    void call(std::string_view op, const std::string &arguments, const Tensors &inputs) const {
        visit_(text_of(op, arguments), inputs);
    }

    void call_with_gradient(const Operator &op, const std::string &arguments, ElementType type) {
        Tensors inputs;
        while (inputs.size() < op.inputs.size()) {
            inputs.push_back(images(type, op.name == "batch_to_space" ? 4 : 1));
        }
        call(op.name, arguments, inputs);
        const Operator *gradient = find_operator(message("{}_grad", op.name));
        if (gradient != nullptr && gradient->inputs.size() > inputs.size() && !is_integer(type)) {
            const auto bound = language::bind_chain({"call", text_of(op.name, arguments)}).at(0);
            inputs.push_back(
                noise(random_, type, allocate_outputs(op, inputs, bound.arguments)[0].shape()));
            call(gradient->name, arguments, inputs);
        }
    }

    void call_warp(ElementType type) {
        const Tensors inputs{images(type, 1), images(type == f64 ? f64 : f32, 1, 2)};
        call("warp", "", inputs);
        if (!is_integer(type)) {
            call("warp_grad", "", {inputs[0], inputs[1], images(type, 1)});
        }
    }

    void call_scale_sub_region(ElementType type) {
        for (const ElementType entries : {i32, i64, f32, f64}) {
            Tensors inputs{images(type, 1), tensor_of(entries, {1, 6}, {1, 2, 2, 5, 3, 34})};
            call("scale_sub_region", "value=0.25", inputs);
            if (!is_integer(type)) {
                call("scale_sub_region_grad", "value=0.25", inputs);
                inputs.push_back(images(type, 1));
                call("scale_sub_region_grad", "value=0.25", inputs);
            }
        }
    }

    const Visit &visit_;
    bool nchw_;
    Random random_{1};
};

} // namespace

void for_every_kernel(const Visit &visit) {
    Caller(visit, false).call_all();
    Caller(visit, true).call_all();
    for_correlation_variants(visit);
}

} // namespace sylvite::test
