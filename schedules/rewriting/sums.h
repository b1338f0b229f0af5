// This finds the f32 values of a kernel that are weighted sums of small integers. On the way it
// makes integer versions of the stages that they read.
#pragma once

#include "schedules/rewriting/fixed_point.h"
#include "schedules/stages/placement.h"

namespace sylvite::rewriting {

enum class Precision : uint8_t {
    exact, // Integers are as small as they can be, and nothing is rounded.
    fine,  // They have as many fractional bits as fit.
};

// These name stages that both integers and floats read.
struct StageChoices {
    std::set<std::string> converted; // They are integers, which the floats convert.
    std::set<std::string> kept_real;
};

class Sums {
public:
    // `rewritten` gives the new form of an expression that is not a float. The stages that are
    // named in `choices.kept_real` get no integer version.
    Sums(const std::vector<stages::PlacedStage> &stages, const StageChoices &choices,
         std::function<Expr(const Expr &)> rewritten);

    std::optional<Linear> of(const Expr &value, Precision precision);

    // Returns the comparison `idiom` as one of integers, if that is exact.
    std::optional<Expr> compared(const Idiom &idiom);

    // For each integer version that it has made, by name, the stage that it stands for.
    [[nodiscard]] const std::map<std::string, const stages::PlacedStage *> &origins() const {
        return origins_;
    }

private:
    std::optional<Linear> found(const Expr &value, Precision precision);
    std::optional<std::vector<Linear>> of_each(std::span<const Expr> values, Precision precision);
    Linear of_sample(const Expr &sample);
    std::optional<Linear> of_stage(const stages::PlacedStage &stage, Precision precision);
    std::optional<Linear> of_choice(const Idiom &idiom, const std::vector<Linear> &sides,
                                    Precision precision);
    std::optional<Linear> of_extreme(Idiom::Kind kind, const std::vector<Linear> &operands,
                                     Precision precision);
    std::optional<Linear> of_product(const Linear &a, const Linear &b);
    Linear as_source(Linear made, const std::vector<Linear> &parts);

    std::map<std::string, const stages::PlacedStage *> stages_, origins_;
    std::function<Expr(const Expr &)> rewritten_;
    std::set<std::string> converted_;
    Ranges ranges_;
    std::map<Precision, ByNode<std::optional<Linear>>> nodes_;
    std::map<std::pair<std::string, Precision>, std::optional<Linear>> versions_;
    int sources_ = 0;
};

} // namespace sylvite::rewriting
