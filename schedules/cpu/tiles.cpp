#include "schedules/cpu/tiles.h"

#include "schedules/rewriting/definitions.h"
#include "schedules/rewriting/rewriting.h"
#include "schedules/stages/instructions.h"

namespace sylvite::cpu {
namespace {

using stages::PlacedStage;

constexpr int kTileChannels = 64;
// Storing a stage costs about four operations: the store, and the misalignment of the loads.
constexpr stages::Processor kProcessor{.has_vectors = true, .cost_of_storing = 4};

Type widest_type(const std::vector<PlacedStage> &stages) {
    Type widest = Halide::UInt(8);
    for (const PlacedStage &stage : stages) {
        if (stage.is_image() && stage.func.types()[0].bits() > widest.bits()) {
            widest = stage.func.types()[0];
        }
    }
    return widest;
}

// Returns the widest type in a rewritten stage, and in the sums that are inlined into it.
Type widest_type(const std::vector<PlacedStage> &stages, const PlacedStage &stage,
                 const Var &axis) {
    Type widest = stages::widest_in(rewriting::values_of(stage.func.function()), axis);
    for (const stages::Call &call : stage.calls) {
        const PlacedStage &callee = stages[call.callee];
        if (callee.is_image() && !callee.is_stored()) {
            widest = std::ranges::max({widest, widest_type(stages, callee, axis)}, {}, &Type::bits);
        }
    }
    return widest;
}

// A rewritten stage fills whole registers of the type that it stores, as long as its widest type
// then takes no more than four. A sum over taps has that many, and so has any other long chain of
// steps, to hide their latency. A formula so wide that it fills the registers has one.
int usual_vectors(const PlacedStage &stage, Type widest, const TiledShape &shape) {
    if (shape.vector_axis == VectorAxis::channels) {
        return 1;
    }
    // Each lane of a gather is code of its own, and many of them spill whatever else is in
    // registers.
    if (stage.gathers() >=
        stages::kManyGathers *
            std::max(shape.vector_axis == VectorAxis::pixels ? shape.channels : 1, 1)) {
        return 1;
    }
    const int narrowest = std::ranges::min(stage.func.types(), {}, &Type::bytes).bytes();
    const bool is_of_pixels = shape.vector_axis == VectorAxis::pixels;
    const stages::Steps steps = stages::steps_in(rewriting::values_of(stage.func.function()), x);
    const int least = stage.sums_taps || steps.is_long_chain() ? 4
                      : is_of_pixels || steps.is_wide()        ? 1
                                                               : 2;
    // Where few registers are written after many taps, more at once make the loop's own cost less.
    if (widest.bytes() == 2 && narrowest == 1 && stage.calls.size() > 4 && least > 1) {
        return 4;
    }
    return std::min({std::max(widest.bytes() / narrowest, least), widest.bytes(), 4});
}

// Each row of a stage has a cost of its own, so rows are as long as the caches allow. Rings should
// fit the first level, and whole tiles the second. Stages that are many channels deep may not fit
// even the second, and then make the tile smaller.
void fit_tiles(GroupKnobs &knobs, const std::vector<PlacedStage> &stages, const TiledShape &shape) {
    constexpr int64_t kRingBytes = 20 << 10;
    constexpr int64_t kTileBytes = 256 << 10;
    constexpr int64_t kMostBytes = 640 << 10;
    constexpr int kStep = 256;
    constexpr int kNarrowest = 64;
    const auto bytes_in = [&](Placement placement, int64_t width, int64_t height) {
        const int64_t channels = shape.vector_axis == VectorAxis::pixels ? shape.channels : 1;
        const auto extents =
            stages::estimate_extents(stages, {kStep, kStep, 0}, {width, height, channels});
        int64_t bytes = 0;
        for (size_t i = 0; i < stages.size(); ++i) {
            bytes += stages[i].placement == placement ? bytes_of(stages[i], extents[i]) : 0;
        }
        return bytes;
    };
    const int height = std::max(knobs.tile_height, 64);
    const int64_t in_rings = bytes_in(Placement::rows, kStep, 1);
    const int64_t in_tiles = bytes_in(Placement::tile, kStep, height);
    const int64_t steps =
        std::min({kRingBytes / (in_rings + 1), kTileBytes / (in_tiles + 1), int64_t{8}});
    if (steps * kStep > knobs.tile_width) {
        knobs.tile_width = static_cast<int>(steps) * kStep;
        knobs.tile_height = height;
    }
    const auto bytes = [&] {
        return bytes_in(Placement::rows, knobs.tile_width, 1) +
               bytes_in(Placement::tile, knobs.tile_width, knobs.tile_height);
    };
    const auto is_deep = [](const stages::Extents &extents) { return extents[2] > 4; };
    if (bytes() > kMostBytes &&
        std::ranges::any_of(stages::estimate_extents(stages, {kStep, kStep, 0}, {kStep, 1, 1}),
                            is_deep)) {
        while (bytes() > kTileBytes && knobs.tile_width >= 2 * kNarrowest) {
            knobs.tile_width = knobs.tile_width / 2 / kNarrowest * kNarrowest;
        }
        while (bytes() > kTileBytes && in_tiles > 0 && knobs.tile_height > 16) {
            knobs.tile_height /= 2;
        }
    }
}

GroupKnobs usual_knobs(const TiledShape &shape, const std::vector<PlacedStage> &stages) {
    const auto stored = std::ranges::count_if(
        stages, [](const PlacedStage &stage) { return stage.is_stored() && !stage.is_lookup(); });
    const bool looks_up = std::ranges::any_of(stages, &PlacedStage::is_lookup);
    const bool slides = std::ranges::count(stages, Placement::tile, &PlacedStage::placement) == 0;
    const bool turns = std::ranges::any_of(stages, &PlacedStage::turns);
    GroupKnobs usual{
        .tile_width = stored == 0             ? (looks_up ? 2048 : 16384)
                      : stored <= 4 && slides ? 768
                                              : 512,
        .tile_height = stored == 0 ? 8
                                   : static_cast<int>(std::clamp<int64_t>(8 * shape.halo,
                                                                          slides ? 64 : 32, 512)),
        .vectors = widest_type(stages).bits() >= 32 ||
                           widest_type(stages).bits() > stages.back().func.types()[0].bits()
                       ? 2
                       : 1,
        .prefetch = stored == 0 ? 2048 : 0,
        .unrolled_rows = 1,
        .prefetch_rows = stored == 0 || turns ? 0 : 2};
    if (turns) {
        usual.tile_width = 256;
        usual.tile_height = 32;
    }
    if (shape.vector_axis == VectorAxis::pixels) {
        usual.vectors = 1;
    } else if (shape.vector_axis == VectorAxis::channels) {
        usual.tile_width = 64;
        usual.vectors = 1;
    }
    const PlacedStage &last = stages.back();
    if (shape.rewrites) {
        usual.vectors = usual_vectors(last, widest_type(stages, last, x), shape);
        if (stored > 0 && !turns && shape.vector_axis != VectorAxis::channels) {
            fit_tiles(usual, stages, shape);
        }
    }
    // Taps that read the tensor's rows where they lie would each fetch rows that another has read.
    if (std::ranges::any_of(stages, [](const PlacedStage &stage) {
            return stage.reads_tensor && stage.repeats > 2;
        })) {
        usual.prefetch_rows = 0;
    }
    // A row of a column reduction is much work, so each is a task. It reads several rows at once,
    // in runs that must be some KiB long for a prefetcher to follow them.
    if (std::ranges::any_of(stages, [](const PlacedStage &stage) {
            return stage.is_stored() && stage.name() == stages::kColumnReduction;
        })) {
        const bool reads_bytes = std::ranges::any_of(stages, [](const PlacedStage &stage) {
            return stage.reads_tensor && stage.func.types()[0].bytes() == 1;
        });
        usual.tile_width = shape.vector_axis == VectorAxis::channels ? 16
                           : reads_bytes                             ? 8192
                                                                     : 2048;
        usual.tile_height = 1;
        usual.prefetch = reads_bytes ? 256 : 0;
        usual.prefetch_rows = 0;
    }
    if ((last.halves_rows ||
         (shape.rewrites && std::ranges::any_of(stages, &PlacedStage::alternates_rows))) &&
        shape.vector_axis != VectorAxis::channels) {
        usual.unrolled_rows = 2;
    }
    return usual;
}

class TileScheduler {
public:
    TileScheduler(Tiled &tiled, const TiledShape &shape, const Target &target)
        : tiled_(tiled), shape_(shape), target_(target),
          axis_(shape.vector_axis == VectorAxis::channels ? c : x),
          lanes_(lanes_of(shape.rewrites ? widest_type(tiled.stages, tiled.stages.back(), axis_)
                                         : widest_type(tiled.stages),
                          target) *
                 tiled.knobs.vectors) {
        if (shape.vector_axis != VectorAxis::channels) {
            tiled.knobs.tile_width = (tiled.knobs.tile_width + lanes_ - 1) / lanes_ * lanes_;
        }
    }

    void run(const Func &result) {
        schedule_result(result);
        for (const PlacedStage &stage : tiled_.stages) {
            if (stage.placement == Placement::table) {
                schedule_table(stage);
            } else if (stage.is_lookup() && stage.is_stored()) {
                schedule_lookup(stage);
            } else if (stage.is_stored() && stage.name() == stages::kColumnReduction) {
                schedule_column_reduction(stage);
            } else if (stage.turns) {
                schedule_turn(stage);
            } else if (stage.is_stored() && !feeds_turn(stage)) {
                // A sum over taps stays in registers until it is whole.
                const bool sums = stage.func.has_update_definition() && !stage.has_patches();
                schedule_stored(sums ? Func(stage.func).in() : stage.func, stage);
            }
        }
    }

private:
    // Only the last store is guarded, so that the work before it is always in whole vectors.
    void schedule_result(Func result) {
        const Var tile_x("tile_x");
        const Var tile_y("tile_y");
        const Var tile_c("tile_c");
        // Tiles count whole vectors, so that one at the edge runs only those that it needs.
        result.split(axis_, axis_, lane_, lanes_, TailStrategy::GuardWithIf).vectorize(lane_);
        const int rows = tiled_.knobs.unrolled_rows;
        if (rows > 1) {
            result.split(y, y, line_, rows, TailStrategy::GuardWithIf).reorder(line_, x, y);
        }
        result.tile(x, y, tile_x, tile_y, x, y,
                    tiled_.knobs.tile_width / (axis_.same_as(x) ? lanes_ : 1),
                    (tiled_.knobs.tile_height + rows - 1) / rows, TailStrategy::GuardWithIf);
        std::vector<Var> tasks{tile_x, tile_y, c, n};
        tiled_.tile_channels = 1;
        if (shape_.vector_axis == VectorAxis::channels) {
            const int vectors = (kTileChannels + lanes_ - 1) / lanes_;
            tiled_.tile_channels = vectors * lanes_;
            result.split(c, tile_c, c, vectors, TailStrategy::GuardWithIf)
                .reorder(lane_, c, x, y, tile_c, tile_x, tile_y, n);
            tasks = {tile_c, tile_x, tile_y, n};
        }
        if (shape_.vector_axis == VectorAxis::pixels) {
            tiled_.tile_channels = shape_.channels;
            result.bound(c, 0, shape_.channels)
                .reorder(lane_, c, x, y, tile_x, tile_y, n)
                .unroll(c);
            tasks = {tile_x, tile_y, n};
        }
        if (rows > 1) {
            result.unroll(line_);
            if (shape_.vector_axis == VectorAxis::channels) {
                result.reorder(lane_, line_, c, x);
            } else if (shape_.vector_axis == VectorAxis::pixels) {
                result.reorder(lane_, c, line_, x);
            }
        }
        if (shape_.is_scratch) {
            tasks.resize(2);
        }
        tile_ = {result, run_in_parallel(result, tasks)};
        row_ = {result, y};
        result.never_partition_all().partition(axis_, Halide::Partition::Auto);

        const PlacedStage &last = tiled_.stages.back();
        Func value = last.func;
        value.compute_at(result, axis_).bound_extent(axis_, lanes_).store_in(MemoryType::Register);
        // Even and odd columns, and rows, are computed apart. Their choices are then made when
        // compiling, and what they have in common is computed once.
        if (last.has_phases && axis_.same_as(x) && lanes_ > 2) {
            const Var phase("phase");
            value.align_bounds(x, 2).split(x, x, phase, 2).unroll(phase);
        }
        if ((last.halves_rows && rows % 2 == 0) || pairs_rows(last)) {
            value.align_bounds(y, 2);
        }
        value.vectorize(axis_);
        for (const Var &other : {x, y, c, n}) {
            if (!other.same_as(axis_)) {
                value.bound_extent(other, other.same_as(c)   ? tiled_.tile_channels
                                          : other.same_as(y) ? rows
                                                             : 1);
            }
        }
        if (rows > 1) {
            value.unroll(y);
        }
        if (shape_.vector_axis == VectorAxis::pixels) {
            value.unroll(c);
        }
    }

    void schedule_table(const PlacedStage &placed) const {
        Func table = placed.func;
        table.compute_root();
        if (placed.name() == stages::kPaddedTable) {
            table.bound_storage(x, stages::kPaddedTableSize);
        }
        for (Stage stage : definitions_of(table)) {
            if (table.dimensions() > 0) {
                stage.never_partition_all().vectorize(
                    table.args()[0], lanes_of(Halide::UInt(16), target_), TailStrategy::RoundUp);
            }
        }
    }

    void schedule_lookup(const PlacedStage &stage) const {
        const PlacedStage *host = &stage;
        while (host->is_lookup()) {
            host = &tiled_.stages[host->reader];
        }
        Func indices = stage.func;
        indices.compute_at(host == &tiled_.stages.back() ? row_ : LoopLevel(host->func, y));
        if (stage.name() == stages::kStagedEntry) {
            indices.unroll(x, 8, TailStrategy::RoundUp).never_partition_all();
            return;
        }
        indices.split(x, x, lane_, lanes_for(stage), TailStrategy::RoundUp).vectorize(lane_);
        if (shape_.vector_axis == VectorAxis::pixels && stage.reads_pixels) {
            unroll_channels(indices, x);
        }
        if (pairs_rows(stage)) {
            indices.align_bounds(y, 2).split(y, y, line_, 2, TailStrategy::RoundUp).unroll(line_);
        }
        indices.never_partition_all().partition(x, Halide::Partition::Auto);
    }

    void unroll_channels(Stage definition, const Var &axis) const {
        const Var channel("channel");
        definition.split(c, c, channel, 4, TailStrategy::GuardWithIf)
            .reorder(lane_, channel, axis, axis.same_as(x) ? y : x)
            .unroll(channel);
    }

    // Odd and even rows are then computed apart, with their choices made when compiling.
    [[nodiscard]] bool pairs_rows(const PlacedStage &stage) const {
        const bool alternates = stage.alternates_rows ||
                                std::ranges::any_of(stage.calls, [&](const stages::Call &call) {
                                    return tiled_.stages[call.callee].is_lookup() &&
                                           pairs_rows(tiled_.stages[call.callee]);
                                });
        return alternates && tiled_.knobs.unrolled_rows % 2 == 0 && axis_.same_as(x) &&
               !stage.is_transposed();
    }

    [[nodiscard]] int lanes_for(const PlacedStage &stage) const {
        if (stage.is_transposed()) {
            return lanes_of(stage.func.types()[0], target_);
        }
        if (!shape_.rewrites) {
            return lanes_;
        }
        const Type widest = widest_type(tiled_.stages, stage, axis_);
        return lanes_of(widest, target_) * usual_vectors(stage, widest, shape_);
    }

    [[nodiscard]] bool feeds_turn(const PlacedStage &stage) const {
        return std::ranges::any_of(tiled_.stages, [&](const PlacedStage &other) {
            return other.turns && &tiled_.stages[other.calls[0].callee] == &stage;
        });
    }

    // Square blocks are transposed in registers.
    void schedule_turn(const PlacedStage &stage) const {
        const PlacedStage &source = tiled_.stages[stage.calls[0].callee];
        Func transposed = stage.func;
        Func stored = Func(source.func).in(transposed);
        schedule_stored(stored, source);
        const int side = lanes_of(transposed.type(), target_);
        const Var along = transposed.args()[0];
        const Var across = transposed.args()[1];
        const Var line("line");
        transposed.compute_at(tile_)
            .align_storage(along, side)
            .tile(along, across, lane_, line, side, side, TailStrategy::RoundUp)
            .never_partition_all()
            .vectorize(lane_)
            .unroll(line);
        stored.in(transposed)
            .compute_at(transposed, along)
            .reorder_storage(along, across, c, n)
            .vectorize(across)
            .unroll(along);
    }

    void schedule_stored(Func func, const PlacedStage &stage) const {
        const Var axis = stage.is_transposed() ? y : axis_;
        const int lanes = lanes_for(stage);
        func.store_at(tile_)
            .compute_at(stage.placement == Placement::rows ? row_ : tile_)
            .align_storage(axis, lanes);
        if (axis.same_as(c)) {
            func.reorder_storage(c, x, y, n);
        } else if (stage.halves_columns) {
            func.align_bounds(x, 2);
        }
        const int rows = tiled_.knobs.unrolled_rows;
        if (pairs_rows(stage)) {
            func.align_bounds(y, 2);
        }
        const std::vector<Stage> definitions = definitions_of(func);
        for (int i = 0; i < std::ssize(definitions); ++i) {
            Stage definition = definitions[i];
            if (axis.same_as(c)) {
                definition.reorder(c, x);
            }
            if (i > 0) {
                schedule_patch(func, i - 1, lanes);
                continue;
            }
            definition.split(axis, axis, lane_, lanes, TailStrategy::RoundUp).vectorize(lane_);
            if (shape_.vector_axis == VectorAxis::pixels && stage.reads_pixels) {
                unroll_channels(definition, axis);
            }
            // Neighbouring rows then share their loads, or make their choices when compiling.
            if (pairs_rows(stage)) {
                definition.split(y, y, line_, 2, TailStrategy::RoundUp).unroll(line_);
            } else if (rows > 1 && axis.same_as(x) && !stage.reads_pixels) {
                definition.split(y, y, line_, rows, TailStrategy::GuardWithIf)
                    .reorder(line_, x, y)
                    .unroll(line_);
            }
            definition.never_partition_all().partition(axis, Halide::Partition::Auto);
        }
    }

    // A row of totals stays in the first-level cache while the rows stream past it. With the loop
    // over rows innermost, there would be more streams than a prefetcher follows.
    void schedule_column_reduction(const PlacedStage &stage) const {
        Func total = stage.func;
        const int lanes = lanes_for(stage);
        total.compute_at(stage.placement == Placement::rows ? row_ : tile_)
            .align_storage(axis_, lanes);
        if (axis_.same_as(c)) {
            total.reorder_storage(c, x, y, n).reorder(c, x);
        }
        total.vectorize(axis_, lanes, TailStrategy::RoundUp).never_partition_all();
        Stage update = total.update();
        update.split(axis_, axis_, lane_, lanes, TailStrategy::RoundUp).vectorize(lane_);
        std::vector<VarOrRVar> order{lane_, axis_, axis_.same_as(x) ? c : x};
        if (shape_.vector_axis == VectorAxis::pixels) {
            const Var channel("channel");
            update.split(c, c, channel, 4, TailStrategy::GuardWithIf).unroll(channel);
            order.insert(order.begin() + 1, channel);
        }
        const std::vector<RVar> taps = total.rvars();
        order.insert(order.end(), taps.begin(), taps.end());
        update.reorder(order).never_partition_all().partition(axis_, Halide::Partition::Auto);
    }

    // Halide trims the loops of a patch to where its condition holds.
    void schedule_patch(Func func, int update, int lanes) const {
        Stage patch = func.update(update);
        const RVar step = func.rvars(update).front();
        if (axis_.same_as(c)) {
            patch.reorder(c, x, step);
        } else {
            patch.reorder(x, step);
        }
        if (!ir::expr_uses_var(func.function().update(update).predicate(), axis_.name())) {
            patch.vectorize(axis_, lanes, TailStrategy::RoundUp);
        }
        patch.never_partition_all();
    }

    Tiled &tiled_;
    const TiledShape &shape_;
    const Target &target_;
    Var axis_, lane_{"lane"}, line_{"unrolled_row"};
    int lanes_;
    LoopLevel tile_, row_;
};

} // namespace

Tiled schedule_tiles(const StagedOutput &kept, const TiledShape &shape, GroupKnobs knobs,
                     const Target &target) {
    Tiled tiled{};
    if (shape.rewrites) {
        const bool holds_pixels = shape.vector_axis == VectorAxis::pixels;
        const rewriting::Kernel kernel{.result = kept.value,
                                       .channels = holds_pixels ? shape.channels : 0,
                                       .few_channels = shape.vector_axis == VectorAxis::flat ||
                                                       (shape.channels > 0 && shape.channels <= 4),
                                       .has_rows = shape.vector_axis != VectorAxis::channels};
        const auto [chosen, scheduled] =
            rewriting::rewrite(kernel, knobs.stages, kProcessor, target);
        tiled = {.chosen = chosen, .stages = scheduled};
    } else {
        tiled.chosen = tiled.stages =
            stages::place_stages(stages::stages_behind(kept.value), knobs.stages, kProcessor);
    }
    fill_in(knobs, usual_knobs(shape, tiled.stages));
    tiled.knobs = std::move(knobs);
    TileScheduler(tiled, shape, target).run(kept.result);
    return tiled;
}

bool has_masked_loads(Type type, const Target &target) {
    return target.has_feature(Target::AVX512_Skylake) ||
           (target.has_feature(Target::AVX2) && type.bits() >= 32);
}

} // namespace sylvite::cpu
