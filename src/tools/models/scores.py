"""Errors on rows, and on whole GPUs, that no fit saw; and the error bands that follow from them."""
import concurrent.futures
import dataclasses
import math
import os

import numpy

from fit import BLOCK, fit_all, grouped
from sets import Program, Row, TimingSet

FEWEST_ROWS_FOR_A_BAND = 10


@dataclasses.dataclass(frozen=True)
class Score:
    timings: TimingSet
    rows: list[Row]  # all, as predicted with every fit
    strange_rows: list[Row]  # as predicted without any timing of the GPU; empty if none remain
    has_sibling: bool  # another GPU of the architecture was in that fit

    @property
    def unseen_rows(self) -> list[Row]:
        return self.rows[BLOCK - 1::BLOCK] if self.timings.is_fitted else self.rows


def errors_pct(rows: list[Row]) -> list[float]:
    return [abs(float(row["error_pct"])) for row in rows]


def score_set(program: Program, sets: list[TimingSet], each: TimingSet,
              constants: str | None) -> Score:
    others = [other for other in sets if other.gpu != each.gpu and other.is_fitted]
    siblings = [other for other in others if other.architecture == each.architecture
                and other.operator == each.operator]
    strange = "".join(fit_all(program, others, each).values())
    return Score(each, program.predict(each, constants), program.predict(each, strange),
                 bool(siblings))


def score_all(program: Program, sets: list[TimingSet], constants: str | None) -> list[Score]:
    """A GPU's sets go to one thread, since they share their fits."""
    def score_gpu(own: tuple[TimingSet, ...]) -> list[Score]:
        return [score_set(program, sets, each, constants) for each in own]
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        found = pool.map(score_gpu, grouped(sets, lambda each: each.gpu).values())
        return sorted((score for own in found for score in own),
                      key=lambda score: sets.index(score.timings))


def baseline_errors_pct(score: Score) -> list[float]:
    """Of fixed + max(flops / rate, bytes / bandwidth), fitted to the set for each kind of row."""
    names = ("dtype", "op", "pass", "kernel" * (score.timings.operator == "attention"),
             "weight_dtype", "gpus")
    kinds = numpy.array([" ".join(row.get(name, "") for name in names) for row in score.rows])
    times, flops, sizes = (numpy.array([float(row[name]) for row in score.rows])
                           for name in ("time_us", "flops", "bytes"))
    unseen = numpy.arange(len(times)) % BLOCK == BLOCK - 1
    predicted = numpy.full(len(times), numpy.median(times))
    for kind in set(kinds[~unseen]):
        own, seen = kinds == kind, (kinds == kind) & ~unseen
        best = numpy.array([times[seen].min(), (times / numpy.maximum(flops, 1))[seen].min(),
                            (times / sizes)[seen].min()])
        for step in numpy.repeat(numpy.geomspace(1, 0.002, 12), 4):
            tries = best * numpy.exp(step * (numpy.indices((3, 3, 3)).reshape(3, -1).T - 1))
            guesses = tries[:, :1] + numpy.maximum(tries[:, 1:2] * flops[seen],
                                                   tries[:, 2:] * sizes[seen])
            best = tries[numpy.abs(numpy.log(guesses / times[seen])).sum(1).argmin()]
        predicted[own] = best[0] + numpy.maximum(best[1] * flops[own], best[2] * sizes[own])
    return list(100 * numpy.abs(predicted / times - 1)[unseen])


def bands_of(rows: list[Row]) -> dict[str, float]:
    families: dict[str, list[Row]] = {}
    for row in rows:
        families.setdefault(row["kernel_family"], []).append(row)
    return {family: float(numpy.quantile(errors_pct(own), 0.9))
            for family, own in families.items() if len(own) >= FEWEST_ROWS_FOR_A_BAND}


def band_rows(gpu: str, scope: str, timing: str, bands: dict[str, float]) -> str:
    return "".join(f"2,{gpu},{scope},{timing},{family}.error_pct,{band:.3g}\n"
                   for family, band in bands.items())


def strange_bands(scores: list[Score]) -> dict[str, float]:
    return bands_of([row for score in scores for row in score.strange_rows])


def all_bands(scores: list[Score], strange_gemm_pct: float) -> str:
    """For a GPU from its unseen rows, and for wider scopes from GPUs that were left out."""
    fitted = [score for score in scores
              if score.timings.is_fitted and "@" not in score.rows[0]["gpu"]]
    text = ""
    for gpu, timing in {(score.timings.gpu, score.timings.timing): None for score in fitted}:
        text += band_rows(gpu, "", timing, bands_of([
            row for score in fitted if (score.timings.gpu, score.timings.timing) == (gpu, timing)
            for row in score.unseen_rows]))
    # Hosts differ more than GPUs do, so launches would drown the wider bands.
    fitted = [score for score in fitted if score.timings.timing != "eager"]
    for architecture in {score.timings.architecture: None for score in fitted}:
        text += band_rows("", architecture, "kernel", strange_bands(
            [score for score in fitted if score.timings.architecture == architecture]))
    # A family that only one architecture has timed also takes on the error of a strange GEMM.
    alone = {family: math.hypot(band, strange_gemm_pct)
             for family, band in strange_bands(fitted).items()}
    return text + band_rows("", "any", "kernel", alone | strange_bands(
        [score for score in fitted if not score.has_sibling]))
