"""Writes small traces in torch.profiler's format."""
import json

BF16 = "c10::BFloat16"
MAP_KERNEL = "void at::native::vectorized_elementwise_kernel<4, Functor>(int)"


def tensor(*dims, dtype=BF16, strides=None):
    dense = [1]
    for size in dims[:0:-1]:
        dense.insert(0, dense[0] * size)
    return list(dims), strides or dense, dtype, ""


def scalar(value):
    return [], [], "ScalarList" if isinstance(value, list) else "Scalar", str(value)


class Trace:
    def __init__(self, device="NVIDIA H100 80GB HBM3"):
        self.device, self.events, self.now_us = device, [], 0

    def event(self, category, name, start_us, time_us, arguments, thread=1):
        self.events.append({"ph": "X", "cat": category, "name": name, "pid": 0, "tid": thread,
                            "ts": start_us, "dur": time_us, "args": arguments})

    def call(self, name, *inputs, time_us=100, gap_us=0, kernel=MAP_KERNEL, category="kernel",
             **arguments):
        """An operator, its launch and its kernel, which starts `gap_us` after the one before."""
        number = len(self.events) + 1
        keys = "Input Dims", "Input Strides", "Input type", "Concrete Inputs"
        self.event("cpu_op", name, 10 * number, 8,
                   {"External id": number, **dict(zip(keys, zip(*inputs)))})
        self.event("cuda_runtime", "cudaLaunchKernel", 10 * number + 1, 2,
                   {"correlation": number + 500})
        self.event(category, kernel, self.now_us + gap_us, time_us,
                   {"External id": number, "correlation": number + 500, "device": 0, **arguments},
                   thread=7)
        self.now_us += gap_us + time_us
        return self

    def text(self, **options):
        return json.dumps({"deviceProperties": [{"id": 0, "name": self.device}],
                           "traceEvents": self.events}, **options)
