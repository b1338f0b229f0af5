#include "schedules/stages/placement.h"

namespace sylvite::stages {
namespace {

// Deeper inlining is slow to compile.
constexpr int kDeepestInlining = 24;
// Halide's time to slide stages grows faster than their number.
constexpr int kMostSlidingStages = 12;
// Each stage that slides puts a choice between the first row and the others into the bounds of
// those before it. Past this many in a chain, Halide can no longer prove that the bounds only rise,
// and computes all of a stage's rows again for each row of the result.
constexpr int kLongestSlidingChain = 3;

// A loop over taps is costed as this many taps.
constexpr int kManyTaps = 8;

struct IndexTraits : ir::IRGraphVisitor {
    std::string axis;
    bool is_looked_up = false, has_taps = false, halves = false;
    bool is_irregular = false; // Halide may not see that it is a single place.

    IndexTraits(const Expr &index, const Var &along) : axis(along.name()) { include(index); }

    using IRGraphVisitor::visit;
    void visit(const ir::Call *call) override {
        is_looked_up = is_looked_up || call->call_type == ir::Call::Halide;
        is_irregular = is_irregular || !call->is_intrinsic(ir::Call::likely);
        IRGraphVisitor::visit(call);
    }
    void visit(const ir::Variable *variable) override {
        has_taps = has_taps || variable->reduction_domain.defined();
    }
    void visit(const ir::Mod *division) override { visit_irregular(division); }
    void visit(const ir::Select *choice) override { visit_irregular(choice); }

    template <typename Node>
    void visit_irregular(const Node *node) {
        is_irregular = true;
        IRGraphVisitor::visit(node);
    }

    void visit(const ir::Div *division) override {
        halves = halves || (ir::is_const(division->b, 2) && ir::expr_uses_var(division->a, axis));
        IRGraphVisitor::visit(division);
    }
};

// Returns how far `index` moves for a step along `axis`, if that is a literal.
std::optional<int64_t> step_of(const Expr &index, const Var &axis) {
    return literal(ir::substitute(axis.name(), axis + 1, index) - index);
}

// A Use says where a stage is read, in the coordinates of the stored stage that the read ends up
// in.
struct Use {
    int host;
    std::array<Expr, 3> at{x, y, c};
    bool is_patch = false;
    // It is read at rows that come from a lookup table, and so cannot be stored.
    bool is_gathered = false;
    bool has_taps = false;
    bool is_irregular = false; // This is so of some index on the way.
    bool is_halved = false;    // It is read at x / 2, which is dense for each phase of the columns.
    int depth = 0;
    // A strided slice on the way takes one column and one row in this many.
    std::array<int64_t, 2> sliced{1, 1};

    // Two uses whose phases differ never read the same element.
    [[nodiscard]] std::array<int64_t, 2> phase() const {
        std::array<int64_t, 2> found{};
        for (size_t i = 0; i < found.size(); ++i) {
            if (sliced.at(i) > 1) {
                const Expr first = ir::substitute({{x.name(), 0}, {y.name(), 0}}, at.at(i));
                found.at(i) = literal(first % static_cast<int>(sliced.at(i))).value_or(0);
            }
        }
        return found;
    }

    [[nodiscard]] bool repeats(const Use &other) const {
        return host == other.host && is_patch == other.is_patch &&
               is_gathered == other.is_gathered &&
               std::ranges::equal(at, other.at,
                                  [](const Expr &a, const Expr &b) { return ir::equal(a, b); });
    }
};

class Placer {
public:
    Placer(const std::vector<Stage> &stages, const std::map<std::string, Placement> &chosen,
           const Processor &processor)
        : chosen_(chosen), processor_(processor) {
        bool may_slide = processor.has_vectors;
        for (const Stage &stage : stages) {
            stages_.push_back({stage});
        }
        uses_.resize(stages_.size());
        needs_.resize(stages_.size());
        for (PlacedStage &stage : stages_) {
            int cost = stage.operations;
            for (const Call &call : stage.calls) {
                const Stage &callee = stages_[call.callee];
                const bool is_load = is_leaf(callee) || callee.has_patches() || !callee.is_image();
                cost += stage.is_patch(call.definition) ? 0 : is_load ? 1 : costs_[call.callee];
                if (callee.is_image() && callee.is_transposed() != stage.is_transposed()) {
                    stage.turns = true;
                    needs_[call.callee].storage = true;
                }
            }
            costs_.push_back(
                std::min(cost * (stage.func.has_update_definition() ? kManyTaps : 1), 1000));
            may_slide = may_slide && !stage.turns;
        }
        usual_ = may_slide ? Placement::rows : Placement::tile;
    }

    std::vector<PlacedStage> run() {
        const int last = static_cast<int>(stages_.size()) - 1;
        for (int i = last; i >= 0; --i) {
            if (!stages_[i].is_image()) {
                place_table(i);
            } else if (i < last) {
                place_image(i);
            }
            if (i == last || stages_[i].is_stored()) {
                uses_[i] = {{i}};
            }
            for (const Call &call : stages_[i].calls) {
                pass_on(i, call);
            }
        }
        return stages_;
    }

private:
    struct Needs {
        bool storage = false;
        bool whole_tile = false; // A stage that is made a tile at a time reads it.
        bool is_strided = false; // An algorithm's own taps, and not a slice, skip columns.
        int sliding_chain = 0;   // This many stages slide between it and the result.
        bool varies = false; // It is a lookup table, and is read at places that are not literals.
    };

    // A leaf reads only tensors and lookup tables.
    [[nodiscard]] bool is_leaf(const Stage &stage) const {
        return !stage.func.has_update_definition() &&
               std::ranges::none_of(
                   stage.calls, [&](const Call &call) { return stages_[call.callee].is_image(); });
    }

    void place_table(int i) {
        PlacedStage &stage = stages_[i];
        if (stage.func.has_update_definition() || stage.name() == kCurve ||
            stage.name() == kPaddedTable || stage.name() == kColumnPhase ||
            (stage.is_costly && needs_[i].varies)) {
            stage.placement = Placement::table;
        }
    }

    // Returns how often one element would be computed if the stage were inlined.
    [[nodiscard]] int repeats(int i) const {
        struct Counts {
            std::map<int64_t, int> by_channel;
            int everywhere = 0;
        };
        std::map<std::array<int64_t, 2>, Counts> by_phase;
        int most = 0;
        for (const Use &use : uses_[i]) {
            auto &[by_channel, everywhere] = by_phase[use.phase()];
            const std::optional<int64_t> channel = ir::as_const_int(use.at[2]);
            (channel ? by_channel[*channel] : everywhere) += use.is_patch   ? 0
                                                             : use.has_taps ? kManyTaps
                                                                            : 1;
            most = std::max(most, everywhere);
            // A tuple that is read at a fixed channel holds what all of a pixel's channels share.
            for (const auto &entry : by_channel) {
                most = std::max(most, everywhere + entry.second * stages_[i].func.outputs());
            }
        }
        return most;
    }

    // An inlined stage with updates is computed over all of the places where it is read.
    [[nodiscard]] bool needs_array(int i) const {
        const std::vector<Use> &uses = uses_[i];
        return stages_[i].func.has_update_definition() && !uses.empty() &&
               (uses.size() > 1 || uses[0].has_taps || uses[0].is_patch || uses[0].is_irregular);
    }

    [[nodiscard]] bool has_one_plain_use(int i) const {
        if (uses_[i].size() != 1) {
            return false;
        }
        const Use &use = uses_[i][0];
        const PlacedStage &host = stages_[use.host];
        return !use.is_patch && !use.is_gathered && !use.has_taps && ir::equal(use.at[0], x) &&
               ir::equal(use.at[1], y) && !host.func.has_update_definition() &&
               !host.is_transposed() && !needs_[use.host].storage;
    }

    void place_image(int i) {
        PlacedStage &stage = stages_[i];
        if (stage.is_nested() || (stage.is_staged() && !has_one_plain_use(i))) {
            stage.may_inline = true;
            stage.repeats = repeats(i);
            return;
        }
        const bool runs_down = processor_.has_vectors && stage.name() == kColumnReduction &&
                               std::ranges::none_of(uses_[i], &Use::is_gathered);
        // Each patch of a border would have a copy of its code.
        const bool is_long =
            processor_.has_vectors && std::ranges::any_of(uses_[i], &Use::is_patch) &&
            std::ranges::none_of(uses_[i], &Use::is_gathered) && stage.gathers() >= kManyGathers;
        const bool must_store = is_long || needs_[i].storage || runs_down || stage.turns ||
                                stage.is_lookup() ||
                                (processor_.has_vectors ? stage.has_patches() : needs_array(i));
        stage.may_store =
            must_store || (!is_leaf(stage) && std::ranges::none_of(uses_[i], &Use::is_gathered));
        const int count = stage.repeats = repeats(i);
        stage.reader = uses_[i].empty() ? -1 : uses_[i][0].host;
        const bool is_deep =
            !processor_.inlines_itself && std::ranges::any_of(uses_[i], [](const Use &use) {
                return use.depth > kDeepestInlining;
            });
        // Past this, code grows too large to compile in good time.
        constexpr int kMostInlinedWork = 400;
        stage.may_inline = !stage.may_store || !(must_store || is_deep ||
                                                 (needs_[i].is_strided && processor_.has_vectors) ||
                                                 (count - 1) * costs_[i] > kMostInlinedWork);
        const auto choice = chosen_.find(stage.key);
        const Placement wished = choice != chosen_.end() ? choice->second
                                 : (count - 1) * costs_[i] > processor_.cost_of_storing
                                     ? usual_
                                     : Placement::inlined;
        if (stage.may_store && (wished != Placement::inlined || !stage.may_inline)) {
            const bool may_slide = !needs_[i].whole_tile &&
                                   needs_[i].sliding_chain < kLongestSlidingChain &&
                                   std::ranges::count(stages_, Placement::rows,
                                                      &PlacedStage::placement) < kMostSlidingStages;
            stage.placement = may_slide && wished < Placement::tile ? usual_ : Placement::tile;
        }
    }

    void pass_on(int caller, const Call &call) {
        const PlacedStage &stage = stages_[caller];
        PlacedStage &callee = stages_[call.callee];
        Needs &needs = needs_[call.callee];
        if (!callee.is_image()) {
            const bool varies =
                stage.is_image() || needs_[caller].varies || stage.placement == Placement::table;
            needs.varies =
                needs.varies || (varies && !std::ranges::all_of(call.arguments, [](const Expr &at) {
                                     return literal(at).has_value();
                                 }));
            return;
        }
        // Behind a border Halide cannot fold a stage into a ring, and is very slow to try.
        needs.whole_tile = needs.whole_tile || needs_[caller].whole_tile ||
                           stage.placement == Placement::tile || stage.has_patches();
        const bool slides = stage.placement == Placement::rows && !stage.is_lookup();
        needs.sliding_chain =
            std::max(needs.sliding_chain, needs_[caller].sliding_chain + (slides ? 1 : 0));

        const std::array index{callee.argument(call, x), callee.argument(call, y),
                               callee.argument(call, c)};
        const IndexTraits column(index[0], x);
        const IndexTraits row(index[1], y);
        const bool is_irregular =
            !processor_.has_vectors && std::ranges::any_of(call.arguments, [](const Expr &at) {
                return IndexTraits(at, x).is_irregular;
            });
        const bool alternates = ir::expr_uses_var(callee.argument(call, n), x.name());
        const bool is_slice = processor_.inlines_itself && stage.operations == 0 &&
                              stage.calls.size() == 1 && !stage.func.has_update_definition();
        for (Use use : uses_[caller]) {
            use.is_patch = use.is_patch || stage.is_patch(call.definition);
            use.is_irregular = use.is_irregular || is_irregular;
            use.is_gathered = use.is_gathered || row.is_looked_up;
            // A sum over another image's channels is made again for each channel of its own.
            use.has_taps = use.has_taps || column.has_taps || row.has_taps ||
                           (processor_.holds_pixels && IndexTraits(index[2], c).has_taps);
            use.is_halved = use.is_halved || (column.halves && processor_.inlines_itself);
            ++use.depth;
            if (use.is_patch || use.is_gathered || column.is_looked_up) {
                use.at = {x, y, c};
                use.has_taps = use.has_taps || column.is_looked_up;
            } else {
                const std::map<std::string, Expr> place{
                    {x.name(), use.at[0]}, {y.name(), use.at[1]}, {c.name(), use.at[2]}};
                std::ranges::transform(index, use.at.begin(), [&](const Expr &own) {
                    return ir::simplify(ir::substitute(place, own));
                });
                if (is_slice) {
                    use.sliced[0] *= std::max<int64_t>(step_of(index[0], x).value_or(1), 1);
                    use.sliced[1] *= std::max<int64_t>(step_of(index[1], y).value_or(1), 1);
                }
                const int64_t step = step_of(use.at[0], x).value_or(-1);
                callee.is_strided = callee.is_strided || (step != 0 && step != 1);
                needs.is_strided = needs.is_strided ||
                                   (step != 0 && step != 1 && use.sliced[0] == 1 && !use.is_halved);
            }
            if (processor_.holds_pixels && callee.func.outputs() == 1) {
                use.at[2] = c;
            }
            PlacedStage &host = stages_[use.host];
            host.halves_columns = host.halves_columns || (column.halves && !use.is_patch);
            host.has_phases = host.has_phases || (column.halves && !use.is_patch && alternates);
            host.halves_rows =
                host.halves_rows || (row.halves && !use.is_patch && !use.is_gathered);
            host.sums_taps = host.sums_taps || ((column.has_taps || row.has_taps) && !use.is_patch);
            host.reads_pixels = host.reads_pixels || is_leaf(callee) || !ir::equal(index[2], c);
            std::vector<Use> &known = uses_[call.callee];
            if (std::ranges::none_of(known, [&](const Use &other) { return other.repeats(use); })) {
                known.push_back(use);
            }
        }
    }

    const std::map<std::string, Placement> &chosen_;
    Processor processor_;
    Placement usual_;
    std::vector<PlacedStage> stages_;
    std::vector<std::vector<Use>> uses_;
    std::vector<Needs> needs_;
    std::vector<int> costs_; // Each is the cost of one element with everything inlined.
};

} // namespace

std::vector<PlacedStage> place_stages(const std::vector<Stage> &stages,
                                      const std::map<std::string, Placement> &chosen,
                                      const Processor &processor) {
    return Placer(stages, chosen, processor).run();
}

} // namespace sylvite::stages
