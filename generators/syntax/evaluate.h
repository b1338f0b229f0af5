// Turns expressions into calls on the builder.
#pragma once

#include "generators/graph/builder.h"
#include "generators/syntax/syntax.h"

namespace sylvite::language {

class Evaluator {
public:
    Evaluator(const Source &source, Builder &builder) : source_(source), builder_(builder) {}

    std::map<std::string, NodeId, std::less<>> values;
    std::map<std::string, Size, std::less<>> sizes;

    // Gives one node for each result.
    std::vector<NodeId> results(const Expression &written);
    NodeId look_up(const Name &name) const;

    // Adds the nodes that `action` makes, and points its refusals at `name`.
    template <typename Action>
    auto at(const Name &name, std::string_view subject, const Action &action) {
        return source_.blame(name.span, subject, [&] {
            builder_.set_origin({std::string(subject), name.span, source_.line_of(name.span)});
            return action();
        });
    }

private:
    NodeId value(const Expression &written);
    std::vector<NodeId> values_of(std::span<const Expression> written);
    NodeId list(const Expression &written);
    NodeId index(const Expression &written);
    [[nodiscard]] IndexEntry index_entry(const Expression &written) const;
    [[nodiscard]] int64_t whole_number(const Expression &written) const;
    const Expression *only_keyword(const Expression &call, std::string_view name) const;
    void require_operands(const Expression &call, size_t count) const;
    std::optional<NodeId> builtin(const Expression &call);
    NodeId concat(const Expression &call);
    NodeId transpose(const Expression &call);
    std::vector<NodeId> operator_call(const Expression &call);

    const Source &source_;
    Builder &builder_;
};

} // namespace sylvite::language
