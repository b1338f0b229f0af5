#include "generators/syntax/elaborate.h"

#include "generators/syntax/evaluate.h"
#include "generators/syntax/imports.h"

namespace sylvite::language {

Graph elaborate(const Source &source) {
    const Source whole = with_imports(source);
    Builder builder;
    Evaluator(whole, builder).run_pipeline();
    for (const auto &[kind, example] :
         {std::pair(PlanValue::Kind::input, "input image: u8[h, w, 3]"),
          std::pair(PlanValue::Kind::output, "output y = gray(image)")}) {
        if (builder.graph().ports_of(kind).empty()) {
            source.fail({}, "a pipeline needs a line such as {}", example);
        }
    }
    return std::move(builder).finish();
}

} // namespace sylvite::language
