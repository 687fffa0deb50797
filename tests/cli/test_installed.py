"""What `make install` leaves: the library with its examples, and the shells' completion."""
import functools
import os
import pathlib
import re
import shlex
import shutil
import subprocess
import sys
import unittest

from harness import GPUCALC, CliTest

STAGED = pathlib.Path(GPUCALC).parent / "tests" / "staged"


def installed(name):
    (path,) = (path for path in STAGED.rglob(name) if path.is_file())
    return path


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"{program} is not installed")


@functools.cache
def python_with_pandas():
    """Debian's packages serve only Debian's Python, which need not be the first on the path."""
    found = subprocess.run([sys.executable, "-c", "import pandas"], stderr=subprocess.DEVNULL)
    return "/usr/bin/python3" if found.returncode else sys.executable


class StagedTest(CliTest):
    def setUp(self):
        super().setUp()
        self.library = installed("libgpucalc.so.0")
        self.environment.update(
            LD_LIBRARY_PATH=str(self.library.parent), PKG_CONFIG_SYSROOT_DIR=str(STAGED),
            PKG_CONFIG_LIBDIR=str(installed("gpucalc.pc").parent), HOME=str(self.folder),
            PKG_CONFIG_ALLOW_SYSTEM_CFLAGS="1", PKG_CONFIG_ALLOW_SYSTEM_LIBS="1",
            PATH=f"{installed('gpucalc-time-gemm').parent}:{os.environ['PATH']}")

    def output(self, *command):
        return subprocess.check_output(command, cwd=self.folder, env=self.environment, text=True)

    def compile(self, *arguments):
        self.output(*shlex.split(os.environ.get("EXAMPLE_CC", "cc")), *arguments,
                    *self.output("pkg-config", "--cflags", "--libs", "gpucalc").split())

    def python(self, *arguments):
        settings = [f"PYTHONPATH={installed('py.typed').parents[1]}"]
        # A library built with ASan needs its runtime loaded before Python.
        for runtime in re.findall(r"=> (\S*libasan\S*)", self.output("ldd", self.library)):
            settings += [f"LD_PRELOAD={runtime} libstdc++.so.6", "ASAN_OPTIONS=detect_leaks=0"]
        return self.output("env", *settings, python_with_pandas(), "-B", *arguments)


class InstalledTest(StagedTest):
    # 420 of the datasheet's 989.4 TFLOPS, and a product captured on an H100.
    EXAMPLE_OUTPUT = "MFU 42.4%\nthe same bits\n"

    def test_the_c_example(self):
        self.compile("-std=c99", "-pedantic", "-Wall", "-Werror", installed("mfu.c"))
        self.assertEqual(self.output("./a.out"), self.EXAMPLE_OUTPUT)

    def test_the_python_example(self):
        self.assertEqual(self.python(installed("mfu.py")), self.EXAMPLE_OUTPUT)

    def test_the_header_the_manual_and_the_exports_agree(self):
        declared = set(re.findall(r"\b(gpucalc_\w+)\(", installed("gpucalc.h").read_text()))
        symbols = self.output("nm", "-D", self.library)
        self.assertEqual(set(re.findall(r" [TDB] (\w+)@@GPUCALC_", symbols)), declared)
        self.assertEqual(len(re.findall(r" [TDB] ", symbols)), len(declared))
        self.assertEqual(set(re.findall(r"^\.F[no] (\w+)", installed("gpucalc.3").read_text(),
                                        re.M)), declared)
        self.assertNotRegex(symbols, r" U (f?printf|f?puts|_?exit|abort|setlocale)\b")

    def assert_completes(self, complete):
        self.write("kernel.cu", "")
        for line, expected in (("occ", ["occupancy"]), ("warp b", ["branch"]),
                               ("peak --spa", ["--sparse"]), ("show h200-s", ["h200-sxm"]),
                               ("peak --dtype fp32,b", ["fp32,bf16"]),
                               ("warp run volta kern", ["kernel.cu"]), ("list hop", ["hopper"]),
                               ("mma gemm t4 k", ["kernel.cu"]),
                               ("peak --set boost_m", ["boost_mhz"]),
                               ("llm --tp 2 l4 qwen3-8", ["qwen3-8b"])):
            self.assertEqual(complete("gpucalc " + line).split(), expected, line)

    def test_bash(self):
        script = ('. "$0"; COMP_LINE=$1 COMP_POINT=${#1}; _gpucalc gpucalc "${1##*[ =]}";'
                  'echo "${COMPREPLY[@]}"')

        def complete(line):
            return self.output("bash", "-c", script, installed("completions/gpucalc"), line)
        self.assert_completes(complete)
        self.assertEqual(complete("gpucalc list --format=j"), "json\n")

    @needs("fish")
    def test_fish(self):
        self.assert_completes(lambda line: re.sub(r"\t.*", "", self.output(
            "fish", "-Nc", f"source {installed('gpucalc.fish')}; complete -C '{line}'")))

    @needs("zsh")
    def test_zsh(self):
        """Completion needs a terminal: the line is typed with a tab, and then run as an echo."""
        script = r"""zmodload zsh/zpty; zpty z zsh -f -i
        zpty -w z "fpath=($0 \$fpath); autoload compinit; compinit -u -D"
        zpty -w z 'last() { BUFFER="echo \${:-got}:${${=BUFFER}[-1]}:"; zle accept-line }'
        zpty -w z 'zle -N last; bindkey "^X" last; echo ${:-all}set'
        zpty -r z out '*allset*'; zpty -wn z "$1"$'\t\x18'; zpty -r z out '*got:*:*'
        echo ${${out##*got:}%%:*}"""
        self.assert_completes(lambda line: self.output(
            "timeout", "60", "zsh", "-fc", script, installed("_gpucalc").parent, line))
