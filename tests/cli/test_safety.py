"""Nothing of the user's is lost or corrupted, and nobody waits in the dark."""
import json
import os
import pty
import re
import resource
import select
import shlex
import subprocess

import npy
import test_release
from harness import GPUCALC, CliTest


class SafetyTest(CliTest):
    def setUp(self):
        super().setUp()
        test_release.provide_inputs(self)

    def test_an_output_never_replaces_an_input(self):
        self.write("config.json", "{}")
        self.write("gpucalc/gpus.csv", "gpu,like\nmine,l4\n")
        for command, name in {
            "warp run volta {}": "kernel.cu", "profile {}": "profile.csv",
            "llm l4 {}": "config.json", "audit {}": "claims.csv", "mma verify {}": "vectors.txt",
            "peak --specs {}": "specs-by-hand.csv", "peak mine": "gpucalc/gpus.csv",
            "gemm l4 8x8x8 --calibration {}": "calibration.csv",
            "llm l4 qwen3-8b --prices {}": "prices.csv", "occupancy --kernels {}": "kernels.csv",
            "occupancy --threads 32 --ptxas {}": "build.log", "calibrate {}": "h100-sxm.gemm.csv",
            "mma gemm hopper {} square.csv --in fp16": "a.npy",
        }.items():
            path = self.folder / name
            before = path.read_bytes()
            (self.folder / "link").symlink_to(name)
            for output in (name, "link"):
                self.assert_refused(f"{command.format(name)} -o {output}", "replace an input")
            (self.folder / "link").unlink()
            self.assertEqual(path.read_bytes(), before)
        self.assert_refused("profile profile.csv --svg profile.csv", "replace an input")
        with open(self.folder / "claims.csv") as file:
            self.assert_refused("audit - -o claims.csv", "replace an input", stdin=file)
        for option in ("--columns m", "--format json"):
            self.assert_refused(f"gemm l4 --shapes carried.csv -o carried.csv {option}", "replace")
        self.run_cli("gemm l4 --shapes carried.csv -o carried.csv")
        self.assertIn("gpu cell", self.run_cli("gemm t4 --shapes carried.csv").stderr)
        self.assertIn("qkv", (self.folder / "carried.csv").read_text())

    def test_notes_stay_out_of_the_output_when_standard_error_is_closed(self):
        self.write("huge.csv", "1e9\n")
        for command in ("peak t4 l4 --dtype fp8 -o out.json",
                        "mma gemm hopper huge.csv huge.csv --in fp16 -o out.npy"):
            self.assertIn("note:", self.run_cli(command).stderr)
            path = self.folder / command.split()[-1]
            expected = path.read_bytes()
            subprocess.run(f"{shlex.quote(GPUCALC)} {command} 2>&- >/dev/null", shell=True,
                           cwd=self.folder, env=self.environment, check=True)
            self.assertEqual(path.read_bytes(), expected)
        self.assertTrue(json.loads((self.folder / "out.json").read_text()))
        self.assertTrue(npy.load((self.folder / "out.npy").read_bytes()))

    def test_a_dangling_link_is_written_through(self):
        (self.folder / "link.csv").symlink_to("target.csv")
        self.run_cli("peak l4 -o link.csv")
        self.assertTrue((self.folder / "link.csv").is_symlink())
        self.assertIn("l4,fp32", (self.folder / "target.csv").read_text())

    def on_a_terminal(self, command, until):
        """What the command shows up to the first match."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        shown = b""
        with subprocess.Popen([GPUCALC, *shlex.split(command)], stdout=theirs, stderr=theirs,
                              cwd=self.folder, env=self.environment) as process:
            while not re.search(until, shown) and select.select([ours], [], [], 60)[0]:
                shown += os.read(ours, 65536)
            process.kill()
        self.assertRegex(shown, until)
        return shown

    def test_a_terminal_gets_no_escape_sequence_from_a_file(self):
        self.write("k.csv", "kernel,cc,threads,regs,smem\n\x1b[2J\x9b1mend,9.0,32,32,0\n")
        for form in ("csv", "json", "markdown", "table"):
            shown = self.on_a_terminal(
                f"occupancy --kernels k.csv --format {form} --columns kernel", b"mend")
            self.assertNotRegex(shown.decode(), "[\x1b\x9b]")
        self.assertIn("\x1b[2J", self.row("occupancy --kernels k.csv")["kernel"])

    def test_long_work_shows_progress(self):
        header, *rows = (self.folder / "h100-sxm.gemm.csv").read_text().splitlines(keepends=True)
        self.write("many.csv", header + "".join(rows * 300))
        for command in ("calibrate many.csv -o fit.csv",
                        "mma error hopper --in fp16 -k 65536 --trials 100000"):
            self.on_a_terminal(command, rb"\[[#.]+\] +\d+%, \d+ s left")

    def test_a_sweep_too_large_to_hold_is_refused_before_any_work(self):
        for option in ("--sort -m", "--svg p.svg"):
            self.assert_refused(
                f"gemm h100-sxm 1:2000000x64x64 {option}", "at most",
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (3, 3)))
        self.assert_refused("llm t4 qwen3-8b --batch 1:99 --context 1:99 --plot", "at most 24")

    def test_an_option_is_never_taken_for_a_missing_value(self):
        self.assert_refused("peak l4 -o --explain", "-o needs a value")

    def test_a_check_of_nothing_does_not_pass(self):
        self.write("none.csv", "kernel,cc,threads,regs,smem\n")
        self.run_cli("occupancy --kernels none.csv --min 50", status=2)
        self.write("none.csv", "gpu,metric,value,unit,sparse\n")
        self.run_cli("audit none.csv", status=2)
        self.write("none.txt", "# gpu: ada\n# input: fp16\n# k: 1\n")
        self.run_cli("mma verify none.txt", status=2)
