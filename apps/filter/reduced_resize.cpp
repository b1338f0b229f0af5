#include "apps/filter/reduced_resize.h"

#include "apps/picture/samples.h"
#include "runtime/dispatch/by_name.h"

#include <atomic>
#include <cmath>
#include <mutex>

namespace sylvite {
namespace {

// Detail within a cell is lost, and the error falls with the square of the cells to a pixel of the
// result. With 5 it is about half a level on white noise. The box of `area` has hard edges, which
// cut through cells, so it needs more.
constexpr double kCellsPerPixel = 5, kCellsPerPixelOfArea = 12;
// A file with more bits per pixel than this holds stronger noise, and needs more in proportion.
constexpr double kUsualBitsPerPixel = 4.5;
// Colour has less fine detail than brightness, and needs fewer.
constexpr double kColourShare = 0.8;
// Clipped ripples show in cells of 2 pixels, but small print hides them in larger ones. Their
// effect on the mean is up to about 1/40 of the bits per pixel times the quantiser, so larger cells
// are used only where that product is below this.
constexpr double kMostHiddenRipple = 32;
// Such a file also has little fine detail, unless its quality is very high. Cells of 4 and 8 then
// need only this many to a pixel.
constexpr double kCellsPerPixelWhenPlain = 2.6, kMostPlainBitsPerPixel = 3;
// This bounds the memory that finding the weights takes.
constexpr int64_t kMostTaps = 256;

// A sample within this many levels of black or white is taken to be clipped. Its ripple is its
// largest step to a neighbour, up to the quantiser.
constexpr int kNearLimit = 5;
// On text, line art and overexposed photographs, errors reach a level from a mean ripple of 2.7.
constexpr double kMostMeanRipple = 2;
// Coarser colour strays further out of range, and its errors reach a level from about half that.
constexpr double kMostMeanRippleOfCoarseColour = 1;
// Ripples are sampled at these steps, which have no factor in common with the side of a block.
constexpr int64_t kRowStep = 7, kColumnStep = 11;

// The cells that one pixel of the result reads. Their slopes reach one further on each side.
int64_t taps_of(const ResizedAxis &axis, int64_t radius, int side) {
    return static_cast<int64_t>(2 * static_cast<double>(radius) * axis.ratio() / side) + 6;
}

// The weights of the cells along one axis.
//
// The full picture is modelled as a straight line through each cell's mean, with the slope between
// its neighbours' means. That is linear in the cells, and so is the resize of it. To find the
// weights, the operator itself resizes one column for each of `taps` combs: comb t is the model of
// cells that are 1 where their index is t modulo `taps`, and no pixel reads two teeth of a comb.
class CellWeights {
public:
    CellWeights(int64_t radius, const ResizedAxis &axis, int side, int64_t cells)
        : axis_(axis), side_(side), cells_(cells), taps_(taps_of(axis, radius, side)) {
        for (int64_t pixel = 0; pixel < axis.result; ++pixel) {
            windows_.push_back(window_of(pixel));
        }
    }

    // This must be called before `weights`.
    void find_weights(const language::BoundCall &resize) {
        Arguments arguments = resize.arguments;
        arguments.set(arguments.index_of("size"), Value::of_list(std::array{axis_.result, taps_}));
        const Tensor resized(dtype_of<float>(), {axis_.result, taps_});
        const Context context;
        context.set_threads(1);
        apply_into(*resize.op, context, std::array{combs()}, arguments, std::array{resized});
        weights_.resize(resized.size());
        for (int64_t pixel = 0; pixel < axis_.result; ++pixel) {
            const IndexRange read = window(pixel);
            for (int64_t cell = read.begin; cell < read.end; ++cell) {
                weights_[pixel * taps_ + cell - read.begin] =
                    resized.data<float>()[pixel * taps_ + cell % taps_];
            }
        }
    }

    // The cells that a pixel reads, and a weight for each.
    [[nodiscard]] IndexRange window(int64_t pixel) const { return windows_[pixel]; }
    [[nodiscard]] const float *weights(int64_t pixel) const { return &weights_[pixel * taps_]; }

    // The cells that lie under these pixels. No cell lies under two.
    [[nodiscard]] IndexRange cells_under(IndexRange pixels) const {
        return {cell_at(2 * pixels.begin), cell_at(2 * pixels.end)};
    }

private:
    [[nodiscard]] int64_t cell_at(int64_t half_pixels) const {
        return (axis_.source.begin + half_pixels * axis_.source.count() / (2 * axis_.result)) /
               side_;
    }

    [[nodiscard]] IndexRange window_of(int64_t pixel) const {
        const int64_t first = cell_at(2 * pixel + 1) - taps_ / 2;
        return {std::max<int64_t>(first, 0), std::min(first + taps_, cells_)};
    }

    [[nodiscard]] Tensor combs() const {
        Tensor made(dtype_of<float>(), {axis_.source.count(), taps_});
        auto *row = made.data<float>();
        std::fill_n(row, made.size(), 0.F);
        for (int64_t at = axis_.source.begin; at < axis_.source.end; ++at, row += taps_) {
            const int64_t cell = at / side_;
            const int64_t before = std::max<int64_t>(cell - 1, 0);
            const int64_t after = std::min(cell + 1, cells_ - 1);
            const float rise = static_cast<float>(2 * (at % side_) + 1 - side_) /
                               static_cast<float>(2 * (after - before) * side_);
            row[cell % taps_] += 1;
            row[after % taps_] += rise;
            row[before % taps_] -= rise;
        }
        return made;
    }

    ResizedAxis axis_;
    int side_;
    int64_t cells_, taps_;
    std::vector<IndexRange> windows_;
    std::vector<float> weights_;
};

// `cells` holds the rows from `top`.
struct CellRows {
    const StripView &cells;
    int64_t top;

    [[nodiscard]] const uint8_t *operator[](int64_t y) const {
        return reinterpret_cast<const uint8_t *>(cells.row(y - top));
    }
};

// Sums the weighted rows, four at a pass so that the sums are seldom loaded and stored.
void sum_down(const CellRows &rows, IndexRange window, const float *weights, int64_t count,
              float *__restrict sums) {
    std::fill_n(sums, count, 0.F);
    for (int64_t y = window.begin; y < window.end;) {
        std::array<const uint8_t *, 4> from{};
        std::array<float, 4> weight{};
        from.fill(rows[y]);
        size_t taken = 0;
        for (; y < window.end && taken < from.size(); ++y) {
            from[taken] = rows[y];
            weight[taken] = weights[y - window.begin];
            taken += weight[taken] != 0 ? 1 : 0;
        }
        for (int64_t x = 0; taken > 0 && x < count; ++x) {
            const auto term = [&](size_t i) { return weight[i] * static_cast<float>(from[i][x]); };
            sums[x] += (term(0) + term(1)) + (term(2) + term(3));
        }
    }
}

// A pixel's channels are summed as one vector, which may read and write up to 3 floats past a row.
using PixelSums = float __attribute__((vector_size(16), aligned(4), may_alias));

void sum_across(const float *cells, const CellWeights &columns, int64_t width, int64_t channels,
                float *pixels) {
    for (int64_t x = 0; x < width; ++x) {
        const IndexRange window = columns.window(x);
        const float *weights = columns.weights(x);
        PixelSums sums{};
        for (int64_t cell = window.begin; cell < window.end; ++cell) {
            sums += weights[cell - window.begin] *
                    *reinterpret_cast<const PixelSums *>(cells + cell * channels);
        }
        *reinterpret_cast<PixelSums *>(pixels + x * channels) = sums;
    }
}

class ReducedResize {
public:
    ReducedResize(const language::BoundCall &resize, int64_t radius, const ResizedAxes &axes,
                  const io::DctCoding &coding, int side, const TensorType &reduced)
        : resize_(resize), rows_(radius, axes[0], side, reduced.extents[0].value()),
          columns_(radius, axes[1], side, reduced.extents[1].value()), result_(reduced),
          quantiser_(static_cast<int>(std::ceil(coding.quantiser))) {
        result_.extents[1] = axes[1].result;
        const int64_t samples = rows_.cells_under({0, axes[0].result}).count() *
                                columns_.cells_under({0, axes[1].result}).count() *
                                reduced.extents[2].value();
        const double most_mean =
            coding.colour_coarseness > 1 ? kMostMeanRippleOfCoarseColour : kMostMeanRipple;
        most_ripple_ = static_cast<int64_t>(most_mean * static_cast<double>(samples) /
                                            (kRowStep * kColumnStep));
    }

    [[nodiscard]] IndexRange needs(IndexRange wanted) const {
        return {rows_.window(wanted.begin).begin, rows_.window(wanted.end - 1).end};
    }

    // Several threads may call this, on different rows.
    StripView run(const StripView &needed, IndexRange wanted, StripBuffer &buffer) {
        const CellRows cells{needed, needs(wanted).begin};
        // The total only grows, so the verdict does not depend on how the rows are shared out.
        ripple_ += ripple_under(cells, wanted);
        if (ripple_ > most_ripple_) {
            throw ClippedDetail();
        }
        // Finding them only now lets another decoder skip its rows in the meantime.
        std::call_once(has_weights_, [&] {
            rows_.find_weights(resize_);
            columns_.find_weights(resize_);
        });
        const StripView made = buffer.view(result_, wanted.count());
        const int64_t channels = made.channels();
        std::vector<float> sums(needed.width() * channels + 3);
        std::vector<float> pixels(made.width() * channels + 3);
        for (int64_t y = wanted.begin; y < wanted.end; ++y) {
            sum_down(cells, rows_.window(y), rows_.weights(y), needed.width() * channels,
                     sums.data());
            sum_across(sums.data(), columns_, made.width(), channels, pixels.data());
            store_samples<float>(std::span(pixels).first(made.width() * channels), 1, made.type(),
                                 made.row(y - wanted.begin));
        }
        return made;
    }

private:
    [[nodiscard]] int64_t ripple_under(const CellRows &cells, IndexRange wanted) const {
        const IndexRange down = rows_.cells_under(wanted);
        const IndexRange across = columns_.cells_under({0, result_.extents[1].value()});
        const int64_t channels = cells.cells.channels();
        int64_t total = 0;
        // The last row is left out, as it may have none below it.
        const int64_t end = std::min(down.end, needs(wanted).end - 1);
        for (int64_t y = (down.begin + kRowStep - 1) / kRowStep * kRowStep; y < end;
             y += kRowStep) {
            const uint8_t *row = cells[y];
            const uint8_t *above = cells[std::max<int64_t>(y - 1, 0)];
            const uint8_t *below = cells[y + 1];
            for (int64_t x = across.begin + 1 + y % kColumnStep; x + 1 < across.end;
                 x += kColumnStep) {
                for (int64_t at = x * channels; at < (x + 1) * channels; ++at) {
                    const int own = row[at];
                    if (own <= kNearLimit || own >= UINT8_MAX - kNearLimit) {
                        const auto [low, high] = std::minmax(
                            {above[at], below[at], row[at - channels], row[at + channels]});
                        total += std::min(std::max(high - own, own - low), quantiser_);
                    }
                }
            }
        }
        return total;
    }

    language::BoundCall resize_;
    CellWeights rows_, columns_;
    std::once_flag has_weights_;
    TensorType result_; // Its height is not used.
    int quantiser_;
    int64_t most_ripple_ = 0;
    std::atomic<int64_t> ripple_ = 0;
};

} // namespace

int cell_side_for(const language::BoundCall &resize, int64_t radius, const ResizedAxes &axes,
                  const io::DctCoding &coding) {
    const bool is_area = resize.arguments.word("method") == "area";
    if (!is_area && !resize.arguments.flag("antialias")) {
        return 1;
    }
    const double cells = (is_area ? kCellsPerPixelOfArea : kCellsPerPixel) *
                         std::max({1.0, kColourShare * coding.colour_coarseness,
                                   coding.bits_per_pixel / kUsualBitsPerPixel});
    const bool may_ripple = coding.bits_per_pixel * coding.quantiser > kMostHiddenRipple;
    const bool is_plain = !may_ripple && !is_area && coding.colour_coarseness == 1 &&
                          coding.bits_per_pixel <= kMostPlainBitsPerPixel;
    const double ratio = std::min(axes[0].ratio(), axes[1].ratio());
    int side = may_ripple ? 2 : 8;
    while (side > 1 && side * (is_plain && side > 2 ? kCellsPerPixelWhenPlain : cells) > ratio) {
        side /= 2;
    }
    const int64_t taps = std::max(taps_of(axes[0], radius, side), taps_of(axes[1], radius, side));
    return taps <= kMostTaps ? side : 1;
}

StripPlan plan_reduced_resize(const language::BoundCall &resize, int64_t radius,
                              const ResizedAxes &axes, const io::DctCoding &coding, int cell_side,
                              const TensorType &reduced) {
    const auto shared =
        std::make_shared<ReducedResize>(resize, radius, axes, coding, cell_side, reduced);
    const auto new_filter = [shared]() -> StripPlan::Filter {
        return [shared, buffer = std::make_shared<StripBuffer>()](
                   sylvite_context *, const StripPlan::Strips &needed, IndexRange wanted) {
            return StripPlan::Strips{shared->run(needed[0], wanted, *buffer)};
        };
    };
    return {.rows = {0, axes[0].result},
            .needs = [shared](IndexRange wanted) { return shared->needs(wanted); },
            .bytes = [shared, row = row_bytes(reduced)](
                         IndexRange wanted) { return shared->needs(wanted).count() * row; },
            .new_filter = new_filter};
}

} // namespace sylvite
