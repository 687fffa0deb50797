"""The sets of measured times, and the program that is held against them."""
import csv
import dataclasses
import functools
import io
import pathlib
import subprocess
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[3]
HEADER = "version,gpu,architecture,timing,constant,value\n"
Row = dict[str, str]


@dataclasses.dataclass(frozen=True)
class TimingSet:
    name: str
    path: pathlib.Path
    operator: str
    timing: str
    # fit; rough, which shapes only its own architecture; own, which shapes only its own GPU;
    # or score
    use: str
    gpu: str  # without a what-if
    architecture: str
    is_capped: bool  # its tensor rate is cut, so it seldom reaches its power limit

    @functools.cached_property
    def rows(self) -> list[Row]:
        return read_rows(self.path.read_text())

    @property
    def is_fitted(self) -> bool:
        return self.use != "score"

    @property
    def command(self) -> list[str]:
        return {"gemm": ["gemm"], "grouped": ["gemm"], "sparse": ["gemm", "--sparse"]}.get(
            self.operator, ["op", self.operator])


def read_rows(text: str) -> list[Row]:
    return list(csv.DictReader(io.StringIO(text)))


@dataclasses.dataclass(frozen=True)
class Program:
    path: str

    def run(self, *words: str, files: dict[str, str] | None = None, result: str = "") -> str:
        """Runs in a folder that holds `files`, and returns its output or the file `result`."""
        with tempfile.TemporaryDirectory() as folder:
            for name, text in (files or {}).items():
                pathlib.Path(folder, name).write_text(text)
            done = subprocess.run([self.path, *words, "--format", "csv"], cwd=folder, text=True,
                                  capture_output=True)
            if done.returncode:
                raise RuntimeError(f"{' '.join(words)}: {done.stderr}")
            return pathlib.Path(folder, result).read_text() if result else done.stdout

    def predict(self, each: TimingSet, constants: str | None = None) -> list[Row]:
        """With these constants alone, or with the built-in ones."""
        own = [] if constants is None else ["--generic", "--calibration", "constants.csv"]
        return read_rows(self.run(*each.command, "--shapes", str(each.path), *own,
                                  "--timing", each.timing,
                                  files={"constants.csv": HEADER + (constants or "")}))


def find_sets(program: Program, timings: pathlib.Path) -> list[TimingSet]:
    """Those of data/timing-sets.csv; own/ stands for the timings that come with the source."""
    specs = {row["gpu"]: row for row in read_rows(program.run("show", "all"))}
    sets = []
    for line in read_rows((ROOT / "data/timing-sets.csv").read_text()):
        source, pattern = line["files"].split("/", 1)
        folder = ROOT / "tests/fixtures/timings" if source == "own" else timings / source
        paths = sorted(folder.glob(pattern))
        if not paths:
            raise FileNotFoundError(f"no {pattern} in {folder}")
        for path in paths:
            gpu = read_rows(path.read_text())[0]["gpu"].split("@")[0]
            name = {"public": path.stem, "own": "own." + path.stem.split(".", 1)[-1]}.get(
                source, "first." + (path.stem if path.stem.startswith(gpu) else gpu))
            sets.append(TimingSet(name, path, line["operator"], line["timing"], line["use"], gpu,
                                  specs[gpu]["architecture"], bool(specs[gpu]["fp32_acc_factor"])))
    return sets
