// A block holds four tiles in shared memory: side by side in a plane, or one for each of four
// interleaved channels. Its threads take a column each to sum down, and a row each to sum across.
#pragma once

#include "generators/algorithms/integral_tiles.h"
#include "schedules/gpu/loops.h"

namespace sylvite::gpu {

class IntegralScheduler {
public:
    IntegralScheduler(const TiledIntegral &s, bool is_interleaved)
        : s_(s), is_interleaved_(is_interleaved) {}

    void run() {
        Func above = stored(finished(s_.above.totals), x);
        s_.above.totals.update().unroll(s_.above.within.x);
        along_lines(above, x, {y});
        schedule_carry(s_.above, x);

        Func left = stored(finished(s_.left.totals), y).align_bounds(y, kSide);
        s_.left.totals.update().unroll(s_.left.within.x);
        in_blocks(left, 1, y);
        schedule_tile(s_.columns, left);
        schedule_carry(s_.left, y);

        in_blocks(s_.result, kSide, x);
        schedule_tile(s_.whole, s_.result);
    }

private:
    static constexpr int kSide = TiledIntegral::kSide;
    static constexpr int kTiles = 4;

    [[nodiscard]] int channels() const { return is_interleaved_ ? kTiles : 1; }

    // `along` is the axis that a warp's threads run along.
    [[nodiscard]] Func stored(Func func, const Var &along) const {
        func.compute_root().reorder_storage(along, along.same_as(x) ? y : x);
        return is_interleaved_ ? func.reorder_storage(c, along, along.same_as(x) ? y : x) : func;
    }

    // Launches a thread for each index of `along`, `others`, c and n.
    void along_lines(Stage stage, const Var &along, const std::vector<Var> &others = {}) const {
        stage.split(along, block_x, lane, kWarp * kTiles / channels(), kGuard)
            .split(c, c, warp, channels(), kGuard)
            .reorder(warp, lane, block_x)
            .fuse(warp, lane, lane)
            .fuse(c, n, block_z)
            .gpu_threads(lane)
            .gpu_blocks(block_x, block_z)
            .never_partition_all();
        for (const Var &other : others) {
            stage.reorder(lane, block_x, other, block_z).gpu_blocks(other);
        }
    }

    void schedule_carry(const TiledIntegral::Carry &carry, const Var &along) const {
        Func sums = stored(carry.sums, along);
        along_lines(sums, along, {along.same_as(x) ? y : x});
        along_lines(sums.update(), along);
        sums.update().unroll(carry.steps.x);
    }

    // A tile is `width` of the stage's columns. Threads run along `along`, and loop over the rest.
    void in_blocks(Func func, int width, const Var &along) const {
        func.tile(x, y, block_x, block_y, x, y, width * kTiles / channels(), kSide, kGuard)
            .split(c, c, warp, channels(), kGuard);
        if (along.same_as(x)) {
            func.reorder(y, warp, x, block_x, block_y, c).fuse(warp, x, lane);
        } else {
            func.reorder(y, x, warp, block_x, block_y, c).fuse(y, x, lane).fuse(lane, warp, lane);
        }
        func.fuse(c, n, block_z)
            .gpu_threads(lane)
            .gpu_blocks(block_x, block_y, block_z)
            .never_partition_all();
    }

    void schedule_tile(const TiledIntegral::Tile &tile, const Func &consumer) const {
        Func sums = tile.sums;
        // The padding puts each thread of a warp on a bank of its own.
        sums.compute_at(consumer, block_x)
            .store_in(MemoryType::GPUShared)
            .bound(x, 0, kSide)
            .bound(y, 0, kSide)
            .bound_extent(s_.tile_x, kTiles / channels())
            .bound_extent(s_.tile_y, 1)
            .bound_extent(c, channels())
            .bound_extent(n, 1)
            .bound_storage(x, kSide + 1)
            .bound_storage(y, kSide + (is_interleaved_ ? kWarp / kTiles : 0));
        const auto thread_for = [&](Stage stage, const Var &line) {
            stage.reorder(c, line, s_.tile_x)
                .fuse(c, line, lane)
                .fuse(lane, s_.tile_x, lane)
                .gpu_threads(lane)
                .never_partition_all();
        };
        sums.reorder(y, x).unroll(y);
        thread_for(sums, x);
        thread_for(sums.update(0).unroll(tile.down.x), x);
        if (sums.num_update_definitions() > 1) {
            thread_for(sums.update(1), y);
            thread_for(sums.update(2).unroll(tile.across.x), y);
        }
    }

    TiledIntegral s_;
    bool is_interleaved_;
};

inline void schedule_integral(const TiledIntegral &s, bool is_interleaved) {
    IntegralScheduler(s, is_interleaved).run();
}

} // namespace sylvite::gpu
