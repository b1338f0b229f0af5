#include "schedules/gpu/tiles.h"

#include "runtime/base/error.h"
#include "schedules/rewriting/inlining.h"

#include <numeric>

namespace sylvite::gpu {
namespace {

using ir::is_const_one;
using stages::Extents;
using stages::PlacedStage;

constexpr int kUsualThreads = 256;
constexpr int kMostThreads = 1024;
constexpr int kMostThreadsDeep = 64;
// The budget is short of the 48 KiB that a block may have, as tiles at an edge differ from the
// estimate.
constexpr int64_t kSharedBudget = 42 << 10;
// If a stage's halo makes it more than this many times the tile, a trip through device memory is
// cheaper than sharing it.
constexpr int64_t kMostGrowth = 6;

// Storing a stage costs a store, a barrier and loads in shared memory. Without sharing, it costs a
// launch and a trip through device memory.
constexpr stages::Processor kWithSharing{.has_vectors = false, .cost_of_storing = 8};
constexpr stages::Processor kWithoutSharing{.has_vectors = false, .cost_of_storing = 64};

// Threads run along c, then x, then y, so that a warp's accesses are dense in either layout.
struct Block {
    Expr channels, columns, rows;
    // This is the number of channels if one thread computes them all, and otherwise 0.
    int pixel_channels = 0;
    int thread_rows = 1;

    [[nodiscard]] Extents tile() const {
        const auto usual = [](const Expr &value, int64_t fallback) {
            return literal(value).value_or(fallback);
        };
        return {usual(columns, kWarp), usual(rows, 1) * thread_rows,
                std::max<int64_t>(usual(channels, 1), pixel_channels)};
    }
};

Block block_for(const TiledShape &shape, const GroupKnobs &knobs, bool shares, bool is_result) {
    Block block{.channels = 1};
    if (shape.holds_pixels && is_result) {
        block.pixel_channels = static_cast<int>(literal(shape.channels).value_or(1));
    } else if (!shares) {
        block.channels = select(shape.is_interleaved, clamp(shape.channels, 1, kWarp), 1);
    } else if (is_const_one(shape.is_interleaved)) {
        // Eight floats fill a 32-byte sector, and leave shared memory for rows and columns.
        block.channels =
            static_cast<int>(std::clamp<int64_t>(literal(shape.channels).value_or(4), 1, 8));
    }
    const Expr &depth = block.channels;
    block.columns = knobs.block_width > 0
                        ? knobs.block_width
                        : select(depth == 1, 64, depth <= 4, 32, depth <= 8, 16, 8);
    if (!shares && is_result) {
        block.columns = min(block.columns, shape.width);
    }
    block.rows = knobs.block_height > 0
                     ? knobs.block_height
                     : min(kUsualThreads / (depth * block.columns), kMostThreadsDeep);
    for (Expr *side : {&block.channels, &block.columns, &block.rows}) {
        *side = ir::simplify(max(*side, 1));
    }
    return block;
}

void in_registers(Func func, int rows, int channels) {
    func.store_in(MemoryType::Register)
        .bound_extent(x, 1)
        .bound_extent(y, rows)
        .bound_extent(c, channels)
        .bound_extent(n, 1);
}

// For each stage, this lists the kernels that compute or read it, named by the stages at their
// roots.
using Owners = std::vector<std::set<int>>;

struct Sharing {
    std::vector<Placement> placements;
    Owners owners;

    [[nodiscard]] auto launches() const { return std::ranges::count(placements, Placement::table); }
};

// Returns the most that a tile needs of each stage, or 0 where that follows from run-time sizes.
std::vector<Extents> steady_extents(std::span<const PlacedStage> stages, const Extents &tile) {
    const auto at = [&](int64_t index, bool enlarged) {
        return estimate_extents(stages, {index * tile[0], index * tile[1], 0}, tile, enlarged);
    };
    std::vector<Extents> extents = at(1, false);
    const std::vector<Extents> enlarged = at(1, true);
    const std::vector<Extents> at_corner = at(0, false);
    const std::vector<Extents> enlarged_at_corner = at(0, true);
    for (size_t i = 0; i < extents.size(); ++i) {
        const bool is_steady = extents[i] == enlarged[i] && at_corner[i] == enlarged_at_corner[i];
        for (size_t axis = 0; axis < 3; ++axis) {
            extents[i].at(axis) =
                is_steady ? std::max(extents[i].at(axis), at_corner[i].at(axis)) : 0;
        }
    }
    return extents;
}

class TileScheduler {
public:
    TileScheduler(const StagedOutput &kept, const TiledShape &shape, const GroupKnobs &knobs)
        : shape_(shape), knobs_(knobs),
          stages_(place_stages(stages::stages_behind(kept.value), knobs.stages,
                               shape.may_share ? kWithSharing : kWithoutSharing)),
          last_(static_cast<int>(stages_.size()) - 1),
          shares_(shape.may_share && std::ranges::any_of(stages_, &PlacedStage::is_stored)),
          result_(kept.result) {}

    Tiled run() {
        const Sharing sharing = choose_sharing();
        for (int i = 0; i <= last_; ++i) {
            stages_[i].placement = sharing.placements[i];
            for (Stage definition : definitions_of(stages_[i].func)) {
                definition.never_partition_all();
            }
        }
        // A stage with updates is held at one place, so its reader cannot be written out by
        // channel.
        if (shape_.holds_pixels && std::ranges::all_of(stages_, [](const PlacedStage &stage) {
                return !stage.is_image() || (stage.placement == Placement::inlined &&
                                             !stage.func.has_update_definition());
            })) {
            rewriting::inline_stages(stages_, block_of(last_).pixel_channels);
        }
        std::map<int, Func> roots{{last_, result_}};
        for (int i = last_; i >= 0; --i) {
            const PlacedStage &stage = stages_[i];
            if (i == last_) {
                schedule_root(result_, stage.func, block_of(i));
            } else if (stage.placement == Placement::table && !stage.is_image()) {
                schedule_table(stage.func);
            } else if (stage.placement == Placement::table) {
                schedule_root(roots[i] = stored(Func(stage.func).in()).compute_root(), stage.func,
                              block_of(i));
            } else if (stage.is_stored()) {
                const int owner = *sharing.owners[i].begin();
                schedule_shared(finished(stage.func), roots.at(owner), block_of(owner));
            }
            if (i < last_ && stage.is_image() && stage.placement != Placement::table &&
                stage.func.has_update_definition()) {
                in_registers(stage.func, 1, 1);
            }
        }
        const Block block = block_of(last_);
        Tiled tiled{knobs_, stages_, block.tile()};
        tiled.knobs.block_width =
            static_cast<int>(literal(block.columns).value_or(knobs_.block_width));
        tiled.knobs.block_height =
            static_cast<int>(literal(block.rows).value_or(knobs_.block_height));
        return tiled;
    }

private:
    [[nodiscard]] Block block_of(int root) const {
        Block block = block_for(shape_, knobs_, shares_, root == last_);
        block.thread_rows = knobs_.thread_rows;
        const auto threads = literal(block.channels * block.columns * block.rows);
        require_supported(threads.value_or(0) <= kMostThreads,
                          "a block of {} threads is past the limit of {}", threads.value_or(0),
                          kMostThreads);
        return block;
    }

    // Taller tiles have less margin, as long as their stages still fit.
    Sharing choose_sharing() {
        if (knobs_.thread_rows > 0 || !shares_) {
            knobs_.thread_rows = knobs_.thread_rows > 0 ? knobs_.thread_rows : 4;
            return share();
        }
        Sharing best;
        int best_rows = 0;
        for (const int rows : {8, 4, 2}) {
            knobs_.thread_rows = rows;
            if (Sharing next = share(); best_rows == 0 || next.launches() < best.launches()) {
                best = std::move(next);
                best_rows = rows;
            }
        }
        knobs_.thread_rows = best_rows;
        return best;
    }

    [[nodiscard]] Sharing share() const {
        Sharing sharing{std::vector<Placement>(stages_.size()), Owners(stages_.size())};
        std::map<int, std::vector<Extents>> extents;
        std::map<int, int64_t> used;
        const auto fits = [&](int i, int owner) {
            const Extents tile = block_of(owner).tile();
            if (!extents.contains(owner)) {
                extents[owner] = steady_extents(std::span(stages_).first(owner + 1), tile);
            }
            const Extents &needed = extents[owner][i];
            const int64_t bytes = bytes_of(stages_[i], needed);
            if (bytes == 0 || used[owner] + bytes > kSharedBudget ||
                needed[0] * needed[1] > kMostGrowth * tile[0] * tile[1]) {
                return false;
            }
            used[owner] += bytes;
            return true;
        };
        for (int i = last_; i >= 0; --i) {
            const PlacedStage &stage = stages_[i];
            std::set<int> &owners = sharing.owners[i];
            Placement &placement = sharing.placements[i] = stage.placement;
            const auto choice = knobs_.stages.find(stage.key);
            const bool is_wished_whole =
                choice != knobs_.stages.end() && choice->second == Placement::table;
            if (stage.is_stored() &&
                (!shares_ || is_wished_whole || owners.size() != 1 || !fits(i, *owners.begin()))) {
                placement = Placement::table;
            }
            if (i == last_ || placement == Placement::table) {
                owners = {i};
            }
            for (const stages::Call &call : stage.calls) {
                sharing.owners[call.callee].insert(owners.begin(), owners.end());
            }
        }
        return sharing;
    }

    [[nodiscard]] Func stored(Func func) const {
        return is_const_one(shape_.is_interleaved) ? func.reorder_storage(c, x, y, n) : func;
    }

    // Leaves `inner` within the threads, and c, x and y as the steps of a whole block.
    void spread(Func func, const Block &block, std::vector<VarOrRVar> inner,
                const std::vector<VarOrRVar> &outer) const {
        func.split(x, x, thread_x_, block.columns, kGuard)
            .split(y, y, thread_y_, block.rows, kGuard);
        if (!is_const_one(block.channels)) {
            func.split(c, c, thread_c_, block.channels, kGuard).gpu_threads(thread_c_);
            inner.emplace_back(thread_c_);
        }
        inner.insert(inner.end(), {thread_x_, thread_y_});
        inner.insert(inner.end(), outer.begin(), outer.end());
        func.reorder(inner).gpu_threads(thread_x_, thread_y_).never_partition_all();
    }

    // A thread computes a few rows before it stores any, so that their loads overlap.
    void schedule_root(Func root, Func value, const Block &block) const {
        const Var row("row");
        const Var run("run");
        const int together = std::gcd(block.thread_rows, block.pixel_channels > 1 ? 2 : 4);
        root.split(y, y, row, together, kGuard)
            .split(y, y, run, block.thread_rows / together, kGuard)
            .unroll(row);
        if (block.pixel_channels > 0) {
            spread(root, block, {c, row, run}, {x, y, n});
            root.bound(c, 0, block.pixel_channels).unroll(c).gpu_blocks(x, y, n);
        } else {
            spread(root, block, {row, run}, {x, y, c, n});
            root.fuse(c, n, block_z).gpu_blocks(x, y, block_z);
        }
        in_registers(value.compute_at(root, run), together, std::max(block.pixel_channels, 1));
        for (Stage definition : definitions_of(value)) {
            definition.unroll(y).unroll(c);
        }
    }

    void schedule_shared(const Func &func, const Func &root, const Block &block) const {
        Func shared = is_const_one(block.channels) ? func : stored(func);
        int widest = 1;
        for (const PlacedStage &stage : stages_) {
            if (stage.is_stored()) {
                widest = std::max(widest,
                                  std::ranges::max(stage.func.types(), {}, &Type::bytes).bytes());
            }
        }
        share_beside(shared.compute_at(root, x), widest);
        spread(shared, block, {y, x, c}, {n});
    }

    const TiledShape &shape_;
    GroupKnobs knobs_;
    std::vector<PlacedStage> stages_;
    int last_;
    bool shares_;
    Func result_;
    Var thread_c_{"thread_c"}, thread_x_{"thread_x"}, thread_y_{"thread_y"};
};

} // namespace

Tiled schedule_tiles(const StagedOutput &kept, const TiledShape &shape, const GroupKnobs &knobs) {
    return TileScheduler(kept, shape, knobs).run();
}

} // namespace sylvite::gpu
