"""Time the packer on lengths like the thesis's, beside the lower bound and the greedy packer.

python -m benchmarks.planning
"""

import math
import random
import time

from annotation.planning.packing import pack

for count in (339, 20_000, 200_000):
    sizes = random.Random(count).choices(range(4, 11), [0.75**n for n in range(7)], k=count)
    start = time.perf_counter()
    batches = pack(sizes, 24, seed=0)
    seconds, greedy = time.perf_counter() - start, pack(sizes, 24, seed=0, seconds=0)
    bound = math.ceil(sum(sizes) / 24)
    print(f"{count:>7,} texts: {len(batches):,} batches in {seconds:.2f} s; bound {bound:,}, greedy {len(greedy):,}")
