"""The one load driver. Each simulated annotator does a batch and is followed by another, until the time is up."""

import asyncio
import random
import statistics
import time
from collections import Counter
from typing import NamedTuple

from benchmarks.peers import material


class Result(NamedTuple):
    per_second: float
    p50: float
    p95: float
    p99: float
    errors: Counter


def drive(kind, site, annotators, seconds, think=0, ramp=0):
    """`think` is the mean seconds spent on a page.

    With `ramp`, people arrive over that many seconds of the run, and the percentiles are those of every page that they
    waited for, from the entry link on.
    """
    times, pages, errors = [], [], Counter()

    async def arrival():
        visitor = kind(site, pages)
        await visitor.arrive()
        return visitor

    async def annotate(visitor, end):
        steps, pause = 0, random.uniform(0, ramp)
        while time.perf_counter() + pause < end:
            if think:
                await asyncio.sleep(pause)
                pause = think * random.uniform(0.5, 1.5)
            try:
                if visitor is None:
                    visitor, steps = await arrival(), 0
                    continue
                start = time.perf_counter()
                await visitor.step()
                times.append(time.perf_counter() - start)
                steps += 1
                if await visitor.between() or steps == material.CAPACITY:
                    visitor = visitor.close()
            except (AssertionError, OSError, asyncio.IncompleteReadError) as error:
                errors[repr(error)] += 1
                break
        if visitor:
            visitor.close()

    async def run():
        visitors = [None if ramp else await arrival() for _ in range(annotators)]
        start = time.perf_counter()
        await asyncio.wait_for(asyncio.gather(*(annotate(one, start + seconds) for one in visitors)), seconds + 120)
        return time.perf_counter() - start

    elapsed = asyncio.run(run())
    cuts = statistics.quantiles(pages if ramp else times, n=100, method="inclusive")
    return Result(len(times) / elapsed, cuts[49], cuts[94], cuts[98], errors)


def launch(kind, site, people, seconds):
    """All arrive within `seconds`, and click on at once. A time runs from the entry link to the first part."""
    times, errors = [], Counter()

    async def arrive(due):
        await asyncio.sleep(due - time.perf_counter())
        visitor = kind(site)
        try:
            await visitor.arrive()
        except (AssertionError, OSError, asyncio.IncompleteReadError) as error:
            errors[repr(error)] += 1
        # From when they were due, so that a driver which falls behind flatters nothing.
        times.append(time.perf_counter() - due)
        visitor.close()

    async def run():
        start = time.perf_counter()
        await asyncio.gather(*(arrive(start + random.uniform(0, seconds)) for _ in range(people)))
        return time.perf_counter() - start

    elapsed = asyncio.run(run())
    cuts = statistics.quantiles(times, n=100, method="inclusive")
    return Result(people / elapsed, cuts[49], cuts[94], cuts[98], errors)


def waits_during(kind, sites, is_over, annotators=4, think=0.2, steps=10):
    """The time of every request, and the errors. At each site, people keep arriving, answering and leaving."""
    waits, errors = [], Counter()

    async def annotate(site):
        while not is_over():
            visitor = kind(site, waits)
            try:
                await asyncio.sleep(think * random.random())
                await visitor.arrive()
                for _ in range(steps):
                    if not is_over():
                        await asyncio.sleep(think)
                        await visitor.step()
                        await visitor.between()
            except (AssertionError, OSError, asyncio.IncompleteReadError) as error:
                errors[repr(error)] += 1
            visitor.close()

    async def run():
        await asyncio.gather(*(annotate(site) for site in sites for _ in range(annotators)))

    asyncio.run(run())
    return waits, errors


def arrival_in_steps(kind, site, people=150):
    """One person at a time, so that nobody waits: the median time of an arrival, over that of a step."""
    arrivals, steps = [], []

    async def run():
        for _ in range(people):
            pages = []
            visitor = kind(site, pages)
            await visitor.arrive()
            arrivals.append(sum(pages))
            for _ in range(3):
                await visitor.step()
                steps.append(pages[-1])
            visitor.close()

    asyncio.run(run())
    return statistics.median(arrivals) / statistics.median(steps)
