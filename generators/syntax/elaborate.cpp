#include "generators/syntax/elaborate.h"

#include "generators/syntax/evaluate.h"
#include "generators/syntax/literals.h"
#include "runtime/core/view.h"

namespace sylvite::language {
namespace {

using PortKind = PlanValue::Kind;

class Elaborator {
public:
    explicit Elaborator(const Source &source) : source_(source), evaluator_(source, builder_) {}

    Graph run() {
        for (const Statement &statement : parse_pipeline(source_)) {
            if (statement.kind == Statement::Kind::input) {
                declare_input(statement);
            } else if (statement.kind == Statement::Kind::param) {
                declare_param(statement);
            } else {
                assign(statement);
            }
        }
        for (const auto &[kind, example] :
             {std::pair(PortKind::input, "input image: u8[h, w, 3]"),
              std::pair(PortKind::output, "output y = gray(image)")}) {
            if (builder_.graph().ports_of(kind).empty()) {
                source_.fail({}, "a pipeline needs a line such as {}", example);
            }
        }
        return std::move(builder_).finish();
    }

private:
    ElementType type_named(const Name &name) const {
        std::vector<std::string_view> known;
        for (const ElementType type : kPipelineTypes) {
            if (known.emplace_back(name_of(type)) == name.text) {
                return type;
            }
        }
        source_.fail(name.span, "the type is {}, but must be {}{}", name.text, join(known, " or "),
                     suggestion(name.text, known));
    }

    // A size is made of whole numbers, names that earlier axes have introduced, and + - * /.
    Size size_of(const Expression &written) {
        if (written.kind == Expression::Kind::number &&
            written.number == std::trunc(written.number) &&
            std::abs(written.number) <= kMaxExtent) {
            return static_cast<int64_t>(written.number);
        }
        if (const auto found = evaluator_.sizes.find(written.name.text);
            written.kind == Expression::Kind::name && found != evaluator_.sizes.end()) {
            return found->second;
        }
        const std::string &symbol = written.name.text;
        if (written.operands.size() != 2 || symbol.find_first_of("+-*/") != 0) {
            source_.fail(written.name.span,
                         "a size is a whole number up to {}, a name, or arithmetic on names that "
                         "earlier axes have",
                         kMaxExtent);
        }
        const Size a = size_of(written.operands[0]);
        const Size b = size_of(written.operands[1]);
        return evaluator_.at(written.name, symbol, [&] {
            require(symbol != "/" || (b.is_known() && b.value() > 0),
                    "a size can be divided only by a positive number");
            return symbol == "+" ? a + b : symbol == "-" ? a - b : symbol == "*" ? a * b : a / b;
        });
    }

    void declare_input(const Statement &statement) {
        const Name &name = statement.names[0];
        TensorType type{.type = type_named(statement.type)};
        for (const Expression &written : statement.sizes) {
            if (type.rank == kMaxPipelineRank) {
                source_.fail(written.name.span, "the limit is {} axes", kMaxPipelineRank);
            }
            if (written.kind == Expression::Kind::name &&
                !evaluator_.sizes.contains(written.name.text)) {
                evaluator_.sizes.emplace(written.name.text,
                                         builder_.free_size(written.name.text, type.rank));
            }
            const Size size = type.extents[type.rank++] = size_of(written);
            if (size.is_known() && (size.value() < 1 || size.value() > kMaxExtent)) {
                source_.fail(written.name.span, "the size is {}, but must be from 1 to {}", size,
                             kMaxExtent);
            }
        }
        evaluator_.values[name.text] =
            evaluator_.at(name, "input", [&] { return builder_.input(name.text, type); });
    }

    void declare_param(const Statement &statement) {
        const ElementType type = type_named(statement.type);
        const std::optional<double> fallback =
            statement.value ? literal_number(*statement.value) : std::nullopt;
        if (statement.value && (!fallback || !encode(*fallback, type))) {
            source_.fail(statement.value->name.span, "the default must be a number that {} holds",
                         type);
        }
        const Name &name = statement.names[0];
        evaluator_.values[name.text] = evaluator_.at(
            name, "param", [&] { return builder_.param(name.text, type, fallback.value_or(NAN)); });
    }

    void assign(const Statement &statement) {
        std::vector<NodeId> nodes;
        if (statement.value) {
            nodes = evaluator_.results(*statement.value);
        } else {
            for (const Name &name : statement.names) {
                nodes.push_back(evaluator_.look_up(name));
            }
        }
        if (nodes.size() != statement.names.size()) {
            source_.fail(statement.names[0].span, "this gives {} result{}, but has {} name{}",
                         nodes.size(), nodes.size() == 1 ? "" : "s", statement.names.size(),
                         statement.names.size() == 1 ? "" : "s");
        }
        for (size_t i = 0; i < nodes.size(); ++i) {
            const Name &name = statement.names[i];
            evaluator_.values[name.text] = nodes[i];
            if (statement.kind == Statement::Kind::output) {
                evaluator_.at(name, "output", [&] { builder_.output(name.text, nodes[i]); });
            } else if (builder_[nodes[i]].name.empty()) {
                builder_[nodes[i]].name = name.text;
            }
        }
    }

    const Source &source_;
    Builder builder_;
    Evaluator evaluator_;
};

} // namespace

Graph elaborate(const Source &source) {
    return Elaborator(source).run();
}

} // namespace sylvite::language
