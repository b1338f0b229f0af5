#include "generators/implementations/implementation.h"

namespace sylvite::aot {

const Implementations &implementations_of(const Operator &op) {
    static const std::map<const Operator *, Implementations> lists{
#define SYLVITE_OPERATOR(name) {&describe::name(), implement::name()},
#define SYLVITE_INTERNAL_OPERATOR(name) SYLVITE_OPERATOR(name)
#include "runtime/catalogue/operators.def"
#undef SYLVITE_INTERNAL_OPERATOR
#undef SYLVITE_OPERATOR
    };
    return lists.at(&op);
}

} // namespace sylvite::aot
