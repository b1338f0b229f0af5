#include "apps/filter/completion.h"

#include "apps/imageio/formats.h"
#include "generators/syntax/binding.h"

namespace sylvite {
namespace {

// With no reply, the shell offers files.
constexpr std::string_view kScript = R"script(_sylvite_filter() {{
    local name=${{2##*[^a-zA-Z0-9_]}} head= words= given call
    case $3 in
    --format) words='{}' ;;
    --device) words='cpu cuda opencl' ;;
    --metadata) words='all none' ;;
    --completion) words=bash ;;
    -o | --output | --out-dir | --threads | --quality | --max-pixels | --page) return ;;
    esac
    if [[ -n $words ]]; then
        name=$2
    elif [[ $2 == -* ]]; then
        name=$2 words='{}'
    else
        # Only the first word that is no flag, nor a flag's value, is the chain.
        given=
        for call in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
            [[ $call == -* || ($given == -* && $given != --time) ]] || return 0
            given=$call
        done
        head=${{2%"$name"}} call=${{2##*|}}
        case ${{call// /}} in
        *\)*) return ;;
{}        *) words='{}' ;;
        esac
    fi
    COMPREPLY=()
    for given in $(compgen -W "$words" -- "$name"); do
        COMPREPLY+=("$head$given")
    done
}}
complete -o default -F _sylvite_filter sylvite-filter
)script";

template <typename Words>
std::string spaced(const Words &words) {
    std::string text;
    for (const auto &word : words) {
        text.append(text.empty() ? "" : " ").append(word);
    }
    return text;
}

} // namespace

std::string bash_completion(const std::vector<std::string> &flags) {
    std::string cases;
    for (const Operator *op : catalogue()) {
        std::vector<std::string> arguments;
        for (const Parameter &parameter : op->parameters) {
            arguments.push_back(message("{}=", parameter.name));
        }
        cases += message("        {}\\(*) words='{}' ;;\n", op->name, spaced(arguments));
    }
    return message(kScript, spaced(io::format_names(true)), spaced(flags), cases,
                   spaced(language::operator_names()));
}

} // namespace sylvite
