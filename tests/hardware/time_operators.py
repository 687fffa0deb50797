"""Times the rows of a shapes file for op attention, conv or elementwise, and prints it anew.

    python3 time_operators.py GPU-ID < shapes.csv > timings.csv

It needs PyTorch, and every column that the files in tests/fixtures/timings have. A time is the sum
of a call's kernels from a cold cache, as the median of three calls on normal random data.
Attention of under 20 us has come out up to 8 us longer here than in those files.
"""
import csv
import statistics
import sys

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "tf32": torch.float32,
         "fp32": torch.float32}
BACKENDS = {"flash2": SDPBackend.FLASH_ATTENTION, "cudnn": SDPBackend.CUDNN_ATTENTION}


def normal(row, *sizes):
    return torch.randn([int(row[name]) if name in row else name for name in sizes], device="cuda",
                       dtype=TYPES[row["dtype"]])


def in_pass(row, forward, inputs):
    if row["pass"] == "forward":
        return forward
    for tensor in inputs:
        tensor.requires_grad_()
    output = forward()
    gradient = torch.randn_like(output)
    return lambda: torch.autograd.grad(output, inputs, gradient, retain_graph=True)


def attention(row):
    inputs = [normal(row, "batch", length, heads, "head_dim").transpose(1, 2) for length, heads
              in (("q_len", "heads"), ("kv_len", "kv_heads"), ("kv_len", "kv_heads"))]

    def forward():
        with sdpa_kernel(BACKENDS[row["kernel"]]):
            return functional.scaled_dot_product_attention(
                *inputs, is_causal=row["causal"] == "yes",
                enable_gqa=row["heads"] != row["kv_heads"])
    return in_pass(row, forward, inputs)


def conv(row):
    stride, pad, groups = (int(row[name]) for name in ("stride", "pad", "groups"))
    inputs = [normal(row, *sizes).permute(0, 3, 1, 2) for sizes in (
        ("batch", "height", "width", "channels"),
        ("filters", "size", "size", int(row["channels"]) // groups))]
    return in_pass(row, lambda: functional.conv2d(*inputs, None, stride, pad, 1, groups), inputs)


def elementwise(row):
    x, y, scales = (normal(row, "rows", "columns"), normal(row, "rows", "columns"),
                    normal(row, "columns"))
    return {"add": lambda: x + y, "scale": lambda: x * 2, "gelu": lambda: functional.gelu(x),
            "silu": lambda: functional.silu(x), "sum": lambda: x.sum(1),
            "softmax": lambda: x.softmax(1), "transpose": lambda: x.t().contiguous(),
            "layer-norm": lambda: functional.layer_norm(x, scales.shape, scales, scales),
            "rms-norm": lambda: functional.rms_norm(x, scales.shape, scales)}[row["op"]]


def kernel_us(call, flush):
    """Searching a large buffer empties L2, and its kernel marks where each call begins."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as trace:
        for _ in range(3):
            flush.amax()
            call()
        torch.cuda.synchronize()
    kernels = sorted((event for event in trace.events()
                      if event.device_type == torch.autograd.DeviceType.CUDA),
                     key=lambda event: event.time_range.start)
    calls = []
    for event in kernels:
        if "MaxNan" in event.name:
            calls.append(0)
        elif calls and not event.name.startswith("Memset"):
            calls[-1] += event.time_range.elapsed_us()
    return statistics.median(calls)


def main(gpu):
    rows = list(csv.DictReader(sys.stdin))
    output = csv.DictWriter(sys.stdout, {"gpu": "", **rows[0], "time_us": ""}, lineterminator="\n")
    output.writeheader()
    flush = torch.ones(48 << 20, device="cuda")
    for row in rows:
        call = (attention if "heads" in row else conv if "filters" in row else elementwise)(row)
        call()
        output.writerow(dict(row, gpu=gpu, time_us=f"{kernel_us(call, flush):.2f}"))


if __name__ == "__main__":
    main(sys.argv[1])
