"""wheel_user.py STEP...: what a user of the wheel might do in one process. It prints the files that are then mapped."""

import ctypes
import json
import sys
from pathlib import Path


def limno_alone():
    import limno

    assert limno.check("accounts/accounts.limno")["rules"][0]["violations"] == 1
    limno.convert("words.csv", output="words.parquet")
    assert limno.check("model.limno")["rules"][0]["violations"] == 1
    limno.index("lake/tables", output="lake.index")
    found = limno.augment("lake.index", "lake/flats.csv", on="postcode", target="rent", splits=2, select="best")
    assert found["score"] > 0.3


def peers():
    import catboost
    import lightgbm
    import numpy as np
    import onnxruntime
    import pandas as pd
    from sklearn.ensemble import HistGradientBoostingRegressor

    frame = pd.DataFrame({"x": np.arange(200.0), "y": np.arange(200.0) * 2})
    frame.to_parquet("frame.parquet")
    assert pd.read_parquet("frame.parquet").equals(frame)
    for model in (
        HistGradientBoostingRegressor(max_iter=30),
        lightgbm.LGBMRegressor(n_estimators=30, verbose=-1),
        catboost.CatBoostRegressor(iterations=30, learning_rate=0.3, verbose=False, allow_writing_files=False),
    ):
        assert model.fit(frame[["x"]], frame.y).score(frame[["x"]], frame.y) > 0.9
    session = onnxruntime.InferenceSession("model/model.onnx", providers=["CPUExecutionProvider"])
    [vectors] = session.run(None, {port.name: np.ones((1, 3), np.int64) for port in session.get_inputs()})
    assert vectors.shape == (1, 3, 16)


def together():
    import pandas as pd
    import pyarrow as pa

    import limno

    Path("ids.limno").write_text("rule one_id: unique t(id)")
    for table in (pd.DataFrame({"id": [1, 2, 2]}), pa.table({"id": [1, 2, 2]})):
        assert limno.check("ids.limno", {"t": table})["rules"][0]["rows"] == 2


def system_runtimes_in_global_scope():
    """As importing PyTorch leaves some, and as a program that embeds Python may link the others."""
    for name in ("libstdc++.so.6", "libgomp.so.1", "libssl.so.3", "libsqlite3.so.0"):
        ctypes.CDLL(name, ctypes.RTLD_GLOBAL)


if __name__ == "__main__":
    for step in sys.argv[1:]:
        globals()[step]()
    lines = Path("/proc/self/maps").read_text().splitlines()
    print(json.dumps(sorted({line[line.index("/") :] for line in lines if "/" in line})))
