#include "runtime/base/size.h"

namespace sylvite {

int64_t Size::formula(Symbols &symbols) const {
    if (!is_known() && offset_ == 0) {
        return symbol_->index;
    }
    const int64_t number = symbols.intern({Kind::constant, offset_})->index;
    return is_known() ? number : symbols.intern({Kind::add, symbol_->index, number})->index;
}

Size Size::apply(Kind kind, Size a, Size b) {
    if (kind == Kind::multiply && (a.is(0) || b.is(0))) {
        return 0;
    }
    if (kind == Kind::multiply && a.is(1)) {
        return b;
    }
    if ((kind == Kind::multiply || kind == Kind::divide) && b.is(1)) {
        return a;
    }
    if (a.symbol_ == b.symbol_ && kind >= Kind::min) {
        return Size(kind == Kind::less ? nullptr : a.symbol_, combine(kind, a.offset_, b.offset_));
    }
    Symbols &symbols = *(a.is_known() ? b : a).symbol_->owner;
    return Size(symbols.intern({kind, a.formula(symbols), b.formula(symbols)}));
}

void Size::overflow(Size a, std::string_view operation, Size b) {
    throw Error(SYLVITE_UNSUPPORTED,
                message("the size {} {} {} is too large to address", a, operation, b));
}

std::string to_text(Size size) {
    if (size.is_known()) {
        return std::to_string(size.offset_);
    }
    Symbols &symbols = *size.symbol_->owner;
    return symbols.spell(size.formula(symbols));
}

} // namespace sylvite
