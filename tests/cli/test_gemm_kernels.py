"""gemm beyond the plain product: narrow and sparse operands, groups, and forced tiles."""
import itertools

from harness import FIXTURES, CliTest, read_csv

M, N, K = 16, 8192, 4096
SHAPE = f"gemm b200 {M}x{N}x{K} "


class KernelsTest(CliTest):
    def test_bytes_of_each_kind_of_operand(self):
        a, b, c = M * K, N * K, 2 * M * N
        for options, size in (
                ("--sparse", 2 * a + b + b / 8 + c),  # two bits of position for each kept element
                ("--dtype mxfp8", (a + b) * (1 + 1 / 32) + c),
                ("--dtype nvfp4", (a + b) * (1 / 2 + 1 / 16) + c),
                ("--weight-dtype int4", 2 * a + b * (1 / 2 + 2.5 / 128) + c),
                ("--bias", 2 * a + 2 * b + c + 2 * N)):
            self.assert_cells(self.row(SHAPE + options), bytes=int(size))

    def test_narrow_weights_help_only_where_memory_is_the_limit(self):
        def gains(m):
            plain, narrow = (
                float(self.row(f"gemm h100-sxm {m}x8192x8192 {options}")["predicted_us"])
                for options in ("", "--weight-dtype int4"))
            return plain / narrow
        self.assertGreater(gains(1), 2)
        self.assertLess(gains(8192), 1.15)

    def test_groups_have_a_total_and_may_be_empty(self):
        *experts, total = self.rows("gemm h100-sxm 90,0,10x512x256 --grouped")
        self.assertEqual([row["flops"] for row in experts],
                         [str(2 * m * 512 * 256) for m in (90, 0, 10)])
        # The empty expert's weights are not read.
        self.assert_cells(total, m=100, groups=3, flops=2 * 100 * 512 * 256,
                          bytes=2 * (100 * 256 + 2 * 512 * 256 + 100 * 512))
        self.assert_refused("gemm h100-sxm 90,0x512x256")

    def test_fp8_shapes_that_cublaslt_refuses(self):
        for arguments, is_refused in (("h100-sxm 7x64x64", False), ("h100-sxm 64x72x64", True),
                                      ("h100-sxm 64x64x64 --layout nn", True),
                                      ("mi300x 64x72x64", False)):
            done = self.run_cli(f"gemm {arguments} --dtype fp8")
            self.assertEqual("cuBLASLt" in done.stdout + done.stderr, is_refused, arguments)

    def test_what_a_tile_needs(self):
        row = self.row("gemm h100-sxm 4096x4096x4096 --tile 128x256x64 --stages 3")
        self.assert_cells(row, shared_bytes=3 * (128 + 256) * 64 * 2, threads=256, registers=128,
                          l2_bytes=2 * (512 * (128 + 256) * 4096 + 4096 * 4096))
        self.assert_refused("gemm l40s 64x64x64 --tile 128x256x64 --stages 3", "147456", "shared")
        self.assert_refused("gemm h100-sxm 64x64x64 --tile 256x256x16", "registers")

    def test_empty_slots_are_no_idle_sms(self):
        self.assert_cells(self.row("gemm h100-sxm 1536x1408x4096 --tile 128x128 --blocks-per-sm 2"),
                          quantized_us=17.9)

    def test_a_tiny_tile_loses_to_a_large_one(self):
        rows = self.rows("gemm h100-sxm 4096x4096x4096 --tile 16x16,256x128")
        self.assertEqual([(row["tile_m"], row["tile_rank"]) for row in rows],
                         [("256", "1"), ("16", "2")])

    def test_the_first_tile_is_among_the_fastest_in_triton(self):
        def sizes(row):
            return "x".join(row[side] for side in "mnk")
        for shape, rows in itertools.groupby(
                sorted(read_csv(FIXTURES / "h100-sxm.tiles.csv"), key=sizes), sizes):
            times = [(float(self.row("gemm h100-sxm", shape, "--stages", row["stages"], "--tile",
                                     "{tile_m}x{tile_n}x{tile_k}".format(**row))["tile_us"]),
                      float(row["time_us"])) for row in rows if row["spills"] == "0"]
            self.assertLess(min(times)[1], 1.25 * min(measured for _, measured in times), shape)

    def test_totals_and_columns_that_look_like_inputs(self):
        self.write("s.csv", "layer,m,n,k,transA\nup,8,8,8,T\nTotal,8,8,8,\n")
        done = self.run_cli("gemm l4 --shapes s.csv --format csv")
        self.assertEqual(len(done.stdout.splitlines()), 2)
        self.assertIn("'transA' is only carried through", done.stderr)
        self.assertIn("1 row of totals", done.stderr)

    def test_a_cut_off_log_names_its_line(self):
        first = (FIXTURES / "cases/hipblaslt-commands.log").read_text().splitlines()[0]
        self.write("cut.log", first + "\n" + first[:first.index(" -k ")] + "\n")
        self.assertIn("cut.log:2", self.run_cli("gemm mi300x --shapes cut.log", status=2).stderr)

    def test_types_that_a_log_only_implies(self):
        self.write("auto.log", "AUTOTUNE mm(8x8, 8x8)\ndtypes: torch.float32, torch.float32\n"
                   "  mm 0.0020 ms 100.0%\n  triton_mm_1 0.0050 ms 40.0% ALLOW_TF32=True\n"
                   "AUTOTUNE int_mm(8x8, 8x8)\n  _int_mm 0.0030 ms 100.0%\n"
                   "AUTOTUNE mm(8x8, 8x8)\n  mm 0.0040 ms 100.0%\n")
        self.assertEqual([(row["dtype"], row["time_us"])
                          for row in self.rows("gemm l4 --shapes auto.log")],
                         [("tf32", "2"), ("int8", "3"), ("bf16", "4")])
        self.assertIn("line 7 is the first that names no type",
                      self.run_cli("gemm l4 --shapes auto.log").stderr)
        self.write("roc.log", "rocblas-bench -f gemm -r s -m 8 -n 8 -k 8\n")
        self.assert_cells(self.row("gemm mi300x --shapes roc.log"), dtype="fp32")

    def test_a_setting_that_is_not_read_gets_a_note(self):
        self.write("c.csv", "OperationKind,m,n,k,A\ngemm,8,8,8,f16:row\nspgemm,8,8,8,f16:row\n")
        self.assertIn("line 3 is the first with a setting",
                      self.run_cli("gemm l4 --shapes c.csv").stderr)
