"""llm: counts, memory, times and rankings."""
import json
import re
import statistics

from harness import FIXTURES, SHARED, CliTest, needs_shared, read_csv

SMALL = dict(model_type="llama", num_hidden_layers=2, hidden_size=256, num_attention_heads=4,
             num_key_value_heads=2, intermediate_size=512, vocab_size=1000)
# 2 x (256 x 512 + 256 x 256 + 3 x 256 x 512); and two tables of 1000 x 256, with five norms.
LAYERS, REST = 1179648, 513280


class LlmTest(CliTest):
    def decode(self, words, *more):
        return self.row("llm --phase decode " + words, *more, status=(0, 1))

    def config(self, **changes):
        config = {key: value for key, value in {**SMALL, **changes}.items() if value != "absent"}
        self.write("m/config.json", json.dumps(config, indent=1))

    @needs_shared("public/models")
    def test_published_counts(self):
        table = re.findall(r"^\| (\S+) \|[^|]*\| ([\d,]+) \|[^|]*\| ([\d,]+) \|",
                           (SHARED / "public/models/SOURCES.md").read_text(), re.M)
        self.assertEqual(len(table), 13)
        for name, parameters, kv_bytes in table:
            text_only = "27009346304" if name == "gemma-3-27b" else parameters.replace(",", "")
            built_in = self.decode("b200 " + name, "--context", 1000)
            from_file = self.decode("b200 --context 1000", SHARED / f"public/models/{name}.json")
            self.assert_cells(built_in, parameters=text_only,
                              kv_bytes_per_token=kv_bytes.replace(",", ""))
            self.assertEqual({**built_in, "model": ""}, {**from_file, "model": ""})
        self.assert_refused(f"llm b200 {SHARED}/public/models/nemotron-h-56b.json", "nemotron_h")

    def test_each_family_has_the_parameters_that_transformers_builds(self):
        """The fixture's counts are those of transformers 4.57.6, with router biases."""
        for line in (FIXTURES / "model-families.jsonl").read_text().splitlines():
            self.assertEqual(int(self.row("llm b200 - --phase decode", input=line)["parameters"]),
                             json.loads(line)["expected_parameters"], line)

    def test_experts(self):
        # Two tokens miss an expert with chance (6 / 8) ^ 2, so they reach 3.5 of 8.
        row = self.decode("h200-sxm mixtral-8x7b --batch 2")
        self.assert_cells(row, active_parameters=12879925248, weight_bytes=2 * 46702792704,
                          touched_parameters=12879925248 + 48 * 3 * 4096 * 14336)

    def test_windows(self):
        words = "h100-sxm gpt-oss-20b --batch 32 --context 8K"
        self.assert_cells(self.decode(words), kv_bytes=32 * 2048 * 12 * (8192 + 128))
        self.assert_cells(self.decode(words, "--full-kv"), kv_bytes=12 << 30)

    def test_the_largest_batch_and_context_fit_and_no_more(self):
        for model in "llama-3.1-8b", "gemma-2-9b":
            row = self.decode(f"l40s {model} --batch 4 --context 8192")
            for option, size, other in (("--batch", int(row["max_batch"]), "--context 8192"),
                                        ("--context", int(row["max_context"]), "--batch 4")):
                self.run_cli(f"llm l40s {model} {other} {option} {size}")
                self.run_cli(f"llm l40s {model} {other} {option} {size + 1}", status=1)

    def test_quantized_weights(self):
        self.config()
        self.assert_cells(self.decode("t4 m"), weight_bytes=2 * (LAYERS + REST), dtype="fp16")
        self.config(quantization_config=dict(quant_method="awq", bits=4, group_size=64))
        self.assert_cells(self.decode("l4 m"), dtype="bf16",
                          weight_bytes=LAYERS // 2 + LAYERS // 64 * 20 // 8 + 2 * REST)
        self.assert_cells(self.decode("l4 m --weight-dtype nvfp4 --kv-dtype fp8"),
                          weight_bytes=LAYERS * 9 // 16 + 2 * REST, kv_bytes_per_token=512)
        self.config(quantization_config=dict(quant_method="gptq", bits=8, ignore=["*.self_attn"],
                                             kv_cache_scheme=dict(num_bits=8)))
        # The MLPs have 786,432 weights in 2560 rows, each with a scale of 2 bytes.
        self.assert_cells(self.decode("l4 m"), kv_dtype="fp8",
                          weight_bytes=2 * (LAYERS + REST) - 786432 + 2 * 2560)
        self.config(quantization_config=dict(quant_method="aqlm"))
        self.assert_refused("llm l4 m", "aqlm", "--weight-dtype")
        self.assertIn("no tensor path for fp8", self.text("llm a100-sxm-80gb gpt2 --dtype fp8"))

    def test_tensor_parallelism(self):
        self.assertIn("--tp 2", self.text("llm h100-sxm llama-3.1-70b", status=1))
        caches = [int(self.decode(f"h100-sxm llama-3.1-70b --tp {tp}")["kv_bytes"])
                  for tp in (1, 8, 16)]
        self.assertEqual(caches, [327680 * 4096, 327680 * 512, 327680 * 512])
        self.assert_cells(self.decode("h200-sxm deepseek-v3 --tp 8"), kv_bytes=70272 * 4096)
        self.assertEqual([self.decode(f"h100-nvl phi-4 --tp {tp}")["link"] for tp in (2, 4)],
                         ["NVLink", "PCIe"])
        self.assert_refused("llm h100-sxm llama-3.1-8b --tp 3", "32 attention heads")

    def test_parts_of_a_gpu_are_slower(self):
        times = [float(self.decode("qwen3-4b".join(words))["predicted_ms"]) for words in (
            ("h100-sxm ", ""), ("h100-sxm ", " --sm-share 25"), ("h100-sxm:1g.20gb ", ""))]
        self.assertEqual(times, sorted(set(times)))

    def assert_times(self, path, mean_pct):
        errors = []
        for row in read_csv(path):
            answer = self.row("llm {gpu} {model} --phase {phase} --batch {batch} "
                              "--context {context}".format(**row))
            self.assertLess(float(answer["floor_ms"]), float(row["time_ms"]))
            errors.append(abs(float(answer["predicted_ms"]) / float(row["time_ms"]) - 1) * 100)
        self.assertLess(statistics.mean(errors), mean_pct)

    @needs_shared("measured/llm")
    def test_the_times_behind_the_constants(self):
        self.assert_times(SHARED / "measured/llm/h100-sxm.csv", 8)

    def test_times_of_other_models_and_cards(self):
        self.assert_times(FIXTURES / "h100-sxm.llm.csv", 8)
        self.assert_times(FIXTURES / "h200-sxm.llm.csv", 12)

    def test_the_floor_and_shares_of_it(self):
        # 7,504,658,432 weights are read, all but the embeddings and norms, and 1000 tokens' cache.
        step_ms = (2 * 7504658432 + 131072000) / 3352.32e6
        row = self.decode("h100-sxm llama-3.1-8b --context 1000 --achieved 100")
        self.assert_cells(row, floor_ms=round(step_ms, 4), bandwidth_pct=round(step_ms * 10, 2))
        flops = 6 * 7504658432 + 6 * 32 * 4096 * 1001
        self.assert_cells(
            self.row("llm h100-sxm llama-3.1-8b --phase train --context 1000 --achieved 64000 "
                     "--gpus 8"), flops_per_token=flops, peak_pct=round(flops * 8e5 / 989.4e12, 1))

    def test_where_decode_turns_compute_bound(self):
        words = "h100-sxm llama-3.1-8b --context 16"
        batch = int(self.decode(words)["compute_bound_batch"])
        self.assertTrue(295 < batch < 320)
        self.assertEqual([self.decode(words, "--batch", size)["bound"]
                          for size in (batch - 1, batch)], ["memory", "compute"])

    def test_a_request(self):
        prefill, decode = self.rows("llm l4 qwen3-4b --prompt 1000 --output 200")
        self.assert_cells(prefill, context=1000, kv_bytes=147456 * 1200)
        self.assert_cells(decode, context=1100)

    def test_a_ranking(self):
        words = "llm t4 l4 l40s h100-sxm a100-sxm-80gb llama-3.1-8b --phase decode --tpot 30"
        self.assertEqual([(r["rank"], r["gpu"], r["rejected"][:4]) for r in self.rows(words)],
                         [("1", "h100-sxm", ""), ("2", "a100-sxm-80gb", ""), ("3", "l40s", ""),
                          ("", "t4", "memo"), ("", "l4", "tpot")])
        self.write("p.csv", "GPU;Price per hour\nh100;1,0\nH100 SXM;9,0\nl40s;0,5\n")
        first, second, *rest = self.rows(words, "--prices", "p.csv")
        self.assert_cells(first, gpu="l40s", cost_per_million_tokens=round(
            0.5e6 / 3600 / float(first["tokens_per_s"]), 3))
        self.assert_cells(second, gpu="h100-sxm", price_per_hour=9)
        self.assert_cells(rest[0], rejected="no price")
        self.assertIn("Rejected (tpot)", self.text(words + "e-3", status=1))

    def test_prices_of_nodes_and_whole_requests(self):
        self.write("p.csv", "gpu,price,gpus\nh100-sxm,$24.00,8\nTPU v5e,1.2,1\n")
        row = self.decode("h100-sxm Qwen/Qwen3-8B --prices p.csv --prompt 8K --output 100")
        self.assert_cells(row, price_per_hour=3,
                          request_cost=round(3 * float(row["request_ms"]) / 360, 3))

    def test_a_doubling_sweep(self):
        rows = self.rows("llm l4 gpt2 --phase decode --batch 1:243:x3 --context 512")
        self.assertEqual([int(row["batch"]) for row in rows], [1, 3, 9, 27, 81, 243])

    def test_chosen_sizes_meet_the_limit(self):
        row = self.decode("h100-sxm llama-3.1-70b --tp auto --batch max --tpot 25")
        self.assertLessEqual(float(row["predicted_ms"]), 25)
        self.run_cli(f"llm h100-sxm llama-3.1-70b --tp {row['tp']} --tpot 25 --batch",
                     int(row["batch"]) + 1, status=1)

    def test_nothing_is_guessed(self):
        for changes, fragment in ((dict(vocab_size="absent"), "vocab_size is missing"),
                                  (dict(hidden_size=None), "hidden_size"),
                                  (dict(hidden_size=10 ** 30), "hidden_size"),
                                  (dict(num_hidden_layers=0), "num_hidden_layers"),
                                  (dict(text_config={}), "text_config.num_hidden_layers"),
                                  (dict(layer_types=["linear_attention"] * 2), "linear_attention"),
                                  (dict(model_type="mamba"), "mamba")):
            self.config(**changes)
            self.assert_refused("llm l4 m", fragment)
        self.assert_refused("llm l4 lama-3.1-8b", "did you mean llama-3.1-8b")

    def test_json_as_it_comes(self):
        text = json.dumps({**SMALL, "limit": float("inf")}, indent=1)
        for encoding in "utf-8-sig", "utf-16":
            self.write("c.json", text.encode(encoding))
            self.assert_cells(self.decode("l4 c.json"), parameters=LAYERS + REST)
        for bad, fragment in ((text[:40], "c.json:3"), (text + "}", "c.json:10"), ("[]", "{"),
                              ("", "c.json:1"), ("[" * 100000, "deeper"),
                              (" \n" * 3000000, "4 MiB")):
            self.write("c.json", bad)
            self.assert_refused("llm l4 c.json", fragment)

    def test_auto_takes_the_cheapest_split(self):
        self.write("p.csv", "gpu,price_per_hour\nh100-sxm,3\nl40s,1\n")
        for gpu, model in ("h100-sxm", "llama-3.1-70b"), ("l40s", "qwen3-32b"):
            words = f"llm {gpu} {model} --batch max --prompt 4K --output 64 --prices p.csv --tp "
            costs = [float(row["request_cost"]) for row in self.rows(words + "1,2,4,8")
                     if not row["rejected"]]
            self.assertEqual(float(self.rows(words + "auto")[0]["request_cost"]), min(costs))

    def test_the_basis_is_that_of_the_type(self):
        for dtype in "bf16", "fp8":
            self.assertEqual(self.decode("b200 llama-3.1-8b --dtype", dtype)["basis"],
                             self.row("gemm b200 8x4096x4096 --dtype", dtype)["basis"])

    def test_a_list_of_types(self):
        words = "h100-sxm llama-3.1-8b"
        rows = self.rows(f"llm {words} --phase decode --dtype bf16,fp8")
        self.assertEqual([(row["dtype"], row["predicted_ms"]) for row in rows],
                         [(dtype, self.decode(words, "--dtype", dtype)["predicted_ms"])
                          for dtype in ("fp8", "bf16")])

    @needs_shared("public/configs")
    def test_no_public_configuration_is_sized_wrongly(self):
        answered = 0
        for case in read_csv(SHARED / "public/configs/expected.csv"):
            folder = SHARED / "public/configs" / case["model"].replace("/", "--")
            for row in self.rows("llm b200 --phase decode --kv-dtype bf16", folder,
                                 status=(0, 1, 2)):
                answered += 1
                for column, share in (("parameters", 1e-4), ("kv_bytes_per_token", 0),
                                      ("weight_bytes", 0.01)):
                    expected = float(case[column] or row[column])
                    self.assertAlmostEqual(float(row[column]), expected, delta=share * expected,
                                           msg=(case["model"], column))
        self.assertGreaterEqual(answered, 74)

    def test_each_module_has_the_format_that_its_checkpoint_names(self):
        down, wide = 256 * 512, 2 * (LAYERS + REST)
        int8 = dict(num_bits=8, type="int", strategy="channel")
        for patterns, layers in ((["model.layers.1.mlp.down_proj"], 1), (["*.down_proj"], 2),
                                 ([r"re:.*\.(0|7)\.mlp\.down.*"], 1), (["mlp.down"], 0),
                                 (["visual.layers.1.mlp.down_proj"], 0)):
            self.config(quantization_config=dict(
                config_groups=dict(only=dict(targets=patterns, weights=int8))))
            self.assert_cells(self.decode("l4 m"), weight_bytes=wide - layers * (down - 2 * 256))
        self.config(quantization_config=dict(quant_method="fp8", ignore=["re:(?!a).*"]))
        self.assertIn("may be wrong", self.text("llm l4 m"))

    def test_the_quantization_beside_a_config(self):
        self.config()
        self.write("m/hf_quant_config.json", json.dumps(dict(quantization=dict(
            quant_algo="NVFP4", kv_cache_quant_algo="FP8", exclude_modules=["*layers.0*"]))))
        self.assert_cells(self.decode("b200 m"), kv_dtype="fp8",
                          weight_bytes=LAYERS + LAYERS // 2 * 9 // 16 + 2 * REST)

    def test_a_model_for_embeddings_has_no_head(self):
        self.config(architectures=["LlamaModel"])
        self.assert_cells(self.decode("l4 m"), parameters=LAYERS + REST - 256000)
