"""Sequenzo's edit distances and k-medoids on a file of chains. Run by the Python of Sequenzo's own environment."""

import json
import sys
import time

import numpy as np
import pandas as pd

# Otherwise importing Sequenzo asks the network for its latest version.
sys.modules["sequenzo.version_check"] = None


def cluster(chains):
    from sequenzo import KMedoids, SequenceData, get_distance_matrix

    slots = [str(slot) for slot in range(len(chains[0]))]
    frame = pd.DataFrame(map(list, chains), columns=slots).assign(id=range(len(chains)))
    data = SequenceData(frame, time=slots, states=sorted(set("".join(chains))), id_col="id")
    # Optimal matching at these costs is the Levenshtein distance.
    costs = 1 - np.eye(len(data.states))
    distances = get_distance_matrix(data, method="OM", sm=costs, indel=1)
    return KMedoids(np.asarray(distances), 20, random_state=42, verbose=False)


if __name__ == "__main__":
    all_chains = pd.read_csv(sys.argv[1])["chain"].tolist()
    cluster(all_chains[:300])
    started = time.perf_counter()
    labels = np.unique(cluster(all_chains), return_inverse=True)[1]
    print(json.dumps({"seconds": time.perf_counter() - started, "labels": labels.tolist()}))
