#!/usr/bin/env python3
"""Gets from one gcoslurm process all that GCO's stack needs, as a replacement for gco.slurm_config.

    python3 examples/python/load_slurm.py examples/clusters/cdk.json
"""

import json
import subprocess
import sys
from typing import Any


class SlurmConfigError(ValueError):
    """The helm.slurm block has errors, one on each line."""


def load_slurm(cdk_json_path: str, *flags: str) -> dict[str, Any]:
    """Returns an object with diagnostics, config, values, replacements and names."""
    command = ["gcoslurm", "render", "--what", "all", "--format", "json", *flags, "--", cdk_json_path]
    process = subprocess.run(command, capture_output=True, encoding="utf-8")
    if process.returncode not in (0, 1):
        raise OSError(process.stderr.strip())
    bundle: dict[str, Any] = json.loads(process.stdout)
    errors = [d for d in bundle["diagnostics"] if d["severity"] == "error"]
    if errors:
        raise SlurmConfigError("\n".join("{file}:{line}: {path}: {message}".format(**d) for d in errors))
    return bundle


if __name__ == "__main__":
    try:
        slurm = load_slurm(sys.argv[1], *sys.argv[2:])
    except (SlurmConfigError, OSError) as error:
        sys.exit(str(error))
    print("release {release} in {namespace}, chart {chart_version}".format(**slurm["names"]))
    print("node sets:", *slurm["values"]["nodesets"])
    print("API enabled:", slurm["replacements"]["{{SLURM_API_ENABLED}}"])
