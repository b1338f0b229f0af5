#include "runtime/base/symbols.h"

#include "runtime/base/error.h"

namespace sylvite {

const Symbol *Symbols::intern(const Formula &formula, const std::string &name) {
    constexpr size_t kMaxFormulas = 200000;
    if (const auto known = indices_.find(formula); known != indices_.end()) {
        return &symbols_[known->second];
    }
    require_supported(symbols_.size() < kMaxFormulas,
                      "checking the free sizes takes more than the limit of {} steps",
                      kMaxFormulas);
    const auto index = static_cast<int64_t>(symbols_.size());
    indices_.emplace(formula, index);
    is_checked_.push_back(false);
    return &symbols_.emplace_back(
        Symbol{this, index, formula, name.empty() ? compose(formula) : name});
}

std::string Symbols::compose(const Formula &formula) const {
    using Kind = Formula::Kind;
    if (formula.kind == Kind::constant) {
        return to_text(formula.a);
    }
    const Symbol &a = symbols_[formula.a];
    const Symbol &b = symbols_[formula.b];
    constexpr size_t kLongest = 40;
    if (a.text.size() + b.text.size() > kLongest || a.text == "?" || b.text == "?") {
        return "?";
    }
    const auto factor = [](const Symbol &symbol) {
        return symbol.formula.kind == Kind::add || symbol.formula.kind == Kind::divide
                   ? message("({})", symbol.text)
                   : symbol.text;
    };
    switch (formula.kind) {
    case Kind::add:
        return b.formula.kind == Kind::constant && b.formula.a < 0
                   ? message("{} - {}", a.text, b.text.substr(1))
                   : message("{} + {}", a.text, b.text);
    case Kind::multiply:
        return message("{} * {}", factor(a), factor(b));
    case Kind::divide:
        return message("{} / {}", factor(a), factor(b));
    case Kind::less:
        return "?";
    default:
        return message("{}({}, {})", formula.kind == Kind::min ? "min" : "max", a.text, b.text);
    }
}

void Symbols::defer(int64_t formula, sylvite_status status,
                    const std::function<std::string()> &describe) {
    if (!is_checked_[formula]) {
        is_checked_[formula] = true;
        marking_ = true;
        checks_.push_back({formula, status, subject_ + describe()});
        marking_ = false;
    }
}

std::string Symbols::spell(int64_t formula) const {
    return marking_ ? kFormulaMark + to_text(formula) + kFormulaMark : symbols_[formula].text;
}

} // namespace sylvite
