// Symbols hold the free sizes of one pipeline, what follows from them, and the checks that they
// leave until the call.
#pragma once

#include "runtime/base/formula.h"
#include "sylvite/core.h"

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace sylvite {

class Symbols;

struct Symbol {
    Symbols *owner;
    int64_t index;
    Formula formula;
    std::string text; // This is how messages and `explain` spell it.
};

struct DeferredCheck {
    int64_t formula; // The check fails if this formula is 0.
    sylvite_status status;
    std::string message; // It has a kFormulaMark pair for each value.
};

class Symbols {
public:
    Symbols() = default;
    Symbols(const Symbols &) = delete;
    Symbols &operator=(const Symbols &) = delete;

    // Equal formulas give one symbol. Only an extent needs a name.
    const Symbol *intern(const Formula &formula, const std::string &name = "");
    // Within `describe`, sizes are spelt as marks.
    void defer(int64_t formula, sylvite_status status,
               const std::function<std::string()> &describe);
    // The subject comes before the message of each check that is deferred from now on.
    void set_subject(std::string subject) { subject_ = std::move(subject); }

    [[nodiscard]] std::string spell(int64_t formula) const;
    [[nodiscard]] const std::deque<Symbol> &all() const { return symbols_; }
    [[nodiscard]] const std::vector<DeferredCheck> &checks() const { return checks_; }

private:
    [[nodiscard]] std::string compose(const Formula &formula) const;

    std::deque<Symbol> symbols_;
    std::map<Formula, int64_t> indices_;
    std::vector<DeferredCheck> checks_;
    std::vector<bool> is_checked_;
    std::string subject_;
    bool marking_ = false;
};

} // namespace sylvite
