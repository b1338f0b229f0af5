#include "generators/graph/expansions.h"

#include "runtime/catalogue/description/image_type.h"
#include "runtime/catalogue/pool.h"

namespace sylvite::language {
namespace {

class FilterExpander {
public:
    FilterExpander(Builder &builder, const Node &node)
        : builder_(builder), terms_(builder.terms), node_(node), call_(*node.call),
          layout_(layout_of(call_.arguments)) {}

    NodeId max_pool() {
        return reduced(node_.operands[0], Reduction::max, [&](int axis, const Size &size) {
            return window_axis(Pooling::max, call_.arguments, axis, size);
        });
    }

    NodeId morphology(std::initializer_list<Reduction> passes) {
        NodeId image = node_.operands[0];
        for (const Reduction pass : passes) {
            image = reduced(image, pass, [&](int axis, const Size &size) {
                return centred(2 * call_.arguments.list("radius")[axis] + 1, size);
            });
        }
        return image;
    }

    NodeId sobel_magnitude() {
        const Border border = border_of(call_.arguments);
        const NodeId dx = sobel("dx", border);
        return builder_.apply(Function::hypot, {dx, sobel("dy", border)});
    }

    NodeId harris() {
        const int64_t window = call_.arguments.integer("window");
        // Each derivative counts in units of 4 * window, and the window's sum is window^2 means.
        const NodeId unit = builder_.constant(0.25);
        const NodeId dx = times(sobel("dx", Border::reflect), unit);
        const NodeId dy = times(sobel("dy", Border::reflect), unit);
        const NodeId xx = mean(times(dx, dx), window);
        const NodeId xy = mean(times(dx, dy), window);
        const NodeId yy = mean(times(dy, dy), window);
        const NodeId trace = plus(xx, yy);
        const NodeId determinant = minus(times(xx, yy), times(xy, xy));
        return minus(determinant, times(real_argument("k"), times(trace, trace)));
    }

    // The moments are differences of nearly equal numbers, so they are taken in f64.
    NodeId guided_filter() {
        const int64_t side = 2 * call_.arguments.integer("radius") + 1;
        const NodeId x = builder_.converted(node_.operands[0], ElementType::f64);
        // A guide of one channel serves all, since a read outside takes the nearest element.
        const ImageIndices at(terms_, node_.type, layout_);
        const NodeId guide = builder_.defined(
            at.all, terms_.converted(at.read(builder_, node_.operands.back()), ElementType::f64));
        const NodeId x_mean = mean(x, side);
        const NodeId guide_mean = mean(guide, side);
        const NodeId variance =
            minus(mean(times(guide, guide), side), times(guide_mean, guide_mean));
        const NodeId covariance = minus(mean(times(guide, x), side), times(guide_mean, x_mean));
        const NodeId slope = builder_.apply(Function::divide,
                                            {covariance, plus(variance, real_argument("epsilon"))});
        const NodeId offset = minus(x_mean, times(slope, guide_mean));
        return plus(times(mean(slope, side), guide), mean(offset, side));
    }

private:
    NodeId plus(NodeId a, NodeId b) { return builder_.apply(Function::add, {a, b}); }
    NodeId minus(NodeId a, NodeId b) { return builder_.apply(Function::subtract, {a, b}); }
    NodeId times(NodeId a, NodeId b) { return builder_.apply(Function::multiply, {a, b}); }

    NodeId real_argument(std::string_view name) {
        const auto param = call_.params.find(name);
        return param != call_.params.end() ? param->second
                                           : builder_.constant(call_.arguments.real(name));
    }

    NodeId sobel(std::string_view output, Border border) {
        const Operator &op = describe::sobel();
        Arguments arguments(op.parameters);
        const size_t place = arguments.index_of("output");
        arguments.set(place, op.parameters[place].defaults_to(output).fallback);
        arguments.set(arguments.index_of("border"), Value::of_word(static_cast<int>(border)));
        arguments.set(arguments.index_of("layout"), call_.arguments["layout"]);
        return builder_.step({&op, arguments}, {node_.operands[0]})[0];
    }

    static WindowAxis<Size> centred(int64_t side, const Size &size) {
        return {size, side, 1, 1, side / 2, (side - 1) / 2, size};
    }

    // The mean of a square, with a reflected border.
    NodeId mean(NodeId image, int64_t side) {
        const NodeId sum = reduced(image, Reduction::sum,
                                   [&](int, const Size &size) { return centred(side, size); });
        return times(sum, builder_.constant(1 / static_cast<double>(side * side)));
    }

    // Reduces along the rows and then down the columns, so that the first of equal extremes is the
    // first in row-major order. A sum reflects the image, and an extreme ignores what is outside.
    // window_along(axis, size) gives the windows down the columns for axis 0.
    template <typename Windows>
    NodeId reduced(NodeId image, Reduction reduction, const Windows &window_along) {
        for (const int axis : {1, 0}) {
            TensorType type = builder_[image].type;
            const AxisOrder order = axis_order(type.rank, layout_);
            Size &extent = type.extents[axis == 0 ? order.h : order.w];
            const WindowAxis<Size> window = window_along(axis, extent);
            extent = window.windows;
            ImageIndices at(terms_, type, layout_);
            TermId &position = axis == 0 ? at.h : at.w;
            const TermId tap = terms_.variable(window.taps);
            const TermId start = terms_.minus(terms_.times(position, terms_.size(window.stride)),
                                              terms_.size(window.before));
            position = terms_.plus(start, terms_.times(tap, terms_.size(window.dilation)));
            // Where taps are neighbours, repeating the edge changes no extreme. Otherwise those
            // outside must be left out.
            const bool is_sum = reduction == Reduction::sum;
            const TermId sample =
                at.read(builder_, image, {is_sum ? Border::reflect : Border::replicate});
            const std::optional<TermId> counts =
                window.dilation.is(1) ? std::nullopt
                                      : std::optional(terms_.is_within(position, window.size));
            image = builder_.defined(at.all, terms_.reduced(reduction, {tap}, sample, counts));
        }
        return image;
    }

    Builder &builder_;
    Terms &terms_;
    const Node &node_;
    const OperatorCall &call_;
    Layout layout_;
};

} // namespace

std::optional<NodeId> expanded(Builder &builder, const Node &node) {
    const Operator *op = node.call->op;
    const auto filter = [&] { return FilterExpander(builder, node); };
    if (op == &describe::max_pool()) {
        return filter().max_pool();
    }
    if (op == &describe::erode() || op == &describe::dilate()) {
        return filter().morphology({op == &describe::erode() ? Reduction::min : Reduction::max});
    }
    if (op == &describe::open()) {
        return filter().morphology({Reduction::min, Reduction::max});
    }
    if (op == &describe::close()) {
        return filter().morphology({Reduction::max, Reduction::min});
    }
    if (op == &describe::sobel() && node.call->traits.gradient != Gradient::linear) {
        return filter().sobel_magnitude();
    }
    if (op == &describe::harris()) {
        return filter().harris();
    }
    if (op == &describe::guided_filter()) {
        return filter().guided_filter();
    }
    return std::nullopt;
}

ImageIndices::ImageIndices(Terms &terms, const TensorType &type, Layout axes)
    : layout(axes), all(terms.variables(type.shape())), n(terms.whole(0)), h(n), w(n), c(n) {
    const AxisOrder order = axis_order(type.rank, layout);
    n = order.n >= 0 ? all[order.n] : n;
    h = all[order.h];
    w = all[order.w];
    c = order.c >= 0 ? all[order.c] : c;
}

TermId ImageIndices::read(Builder &builder, NodeId image, Extension extension) const {
    const int rank = builder[image].type.rank;
    const AxisOrder order = axis_order(rank, layout);
    std::vector<TermId> at(rank);
    for (const auto &[axis, index] : {std::pair(order.n, n), std::pair(order.h, h),
                                      std::pair(order.w, w), std::pair(order.c, c)}) {
        if (axis >= 0) {
            at[axis] = index;
        }
    }
    return builder.element_of(image, at, extension);
}

} // namespace sylvite::language
