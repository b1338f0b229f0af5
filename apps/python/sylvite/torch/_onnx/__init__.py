"""Export to ONNX. The other modules here are imported only when a model is exported."""

from __future__ import annotations

from typing import Any


def onnx_options() -> dict[str, Any]:
    """The keyword arguments with which torch.onnx.export writes Sylvite's operators and pipelines
    as standard ONNX operators:

        torch.onnx.export(model, args, path, **sylvite.torch.onnx_options())

    Its only key is custom_translation_table. The call also teaches the older exporter, which
    dynamo=False chooses."""
    try:
        from sylvite.torch._onnx import calls, dynamo, torchscript
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"export to ONNX needs {error.name}: pip install 'sylvite[onnx]'", name=error.name
        ) from error
    operators = calls.exported_operators()
    for operator in operators:
        torchscript.register(operator)
    return {"custom_translation_table": {one: dynamo.translation(one) for one in operators}}
