"""Prints the median CPU microseconds that GCO's module takes for one job on the cdk.json in standard input.

    time_module.py GCO_CHECKOUT validate|json|yaml
"""

import json
import statistics
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import yaml

sys.path.insert(0, sys.argv[1])
from gco import slurm_config  # noqa: E402

CDK_JSON = sys.stdin.buffer.read()


def validate_block() -> dict[str, Any]:
    context = json.loads(CDK_JSON)["context"]
    return slurm_config.validate_slurm_config(context["helm"]["slurm"], resource_quota=context["resource_quota"])


def render_values() -> dict[str, Any]:
    return slurm_config.slurm_chart_values(validate_block(), fsx_enabled=False)


JOBS: dict[str, Callable[[], object]] = {
    "validate": validate_block,
    "json": lambda: json.dumps(render_values()),
    "yaml": lambda: yaml.dump(render_values(), Dumper=yaml.CSafeDumper, sort_keys=False),
}

timer = timeit.Timer(JOBS[sys.argv[2]], setup="import gc; gc.enable()", timer=time.process_time)
call_count, _ = timer.autorange()
print(statistics.median(timer.repeat(3, call_count)) / call_count * 1e6)
