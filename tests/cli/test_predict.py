"""How predicted GEMM times move with the GPU and the method, and what gemm says about them."""
import re

from harness import CliTest


class PredictTest(CliTest):
    def predicted_us(self, arguments):
        return float(self.row("gemm " + arguments)["predicted_us"])

    def test_nothing_beats_the_peak_at_the_clock_that_it_reaches(self):
        for timing in "graph", "eager", "sustained":
            for row in self.rows("gemm all 8192x8192x8192 --dtype tf32,fp16,fp32 --timing", timing):
                self.assertGreaterEqual(float(row["predicted_us"]), float(row["floor_us"]), row)

    def test_fewer_sms_run_at_a_higher_clock(self):
        # Read from an H100 during bursts of these products.
        for sms, mhz in (132, 1562), (96, 1753), (64, 1798):
            row = self.row(f"gemm h100-sxm@sms={sms} 8192x8192x8192")
            self.assertAlmostEqual(float(row["load_clock_mhz"]) / mhz, 1, delta=0.05)

    def test_each_what_if_acts_where_it_is_the_limit(self):
        large, thin = "8192x8192x8192", "1x16384x16384"
        for change, bound_by_it, free_of_it in (("power_w=350", large, "64x64x64"),
                                                ("memory_mts=2619", thin, "64x64x64"),
                                                ("l2_bytes_per_clock=1024", large, "16x16x16")):
            slowed, spared = (self.predicted_us(f"h100-sxm@{change} {shape}")
                              / self.predicted_us(f"h100-sxm {shape}")
                              for shape in (bound_by_it, free_of_it))
            self.assertGreater(slowed, 1.15, change)
            self.assertAlmostEqual(spared, 1, delta=0.07, msg=change)

    def test_a_larger_cache_keeps_the_weights_between_replays(self):
        warm = " 16x4096x4096 --timing graph"
        self.assertLess(self.predicted_us("h100-sxm@l2_mib=1000" + warm),
                        0.8 * self.predicted_us("h100-sxm" + warm))

    def test_a_cold_time_is_never_below_the_floor(self):
        rows = self.rows("gemm all 1,77,4096,65536x1,1000,8192x1,64,16384 --dtype fp32,fp16,fp8")
        self.assertGreater(len(rows), 5000)
        for row in rows:
            self.assertGreaterEqual(float(row["predicted_us"]), float(row["floor_us"]), row)

    def test_the_largest_and_smallest_products_have_a_time(self):
        for sizes in "1x1x1", "1000000000000x1x1", "1x1x1000000000000", "1000000x1000000x1000000":
            self.assertGreater(self.predicted_us("h100-sxm " + sizes), 1)

    def test_methods_of_timing(self):
        small, large = "h100-sxm 64x64x64 --timing ", "h100-sxm 8192x8192x8192 --timing "
        self.assertGreater(self.predicted_us(small + "eager"),
                           self.predicted_us(small + "graph") + 10)
        # Measured on an H100 after two seconds of these products: 650 TFLOPS.
        sustained = float(self.row("gemm " + large + "sustained")["predicted_tflops"])
        self.assertAlmostEqual(sustained / 650, 1, delta=0.08)
        self.assert_refused("gemm " + small + "grahp", "graph")

    def test_it_says_whose_timings_stand_behind_it(self):
        rows = self.rows("gemm h100-sxm h100-nvl rx-7900-xtx 512x512x512")
        self.assertEqual([row["basis"] for row in rows], ["gpu", "architecture", "generic"])
        self.assertLess(float(rows[0]["error_band_pct"]), float(rows[2]["error_band_pct"]))
        self.assertIn("no kernel timings of this one",
                      " ".join(self.text("gemm h100-nvl 8x8x8").split()))

    def test_a_card_with_a_limited_rate_comes_nearer_its_peak(self):
        h100, h20 = self.rows("gemm h100-sxm h20 8192x8192x8192")
        self.assertGreater(float(h20["floor_us"]) / float(h20["predicted_us"]),
                           float(h100["floor_us"]) / float(h100["predicted_us"]) + 0.03)

    def test_a_long_k_with_few_tiles_is_split(self):
        self.assertGreater(int(self.row("gemm h100-sxm 256x256x8448")["split_k"]), 1)
        self.assertEqual(self.row("gemm h100-sxm 4096x4096x4096")["split_k"], "1")

    def test_a_forced_tile_leaves_the_prediction_alone(self):
        shape = "h100-sxm 2304x1544x4096"
        self.assertEqual(self.predicted_us(shape + " --tile 16x16"), self.predicted_us(shape))

    def test_the_losses_add_up(self):
        for sizes in "4000x4100x4096", "1x4096x4096", "256x256x8448 --timing eager":
            text = self.text(f"gemm h100-sxm {sizes} --explain").split("at peak =")[1]
            *steps, total = map(float, re.findall(r"([-+]?\d+\.\d\d) us", text))
            self.assertEqual(len(steps), 8)
            self.assertAlmostEqual(sum(steps), total, delta=0.05)

    def test_suggestions(self):
        row = self.row("gemm h100-sxm 8192x50257x768 --suggest")
        self.assert_cells(row, suggested_m=8192, suggested_n=50304, suggested_k=768)
        saved = 1 - self.predicted_us("h100-sxm 8192x50304x768") / float(row["predicted_us"])
        self.assertAlmostEqual(float(row["suggested_gain_pct"]), 100 * saved, 3)
        self.assertEqual(self.row("gemm h100-sxm 4096x4096x4096 --suggest")["suggested_n"], "")

    def test_errors_are_added_and_summarised(self):
        time_us = self.predicted_us("h100-sxm 512x512x512")
        self.write("t.csv", "m,n,k,time_us\n" + "".join(
            f"512,512,512,{time_us / ratio}\n" for ratio in (1.1, 0.8, 1.6)) + "512,512,512,\n")
        rows = self.rows("gemm h100-sxm --shapes t.csv")
        self.assertEqual([round(float(row["error_pct"])) for row in rows[:3]], [10, -20, 60])
        self.assertIn("3 rows: median 20.0%, mean 30.0%",
                      self.run_cli("gemm h100-sxm --shapes t.csv --format csv").stderr)
