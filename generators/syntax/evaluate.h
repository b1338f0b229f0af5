// Runs a pipeline's text at compile time. Functions are inlined and loops unrolled as it goes, and
// what is left of them is calls on the builder.
#pragma once

#include "generators/graph/builder.h"
#include "generators/syntax/binding.h"
#include "generators/syntax/values.h"

#include <numeric>
#include <set>
#include <utility>

namespace sylvite::language {

constexpr int kMaxCallDepth = 64;
// Of loops and list comprehensions, all together.
constexpr int64_t kMaxIterations = 65536;

class Evaluator {
public:
    Evaluator(const Source &source, Builder &builder) : source_(source), builder_(builder) {}

    void run_pipeline();

private:
    struct Module;

    struct UserFunction {
        const Statement *statement;
        Module *module;
        std::optional<Layout> layout; // It is the one in force where the function is written.
    };

    using Names = std::map<std::string, Bound, std::less<>>;

    // Values and functions have names of their own, so that `gray = gray(x)` works.
    struct Module {
        std::vector<Statement> statements;
        Names values;
        std::map<std::string, UserFunction, std::less<>> functions;
        bool is_complete = false;
    };

    // A module's own statements, or one call of a function.
    struct Frame {
        Module *module = nullptr;
        Names *values = nullptr;
        std::optional<Layout> layout{};
        int depth = 0;
        // These are for the nodes that it makes. The place is the last in the pipeline's own file.
        std::shared_ptr<const std::string> calls{};
        Span place{};
        std::string function{};
    };

    enum class Division : uint8_t {
        real,
        of_sizes, // It rounds down unless both sides are constants, as in an operator's argument.
        floored,
    };

    struct Mode {
        Arithmetic arithmetic = Arithmetic::floats;
        Division division = Division::real;
        // Records of version 1 know nodes by their numbers, so a literal that a plain statement
        // computes with gets its node at once.
        bool is_eager = false;
        bool is_in_definition = false;
    };

    // Sets a member for as long as it lives.
    template <typename Member>
    class Scoped {
    public:
        Scoped(Member &member, Member value)
            : member_(member), previous_(std::exchange(member, std::move(value))) {}
        Scoped(const Scoped &) = delete;
        Scoped &operator=(const Scoped &) = delete;
        ~Scoped() { member_ = std::move(previous_); }

    private:
        Member &member_;
        Member previous_;
    };

    // Adds the nodes that `action` makes, and points its refusals at `name`.
    template <typename Action>
    auto at(const Name &name, std::string_view subject, const Action &action) {
        return source_.blame(name.span, subject, [&] {
            builder_.set_origin(origin_of(name, subject));
            return action();
        });
    }
    [[nodiscard]] Origin origin_of(const Name &name, std::string_view subject) const;

    // Statements: statements.cpp.

    const Module &module_of(size_t file, const Name &import);
    // Gives what a `return` gave, if one was reached.
    std::optional<Bound> run(const std::vector<Statement> &statements, bool is_outermost);
    std::optional<Bound> run(const Statement &statement, bool is_outermost);
    void declare_input(const Statement &statement);
    void declare_param(const Statement &statement);
    void assign(const Statement &statement, const Bound &value);
    void import(const Name &name);
    std::optional<Bound> loop(const Statement &statement);
    [[nodiscard]] bool holds(const Expression &condition);
    Bound call_function(const UserFunction &function, const Expression &call);

    // Expressions: evaluate.cpp.

    Bound results(const Expression &written);
    Bound value(const Expression &written);
    Bound value_in(const Mode &mode, const Expression &written);
    // A name that is bound to nothing may be one of the operators' bare words here.
    Bound argument(const Expression &written);
    std::vector<Bound> values_of(std::span<const Expression> written);
    [[nodiscard]] const Bound *find(std::string_view name) const;
    Bound look_up(const Name &name);
    Bound listed(std::vector<Bound> items, const Name &place) const;
    Bound kept(Bound value, const Name &place);
    Size size_from(const Expression &written, Division division = Division::floored);
    int64_t whole_number(const Expression &written);
    void spend(size_t weight, const Name &place);

    // Arithmetic on values of any kind, and the conversions between those: operations.cpp.

    Bound apply(const Name &name, Function function, std::vector<Bound> operands);
    Bound converted(const Name &name, const Bound &value, ElementType type,
                    Function function = Function::cast);
    NodeId node_of(const Bound &value, const Name &place);
    TermId term_of(const Bound &value, const Name &place);
    [[nodiscard]] std::optional<Size> as_size(const Bound &value) const;
    [[nodiscard]] bool is_number(const Bound &value) const;
    [[nodiscard]] bool is_integral(const Bound &value) const;

    // Brackets: subscripts.cpp.

    Bound subscript(const Expression &written);
    Bound item_at(const List &list, const Expression &written, const Bound &index);
    TermId index_term(const Bound &index, const Expression &written, const Size &extent,
                      size_t axis);
    TermId read(const Bound &tensor, NodeId node, const std::vector<TermId> &indices);
    NodeId gathered(const Bound &tensor, const Expression &written,
                    const std::vector<std::optional<Bound>> &entries);
    IndexEntry index_entry(const Expression &written, const std::optional<Bound> &value);
    Bound sample(const Expression &call);

    // Definitions, scatters and comprehensions: definitions.cpp.

    struct Loops {
        std::vector<TermId> variables;
        std::optional<TermId> condition{};
    };
    std::vector<TermId> bind_indices(const Statement &statement);
    Loops bind_loops(const Expression &comprehension);
    void require_closed(TermId id, const std::vector<TermId> &variables, const Name &place) const;
    NodeId definition(const Statement &statement);
    NodeId scatter(const Statement &statement);
    // No `reduction` stands for the mean.
    Bound reduce(const Name &name, std::optional<Reduction> reduction,
                 const Expression &comprehension);
    std::array<Size, 3> range_of(const Expression &call);
    std::vector<Bound> iterated(const Expression &written);
    void unroll(const Expression &comprehension, size_t clause, std::vector<Bound> &items);

    // Built-in functions: builtins.cpp.

    std::optional<Bound> builtin(const Expression &call);
    static std::vector<std::string_view> builtin_names();
    // Pairs each of `names` with its argument, or with null. The first `required` must be given.
    std::vector<const Expression *> arguments_of(const Expression &call,
                                                 const std::vector<std::string_view> &names,
                                                 size_t required) const;
    std::vector<Bound> operands_of(const Expression &call, size_t count);
    NodeId tensor_from(const Expression &written);
    std::string word_from(const Expression &written, std::string_view name,
                          const std::vector<std::string_view> &words);
    bool flag_from(const Expression *written, std::string_view name);
    Bound truth_of(const Name &name, const Bound &value);
    Bound reduction_call(const Expression &call, std::optional<Reduction> reduction);
    Bound joined(const Expression &call);
    Bound transposed(const Expression &call);
    Bound scan(const Expression &call);
    Bound extended(const Expression &call);
    Bound crop_resize(const Expression &call);

    // Calls of operators: operator_calls.cpp.

    Bound operator_call(const Expression &call);
    std::optional<Value> argument_for(const Parameter &parameter, const Expression &written,
                                      BoundCall &call);
    void require_fixed_shape(NodeId node) const;

    const Source &source_;
    Builder &builder_;
    std::map<size_t, Module> modules_; // By the numbers of their files.
    std::map<std::string, Size, std::less<>> sizes_;
    std::set<std::string> consts_; // Only these names may stand for numbers in an input's shape.
    Frame frame_;
    Mode mode_;
    Names variables_; // Index variables, and those of comprehensions, hide all other names.
    int depth_ = 0;
    int64_t iterations_ = 0;
    size_t spent_ = 0;
    // A refusal sets this if it would not have happened with the loops of a comprehension unrolled.
    bool wants_unrolling_ = false;
};

} // namespace sylvite::language
