#include "apps/filter/thumbnail.h"

#include "apps/filter/reduced_resize.h"
#include "apps/filter/strip_step.h"
#include "apps/imageio/orientation.h"
#include "apps/jobs/side_thread.h"
#include "runtime/catalogue/description/image_type.h"
#include "runtime/dispatch/by_name.h"

#include <future>

namespace sylvite {
namespace {

// A smaller JPEG is decoded in a few milliseconds, so there is little to gain.
constexpr int64_t kLeastJpegPixels = 1 << 20;
// A thumbnail is held whole, and is encoded only when all is decoded. So an upright picture streams
// instead, unless its thumbnail is this small and has this many times fewer pixels.
constexpr int64_t kMostUprightBytes = 8 << 20, kLeastUprightShrink = 9;

int64_t pixels_of(const TensorType &image) {
    return (image.extents[0] * image.extents[1]).value();
}

Tensor allocated(const TensorType &image) {
    return {dtype_of(image.type),
            {image.extents[0].value(), image.extents[1].value(), image.extents[2].value()}};
}

bool is_pointwise(const Footprint &footprint) {
    return std::ranges::all_of(
        std::array{footprint.rows, footprint.columns}, [](const AxisFootprint &axis) {
            return axis.kind == AxisFootprint::Kind::window && axis.stride == 1 && axis.halo() == 0;
        });
}

// These filters are symmetric, so they do the same to a mirror image. Picking the nearest pixel
// does not: it must break ties towards one side.
bool is_symmetric_resize(const Step &step) {
    constexpr std::array<std::string_view, 4> kMethods{"bilinear", "bicubic", "lanczos", "area"};
    const language::BoundCall &call = step.call;
    return (call.op == &describe::resize() || call.op == &describe::letterbox()) &&
           layout_of(call.arguments) == Layout::nhwc &&
           std::ranges::count(kMethods, call.arguments.word("method")) > 0;
}

// A call of `op` with its defaults, which stands for `written`.
ChainCall in_place_of(const ChainCall &written, const Operator &op) {
    return {{&op, Arguments(op.parameters), written.name}, written.chooses_alpha};
}

void set(ChainCall &call, std::string_view name, const Value &value) {
    call.arguments.set(call.arguments.index_of(name), value);
}

// The start of a chain, rewritten for the picture as it is stored. It is any crops and pointwise
// calls, and then a resize.
struct StoredStart {
    std::vector<ChainCall> calls;
    ResizedAxes axes{};
    int64_t radius = 1; // Of the resize's filter.

    static std::optional<StoredStart> of(const FittedChain &fitted, const io::InputFile &file) {
        StoredStart start;
        const int orientation = file.header().orientation;
        const bool is_transposed = io::is_transposed(orientation);
        for (const int axis : {0, 1}) {
            start.axes.at(axis).source = {0, file.header().shape[axis]};
        }
        for (const Step &step : fitted.steps) {
            const ChainCall &written = fitted.chain.calls()[start.calls.size()];
            if (is_symmetric_resize(step)) {
                start.add_resize(written, step, is_transposed);
                return start;
            }
            const std::optional<StripStep> local = StripStep::of(step);
            if (local && local->footprint().is_slice) {
                start.add_crop(written, step, local->footprint(), orientation);
            } else if (local && is_pointwise(local->footprint()) && step.made.rank == 3) {
                start.calls.push_back(written);
            } else {
                break;
            }
        }
        return std::nullopt;
    }

    // Whether the calls before the resize may as well be made on the means of pixels.
    [[nodiscard]] bool is_linear() const {
        return std::all_of(calls.begin(), calls.end() - 1, [](const ChainCall &call) {
            return call.op == &describe::crop() || call.op == &describe::gray();
        });
    }

private:
    void add_crop(const ChainCall &written, const Step &step, const Footprint &slice,
                  int orientation) {
        ChainCall &call = calls.emplace_back(in_place_of(written, describe::crop()));
        for (const int axis : {0, 1}) {
            const int seen = io::is_transposed(orientation) ? 1 - axis : axis;
            const int64_t count = step.made.extents.at(seen).value();
            const int64_t skipped = (seen == 0 ? slice.rows : slice.columns).first;
            IndexRange &source = axes.at(axis).source;
            const int64_t first =
                io::is_reversed(orientation, axis) ? source.count() - skipped - count : skipped;
            set(call, axis == 0 ? "top" : "left", Value::of_number(static_cast<double>(first)));
            set(call, axis == 0 ? "height" : "width", Value::of_number(static_cast<double>(count)));
            source = {source.begin + first, source.begin + first + count};
        }
    }

    // Of a letterbox, this is only the resizing.
    void add_resize(const ChainCall &written, const Step &step, bool is_transposed) {
        const Traits traits = step.call.op->traits({&step.given, 1}, step.call.arguments);
        const auto derived = [&](std::string_view name) {
            return traits.derived.find(name)->value.value();
        };
        axes.at(is_transposed ? 1 : 0).result = derived("resized_height");
        axes.at(is_transposed ? 0 : 1).result = derived("resized_width");
        radius = derived("radius");
        ChainCall &call = calls.emplace_back(in_place_of(written, describe::resize()));
        set(call, "size", Value::of_list(std::array{axes[0].result, axes[1].result}));
        for (const std::string_view name : {"method", "antialias", "alpha"}) {
            set(call, name, written.arguments[name]);
        }
    }
};

// The time to skip a JPEG's rows, as a share of the time to decode and resize them. The costs are
// nanoseconds for a pixel on a Zen 5, and only their proportions matter.
double skipping_share(const io::DctCoding &coding, int cell_side) {
    const double huffman = 0.33 + 0.8 * coding.bits_per_pixel;
    return 0.5 * huffman / (huffman + 2.2 / cell_side);
}

// Runs `plan` on a shared JPEG. Decoding is most of the work, so with two threads there are two
// decoders: one makes the top rows, while the other skips those and makes the rest.
void run_on_jpeg(const StripPlan &plan, const io::InputFile &file, const io::DctCoding &coding,
                 int cell_side, const Tensor &result, int threads, Times &times) {
    const auto run_part = [&](IndexRange rows, int own_threads) {
        io::InputFile reader = file.reopened(cell_side);
        RowSource source = source_of(reader);
        if (rows.end < plan.rows.end) {
            source.finish = [] {};
        }
        StripPlan part = plan;
        part.rows = rows;
        run_in_strips(part, std::array{source}, std::array{sink_of(result, rows.begin)},
                      own_threads, times);
    };
    // Both end together if the top part t and the share s of skipping have t = t * s + (1 - t).
    const auto cut = static_cast<int64_t>(static_cast<double>(plan.rows.end) /
                                          (2 - skipping_share(coding, cell_side)));
    if (threads == 1 || !coding.is_one_scan || cut == 0) {
        run_part(plan.rows, threads);
        return;
    }
    std::packaged_task<void()> task([&] { run_part({cut, plan.rows.end}, threads / 2); });
    std::future<void> bottom = task.get_future();
    const std::jthread other = start_on_another_cpu(std::move(task));
    run_part({0, cut}, threads - threads / 2);
    bottom.get();
}

// None if the JPEG has to be decoded at its full size.
std::optional<Tensor> from_reduced_jpeg(const StoredStart &start, const FittedChain &stored,
                                        const io::InputFile &file, const io::DctCoding &coding,
                                        const Context &context, Times &times) {
    const ChainCall &resize = start.calls.back();
    const int side = cell_side_for(resize, start.radius, start.axes, coding);
    // The colour of the mean of inks is not the mean of their colours.
    if (side == 1 || !start.is_linear() || file.is_converted()) {
        return std::nullopt;
    }
    TensorType reduced = stored.types[0];
    TensorType small = reduced;
    for (const int axis : {0, 1}) {
        reduced.extents.at(axis) = ceil_div(reduced.extents.at(axis), side);
        small.extents.at(axis) = start.axes.at(axis).result;
    }
    Tensor picture = allocated(small);
    try {
        run_on_jpeg(plan_reduced_resize(resize, start.radius, start.axes, coding, side, reduced),
                    file, coding, side, picture, sylvite_context_threads(context), times);
    } catch (const ClippedDetail &) {
        return std::nullopt;
    }
    for (const Step &step : stored.steps) {
        if (step.call.op == &describe::gray()) {
            picture = step.run(context, {picture}, true)[0];
        }
    }
    return picture;
}

} // namespace

std::optional<Thumbnail> make_thumbnail(const FittedChain &fitted, io::InputFile &file,
                                        bool decodes_fully, const Context &context, Times &times) {
    const std::optional<StoredStart> start = file.format().content == io::Format::Content::picture
                                                 ? StoredStart::of(fitted, file)
                                                 : std::nullopt;
    if (!start) {
        return std::nullopt;
    }
    const int orientation = file.header().orientation;
    const FittedChain stored(fitted.chain, start->calls, {file.stored_type()},
                             file.header().meaning);
    const std::optional<StripPlan> plan = plan_strips(stored);
    const TensorType &small = stored.types.back();
    const int64_t pixels = pixels_of(stored.types[0]);
    const bool is_worthwhile =
        orientation != 1 ? pixels_of(small) < pixels
                         : pixels_of(small) <= pixels / kLeastUprightShrink &&
                               row_bytes(small) * small.extents[0].value() <= kMostUprightBytes;
    if (!plan || !is_worthwhile) {
        return std::nullopt;
    }
    const std::optional<io::DctCoding> coding =
        pixels >= kLeastJpegPixels ? times.reading.of([&] { return file.share(); }) : std::nullopt;
    if (!coding && orientation == 1) {
        return std::nullopt;
    }

    std::optional<Tensor> picture =
        coding && !decodes_fully ? from_reduced_jpeg(*start, stored, file, *coding, context, times)
                                 : std::nullopt;
    if (!picture) {
        picture = allocated(small);
        const int threads = sylvite_context_threads(context);
        if (coding) {
            run_on_jpeg(*plan, file, *coding, 1, *picture, threads, times);
        } else {
            run_in_strips(*plan, std::array{source_of(file)}, std::array{sink_of(*picture, 0)},
                          threads, times);
        }
    }
    const Tensor turned = io::upright(*picture, orientation, context);
    // A letterbox is called again, on a picture that already fits, and so only pads it.
    const size_t resizing = start->calls.size() - 1;
    const size_t done = resizing + (fitted.steps[resizing].call.op == &describe::resize() ? 1 : 0);
    return Thumbnail{turned,
                     {fitted.chain,
                      fitted.chain.calls().subspan(done),
                      {type_of(turned)},
                      done > 0 ? fitted.steps[done - 1].meaning : file.meaning()}};
}

} // namespace sylvite
