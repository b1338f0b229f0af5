"""Runs a pipeline over Dask's chunked arrays."""

from __future__ import annotations

import operator
from typing import Any

import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize, overlap, trim_internal
from sylvite._compiled import Pipeline
from sylvite._shapes import shapes_of

__all__ = ["apply"]

_BATCH_RANK = 4


def _run_chunk(*blocks: Any, pipeline: Pipeline, params: dict[str, float]) -> tuple[Any, ...]:
    results = pipeline(*blocks, **params)
    return results if isinstance(results, tuple) else (results,)


def apply(pipeline: Pipeline, /, *inputs: Any, **params: float) -> Any:
    """What pipeline(*inputs, **params) gives, as lazy arrays.

    A named size keeps the chunks of the first input that has it, if results depend only on nearby
    elements along it. Every other axis is joined into one chunk. A pipeline that is not local must
    take a batch.
    """
    libraries = pipeline._libraries
    library, margins = libraries.load(), libraries.overlaps
    if pipeline.halo is None and all(len(sizes) < _BATCH_RANK for _, _, sizes in library.inputs):
        raise ValueError(
            "the pipeline is not local, so it cannot run a chunk at a time: it changes the grid, "
            "or a pixel depends on distant ones or on where it is"
        )
    arrays = [da.asarray(array) for array in inputs]
    if unknown := params.keys() - pipeline.params.keys():
        raise ValueError(f"there is no param called {min(unknown)}")
    library.check(tuple(np.broadcast_to(np.zeros((), a.dtype), a.shape) for a in arrays), params)
    values: dict[str, Any] = pipeline.params | {k: v for k, v in params.items() if v is not None}
    given_sizes = [int(v) if k in library.sizes else None for k, v in values.items()]

    def labels(name: str, sizes: list[int]) -> list[str]:
        return [str(size) if size in margins else f"{name}.{i}" for i, size in enumerate(sizes)]

    def depths(sizes: list[int]) -> dict[int, int]:
        return {i: margins[s] if len(chunks.get(s, ())) > 1 else 0 for i, s in enumerate(sizes)}

    chunks: dict[int, tuple[int, ...]] = {}
    operands = []
    for array, (name, _, sizes) in zip(arrays, library.inputs, strict=True):
        for size, given in zip(sizes, array.chunks, strict=True):
            if size in margins and size not in chunks:
                chunks[size] = ensure_minimum_chunksize(
                    min(max(margins[size], 1), sum(given)), given
                )
        aligned = array.rechunk(tuple(chunks.get(size, -1) for size in sizes))
        # Dask cannot overlap an array of rank 0.
        overlapped = overlap(aligned, depths(sizes), "none") if sizes else aligned
        operands += [overlapped, labels(name, sizes)]
    grid = [str(size) for size in margins]
    blocks = da.blockwise(
        _run_chunk,
        grid,
        *operands,
        pipeline=pipeline,
        params=params,
        concatenate=True,
        meta=np.empty((0,) * len(grid), object),
    )
    shapes = shapes_of(
        library.outputs, library.formulas, [array.shape for array in arrays], given_sizes
    )
    results = []
    for number, ((name, dtype, sizes), shape) in enumerate(
        zip(library.outputs, shapes, strict=True)
    ):
        axes = labels(name, sizes)
        whole = {axis: extent for axis, extent in zip(axes, shape, strict=True) if axis not in grid}
        meta = np.empty((0,) * len(axes), dtype)
        padded = da.blockwise(
            operator.getitem, axes, blocks, grid, number, None, new_axes=whole, meta=meta
        )
        results.append(trim_internal(padded, depths(sizes), "none"))
    return results[0] if len(results) == 1 else tuple(results)
