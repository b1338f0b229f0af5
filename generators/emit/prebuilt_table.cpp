#include "generators/emit/prebuilt_table.h"

#include "generators/emit/table_row.h"

namespace sylvite::aot {
namespace {

std::string spelt(const Slot &slot) {
    return message("{{Slot::Source({}), {}, \"{}\"}}", static_cast<int>(slot.source),
                   int{slot.index}, slot.name);
}

std::string spelt(const RequiredValue &required) {
    return message("{{{}, {}}}", spelt(required.slot), required.value);
}

std::string spelt(const PassedScalar &scalar) {
    return message("{{{}, PassedScalar::Kind({})}}", spelt(scalar.slot),
                   static_cast<int>(scalar.kind));
}

std::string spelt(const TensorLayout &tensor) {
    return message("{{ElementType::{}, Storage({}), {}, {}}}", tensor.type,
                   static_cast<int>(tensor.storage), tensor.channels, tensor.lanes);
}

std::string spelt(const Operator *part) {
    return message("{{describe::{0}, &prebuilt::{0}}}", part->name);
}

std::string spelt(const std::string &text) {
    return text;
}

class SourceWriter {
public:
    // Defines an array of `entries`, and returns what stands for it. Equal arrays are defined once.
    template <typename Entries>
    std::string array(std::string_view type, const std::string &name, const Entries &entries) {
        std::vector<std::string> parts;
        for (const auto &entry : entries) {
            parts.push_back(spelt(entry));
        }
        if (parts.empty()) {
            return "{}";
        }
        const auto [known, is_new] = names_.try_emplace(join(parts), name);
        if (is_new) {
            text += message("constexpr {} {}[]{{{}}};\n", type, name, known->first);
        }
        return known->second;
    }

    std::string row(const PrebuiltKernel &kernel, const ByTarget<std::string> &symbols) {
        std::vector<std::string> functions;
        for (const std::string &symbol : symbols) {
            functions.push_back(symbol.empty() ? "nullptr" : symbol + "_argv");
            text += symbol.empty() ? "" : message("extern \"C\" int {}_argv(void **);\n", symbol);
        }
        const std::string name(kernel.name);
        const TensorNeeds &needs = kernel.needs;
        return message("\n    {{\"{}\", {}, {{Reshape({}), {}, {}, {}}}, {}, {}, {}, {}, {{{}}}}}",
                       name, kernel.output, static_cast<int>(needs.reshape), needs.moves_bits,
                       needs.is_worth_copies, needs.pixel,
                       array("TensorLayout", name + "_tensors", kernel.tensors),
                       array("RequiredValue", name + "_condition", kernel.condition),
                       array("RequiredValue", name + "_packs_if", kernel.packs_if),
                       array("PassedScalar", name + "_scalars", kernel.scalars), join(functions));
    }

    std::string text;

private:
    std::map<std::string, std::string> names_;
};

// Variants that take either half differ only in what their kernel is told.
Variant as_compiled(Variant variant) {
    for (TensorLayout &tensor : variant.tensors) {
        tensor.type =
            variant.has_either_half && is_half(tensor.type) ? ElementType::f16 : tensor.type;
    }
    return variant;
}

bool compile_alike(const ListedVariant &a, const ListedVariant &b) {
    return a.implementation->forward == b.implementation->forward &&
           a.implementation->loops == b.implementation->loops &&
           as_compiled(*a.variant) == as_compiled(*b.variant) &&
           a.implementation->condition == b.implementation->condition;
}

} // namespace

PrebuiltSet::PrebuiltSet(const std::vector<KernelTarget> &targets, const PrebuiltRecords &records) {
    for (const Operator *op : every_operator()) {
        std::vector<Row> &rows = rows_[op];
        for (const bool on_device : {false, true}) {
            for (const ListedVariant &listed : variants_of(*op, on_device)) {
                Row row{listed};
                for (const KernelTarget &asked : targets) {
                    if (const std::optional<KernelTarget> built = listed.built_for(asked)) {
                        row.symbols.at(built->index()) =
                            symbol_for(listed, *built, records.find(listed, *built));
                    }
                }
                if (row.symbols != ByTarget<std::string>()) {
                    rows.push_back(row);
                }
            }
        }
    }
}

std::string PrebuiltSet::symbol_for(const ListedVariant &listed, const KernelTarget &target,
                                    const PrebuiltRecord *record) {
    for (const BuiltKernel &kernel : kernels_) {
        if (kernel.target == target && compile_alike(kernel.listed, listed) &&
            kernel.record == record) {
            return kernel.symbol;
        }
    }
    std::string symbol = message("sylvite_prebuilt_{}_{}", listed.name(), name_of(target));
    std::ranges::replace(symbol, '-', '_');
    kernels_.push_back({symbol, listed, target, record});
    return symbol;
}

std::string PrebuiltSet::table_source(const Operator &op) const {
    SourceWriter writer;
    std::array<std::vector<std::string>, 2> rows; // For the CPU, and for devices.
    for (const auto &[listed, symbols] : rows_.at(&op)) {
        const TableRow row(listed, scalars_of(listed));
        rows.at(listed.is_on_device ? 1 : 0).push_back(writer.row(row.kernel(), symbols));
    }
    std::vector<const Operator *> parts;
    for (const Implementation &implementation : implementations_of(op)) {
        for (const Operator *part : implementation.parts) {
            parts.push_back(part);
            writer.text += message("namespace describe {{ const Operator &{}(); }}\n", part->name);
        }
    }
    const std::string table =
        message("const KernelTable prebuilt::{}{{{}, {}, {}}};", op.name,
                writer.array("PrebuiltKernel", message("{}_on_cpu", op.name), rows[0]),
                writer.array("PrebuiltKernel", message("{}_on_device", op.name), rows[1]),
                writer.array("KernelTable::Part", message("{}_parts", op.name), parts));
    return message(
        "#include \"runtime/dispatch/kernel_table.h\"\n\nnamespace sylvite {{\n\n{}\n{}\n\n}}\n",
        writer.text, table);
}

} // namespace sylvite::aot
