"""Usage: gwr_peer.py DATA TARGET FEATURES PLACE

Has mgwr choose multiscale bandwidths, and prints them as JSON with the CPU-seconds that it took.
"""

import json
import sys
import time

import numpy as np
import pandas as pd
from mgwr.sel_bw import Sel_BW


def main() -> None:
    data = pd.read_csv(sys.argv[1])
    y, x, places = (data[names.split(",")].to_numpy() for names in sys.argv[2:5])
    y, x = (y - y.mean()) / y.std(), (x - x.mean(axis=0)) / x.std(axis=0)
    Sel_BW(places[:100], y[:100], x[:100], n_jobs=1).search()  # compiles mgwr's distances
    search = Sel_BW(places, y, x, multi=True, n_jobs=1)
    start = time.process_time()
    windows = search.search()
    seconds = time.process_time() - start
    r2 = 1 - float(np.mean(np.square(search.bw[4])))
    json.dump({"seconds": seconds, "neighbors": [int(k) for k in windows], "r2": r2}, sys.stdout)


if __name__ == "__main__":
    main()
