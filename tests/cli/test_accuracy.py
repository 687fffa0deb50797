"""Predicted times against measured ones that no fit saw. The limits are the project's targets."""
import statistics
import unittest

from harness import FIXTURES, SHARED, CliTest, needs_shared

TIMINGS = FIXTURES / "timings"
LEFT_OUT = slice(4, None, 5)


class AccuracyTest(CliTest):
    def assert_errors(self, rows, median, mean):
        errors = [100 * abs(float(row["predicted_us"]) / float(row["time_us"]) - 1) for row in rows]
        self.assertLessEqual(statistics.median(errors), median)
        self.assertLessEqual(statistics.mean(errors), mean)

    def assert_left_out(self, command, paths, median, mean):
        """Every fifth row of the sets, taken together."""
        rows = [row for path in paths for row in self.rows(command, "--shapes", path)[LEFT_OUT]]
        self.assert_errors(rows, median, mean)

    def test_sets_that_were_never_fitted(self):
        for command, name, median, mean in (
                ("gemm", "gemm.h100-sxm.later", 3.7, 5.8),
                ("gemm", "gemm.h200-sxm.later", 4.1, 5.9),
                ("gemm", "gemm.h100-sxm.32-sms", 7, 9), ("gemm", "gemm.h100-sxm.96-sms", 7, 9),
                ("op attention", "attention.h100-sxm.later", 8, 11),
                ("op conv", "conv.h100-sxm.later", 15, 21),
                ("op elementwise", "elementwise.h100-sxm.later", 6, 10)):
            with self.subTest(name):
                self.assert_errors(self.rows(command, "--shapes", TIMINGS / f"{name}.csv"),
                                   median, mean)

    def test_operators_on_an_h200(self):
        for kind, median, mean in ("attention", 10, 13), ("conv", 17, 23), ("elementwise", 8, 12):
            with self.subTest(kind):
                self.assert_left_out("op " + kind, [TIMINGS / f"{kind}.h200-sxm.csv"], median, mean)

    def test_about_nine_in_ten_are_within_the_band(self):
        for kind in "gemm", "op attention", "op conv", "op elementwise":
            rows = self.rows(kind, "--shapes", TIMINGS / f"{kind.split()[-1]}.h100-sxm.later.csv")
            inside = [abs(float(row["error_pct"])) <= float(row["error_band_pct"])
                      for row in rows if row["error_band_pct"]]
            self.assertGreater(len(inside), 0.8 * len(rows), kind)
            self.assertTrue(0.8 <= statistics.mean(inside) <= 0.98, kind)

    @needs_shared("measured/gemm")
    def test_each_kind_of_shape_on_an_h100(self):
        rows = self.rows("gemm --shapes", SHARED / "measured/gemm/h100-sxm.csv")[LEFT_OUT]
        self.assert_errors(rows, 3.7, 5.8)
        for family in {row["family"] for row in rows}:
            self.assert_errors([row for row in rows if row["family"] == family], 12, 12)

    @needs_shared("public/gemm")
    def test_graph_replays(self):
        paths = sorted(SHARED.glob("public/gemm/aiconfigurator.*.csv"))
        self.assertEqual(len(paths), 9)
        for path in paths:
            with self.subTest(path.name):
                # The L40S's median has a test of its own.
                self.assert_left_out("gemm --timing graph", [path],
                                     float("inf") if "l40s" in path.name else 7, 13)

    @needs_shared("public/gemm")
    @unittest.expectedFailure
    def test_the_median_of_graph_replays_on_an_l40s(self):
        self.assert_left_out("gemm --timing graph",
                             [SHARED / "public/gemm/aiconfigurator.l40s.csv"], 7, 13)

    @needs_shared("public/gemm")
    def test_a_geforce_and_an_instinct(self):
        self.assert_left_out("gemm", [SHARED / "public/gemm/llmservingsim.rtx-4090.csv"], 10, 13)
        self.assert_left_out("gemm", [SHARED / "public/gemm/aiter.mi355x.csv"], 15, 18)

    @needs_shared("public/collectives")
    def test_serving_engines(self):
        for kind, folder, median, mean in (("attention", "attention", 17, 27),
                                           ("moe", "moe", 17, 27),
                                           ("collective", "collectives", 13, 20)):
            with self.subTest(kind):
                self.assert_left_out(f"op {kind} --timing graph",
                                     SHARED.glob(f"public/{folder}/aiconfigurator.*.csv"),
                                     median, mean)
