"""calibrate, on timings of a made-up card whose law is known."""
import os
import random
import subprocess

from harness import FIXTURES, GPUCALC, ROOT, CliTest


def true_us(m, n, k):
    """A slow H100: 400 TFLOPS, 1500 GB/s, and 9 us for any kernel."""
    return 9 + max(2 * m * n * k / 400e6, 2 * (m * k + k * n + m * n) / 1500e3)


def timings(count=80, scale=1.0, outlier_every=0):
    generator = random.Random(5)
    lines = ["gpu,m,n,k,time_us"]
    for row in range(1, count + 1):
        m, n, k = (64 * round(2 ** generator.uniform(0, 7.5)) for _ in range(3))
        slip = 30 if outlier_every and row % outlier_every == 0 else 1
        lines.append(f"h100-sxm,{m},{n},{k},{true_us(m, n, k) * scale * slip:.6f}")
    return "\n".join(lines) + "\n"


class CalibrateTest(CliTest):
    def assert_law_is_learned(self):
        for sizes in (8192, 8192, 8192), (64, 8192, 8192), (128, 128, 128):
            row = self.row("gemm h100-sxm {}x{}x{} --calibration c.csv".format(*sizes))
            self.assertAlmostEqual(float(row["predicted_us"]) / true_us(*sizes), 1, delta=0.1)

    def assert_nothing_written(self, text, *fragments):
        self.write("t.csv", text)
        self.assert_refused("calibrate t.csv -o c.csv", *fragments)
        self.assertEqual(os.listdir(self.folder), ["t.csv"])

    def test_it_learns_the_law_and_repeats_itself(self):
        self.write("t.csv", timings())
        report = self.rows("calibrate t.csv -o c.csv")[0]
        self.assert_cells(report, kernels="all", fitted_rows=64, held_out_rows=16)
        self.assertLess(float(report["mean_error_pct"]), 5)
        self.assertGreater(float(report["mean_error_before_pct"]), 30)
        self.assert_law_is_learned()
        self.run_cli("calibrate t.csv -o again.csv")
        self.assertEqual(*((self.folder / name).read_text() for name in ("c.csv", "again.csv")))

    def test_outliers_have_little_pull(self):
        self.write("t.csv", timings(outlier_every=11))
        self.run_cli("calibrate t.csv -o c.csv")
        self.assert_law_is_learned()

    def test_every_fifth_row_is_unseen(self):
        self.write("t.csv", timings(outlier_every=5))
        self.assert_refused("calibrate t.csv -o c.csv", "misses by a median of 97%")

    def test_refusals(self):
        self.assert_nothing_written(timings(39), "too few timings")
        self.assert_nothing_written("gpu,m,n,k,time_us\n" + "".join(
            f"h100-sxm,{4096 + 8 * i},4096,4096,200\n" for i in range(60)), "too uniform")
        self.assert_nothing_written(timings(scale=0.001), "microseconds")
        self.assert_nothing_written(timings() + "a40,8,8,8,3\n", "t.csv:82", "--gpu")
        self.assert_nothing_written("gpu,m,n,k\nt4,8,8,8\n", "no column time_us")
        self.assert_refused("calibrate t.csv -o t.csv", "would replace an input")

    def test_a_version_1_file_opens_and_applies_to_its_gpu_alone(self):
        command = "gemm h100-sxm h200-sxm 64x64x64"
        before = self.rows(command)
        after = self.rows(command, "--calibration", FIXTURES / "calibration-v1.csv")
        self.assertGreater(float(after[0]["predicted_us"]), 50)
        self.assertEqual(after[0]["error_band_pct"], "12.5")
        self.assertEqual(after[1], before[1])

    def test_a_version_1_file_predicts_what_its_release_did(self):
        for timing in "kernel", "graph", "eager", "sustained":
            rows = self.rows("gemm h100-sxm --shapes", FIXTURES / "calibration-v1-times.csv",
                             "--calibration", FIXTURES / "calibration-v1-fitted.csv",
                             "--timing", timing)
            self.assertLess(max(abs(float(row["error_pct"])) for row in rows
                                if row["input_timing"] == timing), 2)

    def test_a_damaged_file_is_refused_with_its_line(self):
        good = "1,h100-sxm,kernel,split_us,3\n"
        for row, cause in ((good, "twice"), ("3,t4,kernel,split_us,3", "1 and 2"),
                           ("1,t4,kernel,splat_us,3", "split_us"), ("1,t4,warm,split_us,3", "warm"),
                           ("1,t4,kernel,dram_efficiency,7", "from 0.2 to 1")):
            self.write("c.csv", "version,gpu,timing,constant,value\n" + good + row)
            self.assert_refused("gemm t4 8x8x8 --dtype fp16 --calibration c.csv", "c.csv:3", cause)

    def test_the_timer_reports_a_bad_shapes_file(self):
        self.write("s.csv", "m,n,k\n8,8,-1\n")
        path = os.path.dirname(GPUCALC) + os.pathsep + os.environ["PATH"]
        tool = ROOT / "src" / "tools" / "gpucalc-time-gemm"
        done = subprocess.run([tool, "s.csv"], cwd=self.folder,
                              env=dict(self.environment, PATH=path), capture_output=True, text=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn("s.csv:2", done.stderr)
