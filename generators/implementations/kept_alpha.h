// For operators that leave alpha as it is.
#pragma once

#include "generators/implementations/implementation.h"

namespace sylvite::aot {

inline Expr is_alpha(Site &site, const Expr &channel) {
    return site.flag("alpha") && channel == site.result.channels * site.pixel - 1;
}

// `colour` in the result's type, or in the alpha channel `alpha`.
inline Func finish_but_alpha(Site &site, const Expr &colour, const Expr &alpha) {
    if (literal(site.integer("alpha")) == 0) {
        return site.finish(colour);
    }
    const Expr marks = per_channel(
        site.pixel, [&](const Expr &channel) { return cast<uint8_t>(is_alpha(site, channel)); });
    return define("value",
                  choose(marks != 0, to_type(site.type, alpha), to_type(site.type, colour)));
}

} // namespace sylvite::aot
