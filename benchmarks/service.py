"""Every job and endpoint through HTTP, beside its peers. Run it on an idle machine.

python -m benchmarks.service [survey days trips sensors workers starts]

Set SEQUENZO_PYTHON to the Python of an environment that has Sequenzo, to include it.
"""

import argparse
from functools import cache

from benchmarks import scale, sensors, starts, survey, workers
from benchmarks.harness import warm_server

baseline = cache(survey.baseline_figures)


def _survey():
    figures = baseline()
    with warm_server() as (server, client):
        survey.run(server, client, figures)


SECTIONS = {
    "survey": _survey,
    "days": lambda: scale.days(baseline()),
    "trips": scale.trips,
    "sensors": sensors.run,
    "workers": workers.run,
    "starts": starts.run,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS))
    for name in parser.parse_args().sections:
        SECTIONS[name]()
