"""GEMM floors and quantization. The worked examples are from NVIDIA's Matrix Multiplication
Background User's Guide."""
from harness import FIXTURES, SHARED, CliTest, needs_shared, read_csv


class GemmTest(CliTest):
    def test_intensity_example(self):
        skinny, square = self.rows("gemm v100-sxm2 8192x128,8192x8192 --dtype fp16")
        self.assert_cells(skinny, intensity=124.1, bound="memory")
        self.assert_cells(square, intensity=2730.7, bound="compute", flops=2 * 8192 ** 3)

    def test_tile_quantization_example(self):
        rows = self.rows("gemm a100-sxm-80gb 27648x128,136,256,264x4096 --dtype fp16"
                         " --tile 256x128")
        expected = [(108, 1, 100), (216, 2, 53.125), (216, 2, 100), (324, 3, 68.75)]
        self.assertEqual([(int(row["tiles"]), int(row["waves"]), float(row["tile_efficiency_pct"]))
                          for row in rows], expected)

    def test_wave_quantization_example(self):
        full, over = self.rows("gemm a100-sxm-80gb 2304x1536:1544:8x4096 --tile 256x128")
        self.assert_cells(full, tiles=108, waves=1, wave_efficiency_pct=100)
        self.assert_cells(over, tiles=117, waves=2, wave_efficiency_pct=54.2, last_wave_pct=8.3,
                          full_n_below=1536, full_n_above=3072)
        self.assertAlmostEqual(float(over["quantized_us"]), 2 * float(full["floor_us"]), 5)

    def test_one_tile_too_many(self):
        command = f"gemm h100-sxm {133 * 128}x128x4096 --tile 128x128"
        self.assert_cells(self.row(command), tiles=133, waves=2, wave_efficiency_pct=50.4)
        self.assert_cells(self.row(command + " --blocks-per-sm 2"), waves=1)
        self.assertIn("16896x128 (the nearest)", self.text(command))

    def test_bytes_follow_the_input_and_output_types(self):
        for dtype, bits_in, bits_out in [("fp64", 64, 64), ("tf32", 32, 32), ("fp8", 8, 16),
                                         ("fp6", 6, 16), ("fp4", 4, 16), ("int8", 8, 32)]:
            row = self.row(f"gemm b200 16x32x64 --batch 3 --dtype {dtype}")
            size = 3 * ((16 * 64 + 64 * 32) * bits_in + 16 * 32 * bits_out) // 8
            self.assert_cells(row, bytes=size)
            self.assertAlmostEqual(float(row["floor_us"]), size / (960 * 7992))

    def test_the_layout_decides_which_dimensions_must_align(self):
        for layout, misaligned in {"nn": "k", "nt": "k", "tn": "m", "tt": "m k"}.items():
            self.assert_cells(self.row(f"gemm l4 12x16x20 --layout {layout}"),
                              misaligned=misaligned)
        self.assert_cells(self.row("gemm l4 16x24x24 --dtype fp8"), misaligned="k")
        self.assertIn("pad to 50264", self.text("gemm l4 2048x50257x768"))

    def test_the_chosen_tile_suits_the_shape(self):
        large = self.row("gemm h100-sxm 16384x16384x4096")
        self.assertEqual(int(large["tile_m"]) * int(large["tile_n"]), 256 * 128)
        self.assert_cells(self.row("gemm h100-sxm 1x16384x4096"), tile_m=16)

    def test_a_step_that_doubles_is_no_separator(self):
        rows = self.rows("gemm l4 8:16:x2x8x1:4:x2")
        self.assertEqual([row["m"] + row["k"] for row in rows], "81 82 84 161 162 164".split())

    def test_bad_sizes_are_refused(self):
        for sizes, cause in {
            "0x4x4": "not above zero", "4x-4x4": "not above zero", "4x4.5x4": "not a whole",
            "4xnanx4": "finite", "4x1e999x4": "finite", "4x4": "not MxNxK", "4x4x9:1": "stops",
            "4x4x1:9:0": "not above zero", "1,024x4x4": "thousands", "-4x4x4": "negative",
            "1,3000000x3000000x3000000": "overflow", "1:4000x1:4000x1": "ten million",
        }.items():
            with self.subTest(sizes):
                self.assert_refused(f"gemm l4 {sizes}", cause)

    def test_a_cell_beats_an_option_and_other_columns_are_carried(self):
        shapes = "id,m,n,k,gpu,dtype,waves\n007,8,8,8,l4,fp8,x\n008,16,8,8,,,y\n"
        first, second = self.rows("gemm t4 --dtype fp16 --shapes -", input=shapes)
        self.assert_cells(first, gpu="l4", dtype="fp8", id="007", waves=1, input_waves="x")
        self.assert_cells(second, gpu="t4", dtype="fp16", m=16)

    def test_a_bad_row_is_named(self):
        for row, cause in {
            "8,0,8,l4": "column 'n'", "8,,8,l4": "missing", "8,8,8,": "no gpu cell",
            "8,8,8,h100": "h100-sxm h100-pcie", "8,8,8,t4": "no known bf16",
            "8,8,8,l4,9": "5 cells",
        }.items():
            self.write("s.csv", f"m,n,k,gpu\n8,8,8,l4\n\n{row}\n")
            self.assert_refused("gemm --shapes s.csv", "s.csv:4:", cause)

    def test_more_gpus_in_a_file_than_are_cached(self):
        lines = "".join(f"h100-sxm@sms={sms},128,128,8\n" for sms in range(1, 1200))
        rows = self.rows("gemm --tile 1x1 --shapes -", input="gpu,m,n,k\n" + lines)
        self.assertEqual([int(row["waves"]) for row in rows],
                         [-(-128 * 128 // sms) for sms in range(1, 1200)])

    def test_a_sweep_plots_its_staircase(self):
        text = self.text("gemm h100-sxm 4096x128:4096:128x4096 --tile 128x256 --plot")
        plot = text[text.index("Time, us"):]
        # 32 x 16 tiles at most, on 132 SMs: four waves, so four steps.
        self.assertEqual(sum("o" * 8 in line for line in plot.splitlines()), 4)

    def check_floors(self, path):
        rows = self.rows("gemm --shapes", path)
        self.assertEqual([(row["m"], row["kernel"]) for row in rows],
                         [(row["m"], row["kernel"]) for row in read_csv(path)])
        self.assertFalse([row for row in rows if float(row["floor_us"]) > float(row["time_us"])])

    def test_no_floor_is_above_a_measured_time(self):
        self.check_floors(FIXTURES / "h100-sxm.gemm.csv")

    @needs_shared("measured/gemm")
    def test_no_floor_is_above_any_measured_time(self):
        self.check_floors(SHARED / "measured/gemm/h100-sxm.csv")
