#include "generators/graph/sampling.h"

#include "generators/graph/arithmetic.h"
#include "runtime/catalogue/description/image_type.h"

namespace sylvite::language {
namespace {

// Reads an image in either layout, and defines another like it.
class Resampler {
public:
    Resampler(Builder &builder, NodeId image, Layout layout)
        : source(image_type(builder[image].type, "x", layout)), result(source), builder_(builder),
          terms_(builder.terms), image_(builder.settled(image)) {}

    ImageType source, result;
    // These are the result's indices, once `start` has made them.
    TermId n = -1, y = -1, x = -1, c = -1;

    void start() {
        const TensorType type = result.tensor();
        indices_ = terms_.variables(type.shape());
        const AxisOrder order = axis_order(type.rank, result.layout);
        const auto index = [&](int axis) { return axis >= 0 ? indices_[axis] : terms_.whole(0); };
        n = index(order.n);
        y = index(order.h);
        x = index(order.w);
        c = index(order.c);
    }

    TermId read(TermId image, TermId row, TermId column, Extension extension) {
        const AxisOrder order = axis_order(source.rank, source.layout);
        std::vector<TermId> at(source.rank);
        for (const auto &[axis, index] : {std::pair(order.n, image), std::pair(order.h, row),
                                          std::pair(order.w, column), std::pair(order.c, c)}) {
            if (axis >= 0) {
                at[axis] = index;
            }
        }
        return builder_.element_of(image_, at, extension);
    }

    TermId of(Function function, std::vector<TermId> operands) {
        return terms_.apply(function, std::move(operands), Arithmetic::floats);
    }

    NodeId finish(TermId value) {
        return builder_.defined(indices_, terms_.converted(value, builder_[image_].type.type));
    }

private:
    Builder &builder_;
    Terms &terms_;
    NodeId image_;
    std::vector<TermId> indices_;
};

// The 3 x 3 matrices that go from the result to the image, inverted by cofactors in f64.
NodeId backward_matrix(Builder &builder, NodeId matrix, bool is_inverse, ElementType type) {
    Terms &terms = builder.terms;
    TensorType shape = builder[matrix].type;
    const bool is_affine = shape.extents[shape.rank - 2].is(2);
    shape.extents[shape.rank - 2] = 3;
    const std::vector<TermId> indices = terms.variables(shape.shape());
    const auto entry = [&](TermId row, TermId column) {
        std::vector<TermId> at(indices.begin(), indices.end() - 2);
        at.insert(at.end(), {row, column});
        const TermId given = terms.converted(builder.element_of(matrix, at), ElementType::f64);
        const TermId is_given = terms.apply(Function::less, {row, terms.whole(is_affine ? 2 : 3)});
        const TermId last_row = terms.apply(Function::equal, {column, terms.whole(2)});
        return terms.apply(Function::select, {is_given, given, last_row});
    };
    const auto cofactor = [&](TermId row, TermId column) {
        const auto next = [&](TermId index, int step) {
            return terms.apply(Function::remainder,
                               {terms.plus(index, terms.whole(step)), terms.whole(3)});
        };
        const auto diagonal = [&](int first, int second) {
            return terms.times(entry(next(row, 1), next(column, first)),
                               entry(next(row, 2), next(column, second)));
        };
        return terms.minus(diagonal(1, 2), diagonal(2, 1));
    };
    const TermId row = indices[shape.rank - 2];
    const TermId column = indices[shape.rank - 1];
    const TermId k = terms.variable(3);
    const TermId determinant = terms.reduced(
        Reduction::sum, {k}, terms.times(entry(terms.whole(0), k), cofactor(terms.whole(0), k)));
    // The inverse is the transpose of the cofactors, over the determinant.
    const TermId value = is_inverse
                             ? entry(row, column)
                             : terms.apply(Function::divide, {cofactor(column, row), determinant});
    return builder.add_defined(Node::Kind::definition, type,
                               {.indices = indices, .value = terms.converted(value, type)});
}

} // namespace

NodeId convolved_with(Builder &builder, NodeId image, NodeId kernel, const OperatorCall &call) {
    Terms &terms = builder.terms;
    const TensorType shape = builder[kernel].type;
    require(shape.rank == 2, "the kernel is {}, but must have two axes", shape);
    require(!call.arguments.has("row") && !call.arguments.has("column"),
            "it takes either a kernel, or a row and a column");
    Resampler resampler(builder, image, layout_of(call.arguments));
    resampler.start();
    const std::vector<TermId> taps = terms.variables(shape.shape());
    const auto moved = [&](TermId position, int axis) {
        const TermId offset = terms.minus(taps[axis], terms.size(shape.extents[axis] / 2));
        return call.arguments.flag("flip") ? terms.minus(position, offset)
                                           : terms.plus(position, offset);
    };
    const TermId sample = resampler.read(resampler.n, moved(resampler.y, 0), moved(resampler.x, 1),
                                         {border_of(call.arguments)});
    const TermId product =
        resampler.of(Function::multiply, {builder.element_of(kernel, taps), sample});
    return resampler.finish(terms.reduced(Reduction::sum, taps, product));
}

NodeId warped_by(Builder &builder, NodeId image, NodeId matrix, const OperatorCall &call) {
    Terms &terms = builder.terms;
    const Arguments &arguments = call.arguments;
    Resampler resampler(builder, image, layout_of(arguments));
    const int rows = call.op == &describe::warp_affine() ? 2 : 3;
    const TensorType shape = builder[matrix].type;
    require((shape.rank == 2 || shape.rank == 3) && shape.extents[shape.rank - 2].is(rows) &&
                shape.extents[shape.rank - 1].is(3),
            "the matrix is {0}, but must be [{1}, 3] or [n, {1}, 3]", shape, rows);
    require(shape.rank == 2 ? Condition{1} : shape.extents[0] == resampler.source.n,
            "the matrices are {}, but there are {} images", shape, resampler.source.n);
    if (arguments.has("size")) {
        resampler.result.h = arguments.size("size", 0);
        resampler.result.w = arguments.size("size", 1);
    }
    resampler.start();
    const NodeId backward =
        backward_matrix(builder, matrix, arguments.flag("inverse"), real_of(resampler.source.type));
    const auto along = [&](int row) {
        const auto entry = [&](int column) {
            std::vector<TermId> at(shape.rank - 2, resampler.n);
            at.insert(at.end(), {terms.whole(row), terms.whole(column)});
            return builder.element_of(backward, at);
        };
        const TermId rest = terms.plus(terms.times(entry(1), resampler.y), entry(2));
        return terms.plus(terms.times(entry(0), resampler.x), rest);
    };
    std::vector<TermId> position{along(1), along(0)};
    for (TermId &coordinate : position) {
        coordinate = rows == 2 ? coordinate : terms.apply(Function::divide, {coordinate, along(2)});
        if (arguments.word("method") == "nearest") {
            coordinate = terms.apply(Function::floor, {terms.plus(coordinate, terms.real(0.5))});
        }
    }
    const auto param = call.params.find("value");
    const bool has_param = param != call.params.end() && border_of(arguments) == Border::constant;
    return resampler.finish(terms.sampled(position, [&](const std::vector<TermId> &at) {
        if (!has_param) {
            return resampler.read(resampler.n, at[0], at[1],
                                  {border_of(arguments), arguments.real("value")});
        }
        const TermId is_inside = terms.both(terms.is_within(at[0], resampler.source.h),
                                            terms.is_within(at[1], resampler.source.w));
        return resampler.of(Function::select,
                            {is_inside, resampler.read(resampler.n, at[0], at[1], {}),
                             builder.element_of(param->second, {})});
    }));
}

NodeId cropped_and_resized(Builder &builder, NodeId image, NodeId boxes,
                           const std::array<Size, 2> &size, int64_t samples, Layout layout) {
    using enum Function;
    Terms &terms = builder.terms;
    const TensorType list = builder[boxes].type;
    require(list.rank == 2 && list.extents[1].is(4), "boxes is {}, but must be [k, 4]", list);
    Resampler resampler(builder, image, layout);
    require(resampler.source.n == 1, "x is {}, but must be one image", builder[image].type);
    resampler.result = {resampler.source.type, layout, 4, list.extents[0], size[0], size[1],
                        resampler.source.c};
    resampler.start();
    // Boxes count as constants, as in torchvision.
    boxes = builder.apply(detach, {builder.converted(boxes, real_of(resampler.source.type))});
    struct Axis {
        TermId loop, count, position, is_inside;
    };
    const auto along = [&](int corner, TermId index, const Size &extent, const Size &side) {
        const auto edge = [&](int column) {
            return builder.element_of(boxes, {resampler.n, terms.whole(column)});
        };
        const TermId bin =
            terms.apply(divide, {terms.minus(edge(corner + 2), edge(corner)), terms.size(side)});
        // This is enough for a box of twice the image's size.
        const Size most = samples > 0 ? Size(samples) : ceil_div(2 * extent, side);
        Axis axis{.loop = terms.variable(most), .count = terms.size(most)};
        axis.count =
            samples > 0 ? axis.count : terms.apply(min, {terms.apply(ceil, {bin}), axis.count});
        const TermId within = terms.apply(divide, {terms.plus(axis.loop, terms.real(0.5)),
                                                   terms.converted(axis.count, terms[bin].type)});
        axis.position = terms.plus(terms.minus(edge(corner), terms.real(0.5)),
                                   terms.times(terms.plus(index, within), bin));
        axis.is_inside = terms.both(terms.apply(less_equal, {terms.whole(-1), axis.position}),
                                    terms.apply(less_equal, {axis.position, terms.size(extent)}));
        return axis;
    };
    const Axis down = along(1, resampler.y, resampler.source.h, size[0]);
    const Axis across = along(0, resampler.x, resampler.source.w, size[1]);
    const TermId sample =
        terms.sampled({down.position, across.position}, [&](const std::vector<TermId> &at) {
            return resampler.read(terms.whole(0), at[0], at[1], {});
        });
    const auto total = [&](const Axis &axis, TermId value) {
        return terms.reduced(Reduction::sum, {axis.loop}, terms.masked(axis.is_inside, value),
                             terms.apply(less, {axis.loop, axis.count}));
    };
    const TermId count = terms.times(terms.apply(max, {down.count, terms.whole(1)}),
                                     terms.apply(max, {across.count, terms.whole(1)}));
    return resampler.finish(terms.apply(
        divide, {total(down, total(across, sample)), terms.converted(count, terms[sample].type)}));
}

} // namespace sylvite::language
