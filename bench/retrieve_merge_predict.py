"""The pipeline of "Retrieve, Merge, Predict: Augmenting Tables with Data Lakes", in pandas and CatBoost.

It takes exact containment, `mean` and Full Join, which needs one fit where Best Single Join and Stepwise Greedy Join
need one for each candidate. The parameters are the paper's. Keys are normalised; its authors matched theirs by hand.
"""

import resource
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor, Pool
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GroupKFold, GroupShuffleSplit

from bench.store import SEED
from bench.timing import Run

THRESHOLD = 0.2
TOP = 30
SPLITS = 5
CATBOOST = {"iterations": 300, "od_type": "Iter", "od_wait": 10, "l2_leaf_reg": 0.01}


def read(path: Path) -> pd.DataFrame:
    if path.suffix == ".parquet":
        return pd.read_parquet(path)
    if path.suffix == ".json":
        return pd.read_json(path, convert_dates=False)
    with path.open(encoding="latin-1") as file:
        separator = max(",\t;", key=file.readline().count)
    return pd.read_csv(path, sep=separator, encoding_errors="replace", on_bad_lines="skip", low_memory=False)


def normal_keys(column: pd.Series) -> pd.Series:
    text = column.astype("string").str.strip().str.lower()
    return text.str.replace(r"^0*(\d+?)(?:\.0*)?$", r"\1", regex=True)


def write_vocabulary(lake: Path, file: Path) -> None:
    """The distinct keys of every column. Like Limno's index, it is made before the clock starts."""
    parts = [
        pd.DataFrame({"table": path.name, "column": name, "key": normal_keys(cells.dropna()).unique()})
        for path in sorted(lake.iterdir())
        for name, cells in read(path).items()
    ]
    pd.concat(parts).astype({"table": "category", "column": "category"}).to_parquet(file, index=False)


def retrieve(vocabulary: Path, keys: pd.Series) -> list[tuple[str, str]]:
    distinct = keys.unique().tolist()
    found = pd.read_parquet(vocabulary, filters=[("key", "in", distinct)])
    containment = found.groupby(["table", "column"], observed=True).size() / len(distinct)
    return list(containment[containment >= THRESHOLD].nlargest(TOP).index)


def aggregate(table: pd.DataFrame, column: str, wanted: pd.Series) -> pd.DataFrame:
    """A row for each key, with the mean of numbers and the mode of the rest."""
    keys = normal_keys(table[column])
    matching = keys.isin(wanted)
    keys, rows = keys[matching], table[matching].drop(columns=column)
    means = rows.select_dtypes("number").groupby(keys).mean()
    modes = {}
    for name, cells in rows.select_dtypes(exclude="number").items():
        commonest_first = pd.DataFrame({"key": keys, "cell": cells.astype("string")}).value_counts().reset_index()
        modes[name] = commonest_first.drop_duplicates("key").set_index("key")["cell"]
    return pd.concat([means, pd.DataFrame(modes)], axis="columns")


def full_join(own: pd.DataFrame, keys: pd.Series, lake: Path, candidates: list[tuple[str, str]]) -> pd.DataFrame:
    tables = {name: read(lake / name) for name in {name for name, _ in candidates}}
    joined = [
        aggregate(tables[name], column, keys).reindex(keys).set_axis(own.index).add_prefix(f"{name}/{column}/")
        for name, column in candidates
    ]
    features = pd.concat([own, *joined], axis="columns")
    features = features.loc[:, features.nunique(dropna=False) > 1]
    return features.fillna(dict.fromkeys(features.select_dtypes(exclude="number"), "null"))


def labels_of(target: pd.Series) -> pd.Series:
    """Numbers as they are; for two classes, whether each is the later in the alphabet."""
    return target if pd.api.types.is_numeric_dtype(target) else target == target.max()


def score(labels: pd.Series, predictions: Any) -> float:
    return float((roc_auc_score if labels.dtype == bool else r2_score)(labels, predictions))


def splits(keys: pd.Series) -> list[tuple[Any, Any]]:
    """The positions of the training rows and of the test rows. No key is in both."""
    return list(GroupKFold(SPLITS, shuffle=True, random_state=SEED).split(keys, groups=keys))


def fit_and_predict(features: pd.DataFrame, labels: pd.Series, keys: pd.Series, split: Any, threads: int) -> Any:
    texts = list(features.select_dtypes(exclude="number"))
    train, test = split
    inner = GroupShuffleSplit(1, test_size=0.2, random_state=SEED).split(train, groups=keys.iloc[train])
    fitted, held = (Pool(features.iloc[train[at]], labels.iloc[train[at]].astype(float), texts) for at in next(inner))
    classifies = labels.dtype == bool
    model = (CatBoostClassifier if classifies else CatBoostRegressor)(
        **CATBOOST, thread_count=threads, random_seed=SEED, verbose=False, allow_writing_files=False
    )
    model.fit(fitted, eval_set=held)
    return model.predict_proba(features.iloc[test])[:, 1] if classifies else model.predict(features.iloc[test])


def whole_job(task: Path, lake: Path, vocabulary: Path, threads: int) -> tuple[Run, float]:
    """The cost and the mean score. The key is the task's first column and the target its last."""
    start = time.perf_counter()
    base = pd.read_csv(task)
    keys, labels = normal_keys(base.iloc[:, 0]), labels_of(base.iloc[:, -1])
    features = full_join(base.iloc[:, 1:-1], keys, lake, retrieve(vocabulary, keys))
    scores = [
        score(labels.iloc[split[1]], fit_and_predict(features, labels, keys, split, threads)) for split in splits(keys)
    ]
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return Run(time.perf_counter() - start, peak_bytes=peak_bytes), float(np.mean(scores))
