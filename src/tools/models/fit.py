"""Fits the constants in stages: for any GPU, for kindred architectures, for one, and for a GPU.

Each stage starts from those before it, and none sees every fifth row of a set.
"""
import csv
import dataclasses
import functools
import io
from collections.abc import Callable, Iterable

from sets import HEADER, Program, Row, TimingSet

# Architectures whose libraries build their kernels alike.
KIN = ("hopper|sm100|sm103|sm107|sm110", "ada|sm120|sm121", "ga100|sm87", "volta|sm72",
       "turing|turing-gtx", "gp100|gp10x", "cdna1|cdna2|cdna3|cdna4|cdna5")
CHIP = ("mac_*,dram_*,warm_*,*_fixed_us,power_ramp_us,burst_us,l2_*,load_*,step_*,last_*,split_*,"
        "part_*")
# Of a GPU's own fit.
FEW = {"gemm": "dram_efficiency,warm_l2_share,*_fixed_us,half.math_efficiency",
       "attention": "flash2*.start_us,cudnn*.start_us",
       "conv": "conv.start_us,*grad.start_us"}
LAUNCH = "host_launch_us,launch_hidden_share"
ROWS_OF_A_POOLED_SET = 300
FEWEST_ROWS_OF_A_STAGE = 150
BLOCK = 5  # rows, of which calibrate leaves out the last


@dataclasses.dataclass(frozen=True)
class Stage:
    sets: tuple[TimingSet, ...]
    constants: str
    scope: str  # architectures, "any", or "" for the sets' one GPU
    thins: bool = False  # so that every set weighs the same


def pooled_rows(stage: Stage) -> str:
    """Whole blocks, so that the rows that are left out stay the same."""
    rows: list[Row] = []
    for each in stage.sets:
        blocks = [each.rows[i:i + BLOCK] for i in range(0, len(each.rows) - BLOCK + 1, BLOCK)]
        if stage.thins:
            # The narrow types borrow from the 16-bit kernels wherever they were not timed.
            blocks = [block for block in blocks if each.operator != "gemm" or not any(
                row["dtype"] in ("fp8", "int8", "tf32") for row in block)]
            blocks = blocks[::max(1, len(blocks) * BLOCK // ROWS_OF_A_POOLED_SET)]
        rows += [dict(row, timed_as=each.timing) for block in blocks for row in block]
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@functools.cache
def fit_stage(program: Program, stage: Stage, earlier: str) -> str:
    """The rows of constants; a wider scope than one GPU's gets its bands from scores.py."""
    first = stage.sets[0]
    try:
        fitted = program.run(
            "calibrate", "times.csv", "-o", "fit.csv", "--generic", "--calibration", "start.csv",
            "--timing", first.timing, "--fit", stage.constants, "--scope", "any",
            "--starts", "2" if stage.thins else "8",
            *first.command[1:] * (first.operator == "sparse"), result="fit.csv",
            files={"times.csv": pooled_rows(stage), "start.csv": HEADER + earlier})
    except RuntimeError as refusal:
        if any(cause in str(refusal) for cause in ("too few rows", "too uniform", "still misses")):
            return ""
        raise
    cells = [line.split(",") for line in fitted.splitlines()[1:]]
    return "".join(f"2,{'' if stage.scope else first.gpu},{stage.scope},{timing},{name},"
                   f"{float(value):.4g}\n"
                   for _, _, _, timing, name, value in cells if not name.endswith("error_pct"))


def grouped(sets: Iterable[TimingSet],
            key: Callable[[TimingSet], str]) -> dict[str, tuple[TimingSet, ...]]:
    groups: dict[str, tuple[TimingSet, ...]] = {}
    for each in sets:
        groups[key(each)] = (*groups.get(key(each), ()), each)
    return groups


def kin_of(architecture: str) -> str:
    return next((kin for kin in KIN if architecture in kin.split("|")), architecture)


def widening_stages(sets: list[TimingSet], constants: str, shared: str) -> list[Stage]:
    """`shared` is what is fitted for more than one architecture."""
    stages = [Stage(tuple(each for each in sets if each.use == "fit"), shared, "any", True)]
    stages += [Stage(own, shared, kin, True)
               for kin, own in grouped(sets, lambda each: kin_of(each.architecture)).items()
               if "|" in kin]
    stages += [Stage(own, constants, architecture)
               for architecture, own in grouped(sets, lambda each: each.architecture).items()]
    return stages if sets else []


def own_stages(sets: list[TimingSet], constants: str) -> list[Stage]:
    return [Stage(own, constants, "")
            for own in grouped(sets, lambda each: each.gpu + each.timing).values()]


def gemm_stages(sets: list[TimingSet]) -> list[Stage]:
    """Times with a launch in them are too coarse to shape what a better set covers."""
    sharp = [each for each in sets if each.timing != "eager"]
    eager = [each for each in sets if each.timing == "eager"]
    stages = widening_stages([each for each in sharp if each.use != "own"],
                             CHIP + ",transposed*,*.*", CHIP + ",half.*")
    # Only one GPU at several counts of SMs shows how power grows with the clock.
    stages = [dataclasses.replace(stage, constants=stage.constants + ",power_exponent")
              if not stage.thins and any("@" in each.rows[0]["gpu"] for each in stage.sets)
              else stage for stage in stages]
    stages.insert(1, Stage(tuple(each for each in sharp if each.use == "fit"),
                           "fp32.*,fp64.*,align*", "any"))
    for architecture, own in grouped([each for each in eager if each.use != "own"],
                                     lambda each: each.architecture).items():
        timed = {row["dtype"] for each in sharp if each.architecture == architecture
                 for row in each.rows}
        untimed = ",*.*," + CHIP if not timed else "" if "fp64" in timed else ",fp32.*,align*"
        stages.append(Stage(own, LAUNCH + untimed, architecture))
    with_sharp = {each.gpu for each in sharp}
    return (stages + own_stages([each for each in sharp if each.is_capped], FEW["gemm"])
            + own_stages([each for each in sharp if not each.is_capped],
                         FEW["gemm"] + ",mac_energy_pj")
            + own_stages([each for each in eager if each.gpu in with_sharp], LAUNCH)
            + own_stages([each for each in eager if each.gpu not in with_sharp],
                         LAUNCH + ",mac_energy_pj,dram_efficiency,fp32.math_efficiency"))


def library_stages(operator: str, sets: tuple[TimingSet, ...]) -> list[Stage]:
    """Other architectures take the kernels of a tiled product from their own GEMM."""
    anywhere = {"attention": "flash2*,cudnn*", "conv": "depthwise*,thin*", "elementwise": "*"}
    # No clock was read under sparse math, so its energy would only soak up other errors.
    tiled = {"grouped": "grouped.*", "sparse": "sparse.m*,sparse.o*,sparse.l*,sparse.s*",
             "conv": "conv.*,*dgrad.*,wgrad.*"}
    stages = [Stage(sets, anywhere[operator], "any")] if operator in anywhere else []
    if operator in tiled:
        stages.append(Stage(sets, tiled[operator], sets[0].architecture))
    return stages + own_stages(list(sets), FEW.get(operator, "*.start_us"))


def engine_stages(operator: str, sets: list[TimingSet]) -> list[Stage]:
    constants = "prefill.*,decode.*" if operator == "attention" else "*"
    stages = [stage for stage in widening_stages(sets, constants, constants)
              if sum(len(each.rows) for each in stage.sets) >= FEWEST_ROWS_OF_A_STAGE]
    if operator != "attention":
        return stages + own_stages(sets, "*.start_us")
    # Without warp groups, engines run FlashAttention-2.
    return [stage if stage.scope == "any" or stage.scope in KIN[0]
            else dataclasses.replace(stage, constants=constants + ",flash2.*")
            for stage in stages] + own_stages(sets, "*.graph_us,prefill.start_us,decode.start_us")


def stages_of(operator: str, sets: list[TimingSet]) -> list[Stage]:
    if operator == "gemm":
        return gemm_stages(sets)
    engines = [each for each in sets if each.rows[0].keys() & {"framework", "library"}]
    libraries = tuple(each for each in sets if each not in engines)
    return ((library_stages(operator, libraries) if libraries else [])
            + engine_stages(operator, engines))


def reaches(stage: Stage, target: TimingSet) -> bool:
    return (stage.scope == "any" or target.architecture in stage.scope.split("|")
            or (not stage.scope and stage.sets[0].gpu == target.gpu))


def fit_all(program: Program, sets: list[TimingSet],
            target: TimingSet | None = None) -> dict[str, str]:
    """The constants by operator; with a target, only those that it needs."""
    fitted: dict[str, str] = {}
    for operator, own in grouped([each for each in sets if each.is_fitted],
                                 lambda each: each.operator).items():
        if target and operator not in ("gemm", target.operator):
            continue
        base = fitted.get("gemm", "")
        fitted[operator] = ""
        for stage in stages_of(operator, list(own)):
            if target and not reaches(stage, target):
                continue
            later = fit_stage(program, stage, base + fitted[operator])
            fitted[operator] = merged(fitted[operator], later)
    return fitted


def merged(earlier: str, later: str) -> str:
    """A later value replaces an earlier one for the same scope and method."""
    return "".join({line.rsplit(",", 1)[0]: line
                    for line in (earlier + later).splitlines(keepends=True)}.values())
