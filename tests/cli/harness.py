"""Runs the built gpucalc in a scratch folder."""
import csv
import functools
import io
import json
import os
import pathlib
import shlex
import subprocess
import sys
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
SHARED = pathlib.Path(os.environ.get("GPUCALC_SHARED", ROOT.parent / "shared"))
GPUCALC = os.environ.get("GPUCALC", str(ROOT / "build" / "gpucalc"))


def needs_shared(path):
    return unittest.skipUnless((SHARED / path).exists(), f"no {path} beside the project")


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@functools.cache
def python_with_libraries():
    for python in (sys.executable, "/usr/bin/python3"):
        if not subprocess.run([python, "-c", "import openpyxl, reportlab"],
                              capture_output=True).returncode:
            return python
    raise AssertionError("these tests need openpyxl and reportlab")


class CliTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = pathlib.Path(scratch.name)
        self.environment = dict(os.environ, XDG_CONFIG_HOME=scratch.name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def make(self, name, parts):
        """A workbook or a PDF; see make_document.py."""
        maker = pathlib.Path(__file__).with_name("make_document.py")
        subprocess.run([python_with_libraries(), "-B", maker, self.folder / name],
                       input=json.dumps(parts), text=True, check=True)
        return name

    def run_cli(self, command, *words, status=0, **options):
        """`command` is split as a shell would; `words` are passed as they are."""
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(
            [GPUCALC, *shlex.split(command), *map(str, words)], cwd=self.folder, timeout=300,
            env=self.environment, stderr=subprocess.PIPE, encoding="utf-8", **options)
        self.assertIn(done.returncode, status if isinstance(status, tuple) else (status,),
                      f"{command} {words}: {done.stderr}")
        return done

    def text(self, command, *words, **options):
        return self.run_cli(command, *words, **options).stdout

    def rows(self, command, *words, **options):
        output = self.text(command, *words, "--format", "csv", **options)
        return list(csv.DictReader(io.StringIO(output)))

    def row(self, command, *words, **options):
        (only,) = self.rows(command, *words, **options)
        return only

    def assert_refused(self, command, *fragments, **options):
        done = self.run_cli(command, status=2, **options)
        self.assertFalse(done.stdout)
        for fragment in fragments:
            self.assertIn(fragment, done.stderr)

    def assert_cells(self, row, **expected):
        """A string must be equal; a number, when rounded to the decimals that it has."""
        for name, value in expected.items():
            if isinstance(value, float):
                decimals = len(repr(value).split(".")[1])
                self.assertAlmostEqual(float(row[name]), value, decimals, name)
            else:
                self.assertEqual(row[name], str(value), name)
