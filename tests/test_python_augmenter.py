"""`limno.Augmenter`, in scikit-learn's hands."""

import pickle
import shutil

import numpy as np
import pandas as pd
import polars as pl
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import limno

QUIET = {"iterations": 60, "verbose": False, "allow_writing_files": False, "thread_count": 1}


@pytest.fixture
def shops(tmp_path):
    """An index, and rows whose target depends on a number and a category in the lake. Some have no partner there."""
    rng = np.random.default_rng(1)
    count = 400
    names = [f"s{shop:03}" for shop in range(count)]
    visits, region = rng.normal(size=count), rng.choice(["north", "south", "east"], count)
    X = pd.DataFrame({"shop": names, "size": rng.normal(size=count), "kind": rng.choice(["a", "b", None], count)})
    X.index = rng.permutation(count) + 1000
    y = pd.Series(X["size"] + 3 * visits + 4 * (region == "north") + rng.normal(0, 0.3, count), name="sales")
    (tmp_path / "lake").mkdir()
    pd.DataFrame({"id": names, "visits": visits, "region": region})[8:].to_csv(tmp_path / "lake/area.csv", index=False)
    limno.index(tmp_path / "lake", output=tmp_path / "index")
    return tmp_path / "index", X, y


class Mean:
    def fit(self, X, y):
        self.mean = y.mean()

    def predict(self, X):
        return np.full(len(X), self.mean)


@pytest.mark.parametrize(
    "model",
    [CatBoostRegressor(**QUIET), Ridge(), HistGradientBoostingRegressor(), make_pipeline(StandardScaler(), Ridge())],
    ids=lambda model: type(model).__name__,
)
def test_any_regressor_gains_from_the_lake_on_unseen_keys(shops, model):
    index, X, y = shops
    augmenter = limno.Augmenter(index, "shop", model)
    assert is_regressor(augmenter)
    joined = cross_val_score(augmenter, X, y, groups=X["shop"], cv=GroupKFold(2))
    alone = cross_val_score(clone(augmenter).set_params(select="none"), X, y, groups=X["shop"], cv=GroupKFold(2))
    assert joined.min() > 0.8
    assert alone.max() < 0.2


@pytest.mark.parametrize("model", [CatBoostClassifier(**QUIET), LogisticRegression()], ids=["catboost", "logistic"])
@pytest.mark.parametrize("names", [["no", "yes"], ["low", "NA", "top"]], ids=len)
def test_a_classifier_keeps_its_labels(shops, model, names):
    index, X, y = shops
    grades = pd.qcut(y, len(names), labels=names).astype(str)
    augmenter = limno.Augmenter(index, "shop", model).fit(X[:300], grades[:300])
    assert is_classifier(augmenter)
    assert list(augmenter.classes_) == sorted(names)
    predicted = augmenter.predict(X[300:])
    assert list(predicted) == list(augmenter.classes_[augmenter.predict_proba(X[300:]).argmax(axis=1)])
    assert (predicted == grades[300:]).mean() == augmenter.score(X[300:], grades[300:]) > 0.75


def test_with_no_model_it_is_a_transformer(shops):
    index, X, y = shops
    augmenter = limno.Augmenter(index, "shop")
    assert not hasattr(augmenter, "predict")
    features = augmenter.fit_transform(X, y)
    assert list(features) == list(augmenter.get_feature_names_out()) == ["size", "kind", "area.visits", "area.region"]
    assert augmenter.joins_["table"] == ["area.csv"]
    assert features["size"].equals(X["size"])
    assert list(features["area.visits"].isna()) == [True] * 8 + [False] * 392
    pd.testing.assert_frame_equal(augmenter.transform(X[20:22]), features[20:22])
    pipeline = make_pipeline(clone(augmenter), HistGradientBoostingRegressor()).fit(X[:300], y[:300])
    assert pipeline.score(X[300:], y[300:]) > 0.8


def test_new_keys_and_categories_count_as_missing(shops):
    index, X, y = shops
    augmenter = limno.Augmenter(index, "shop", Ridge()).fit(X, y)
    new = pd.DataFrame({"kind": ["z", None], "prediction": [1, 2], "shop": ["nowhere", None], "size": [0.5, 0.5]})
    assert augmenter.transform(new).drop(columns="size").isna().all(axis=None)
    first, second = augmenter.predict(new)
    assert first == second


def test_a_column_that_gives_the_target_away_is_left_out(shops):
    index, X, y = shops
    augmenter = limno.Augmenter(index, "shop").fit(X.assign(sales=y), y)
    assert augmenter.leaks_["column"] == ["sales"]
    assert "sales" not in augmenter.get_feature_names_out()


def test_a_pickle_needs_only_the_lake_wherever_that_is(shops, tmp_path):
    index, X, y = shops
    augmenter = limno.Augmenter(index, "shop", Ridge()).fit(pl.from_pandas(X), list(y))
    expected, copy = augmenter.predict(X), pickle.loads(pickle.dumps(augmenter))
    shutil.rmtree(index)
    (tmp_path / "lake").rename(tmp_path / "moved")
    with pytest.raises(limno.Error, match="it is gone"):
        copy.predict(X)
    assert list(copy.set_params(lake=tmp_path / "moved").predict(X)) == list(expected)


def test_a_search_tunes_it_and_its_model(shops):
    index, X, y = shops
    grid = {"select": ["none", "full"], "model__alpha": [1, 1e6]}
    search = GridSearchCV(limno.Augmenter(index, "shop", Ridge()), grid, cv=2).fit(X, y)
    assert search.best_params_ == {"select": "full", "model__alpha": 1}


def test_a_model_needs_only_fit_and_predict_and_gets_its_own_parameters(shops):
    index, X, y = shops
    assert list(limno.Augmenter(index, "shop", Mean()).fit(X, y).predict(X[:1])) == pytest.approx([y.mean()])
    only_first = np.arange(len(X)) == 0
    weighted = limno.Augmenter(index, "shop", Ridge()).fit(X, y, sample_weight=only_first)
    assert list(weighted.predict(X[:3])) == pytest.approx([y.iloc[0]] * 3)


class Commonest(BaseEstimator):
    def fit(self, X, y):
        self.label_ = pd.Series(y).mode()[0]

    def predict(self, X):
        return [self.label_] * len(X)


def test_the_labels_tell_the_task_unless_the_model_does(shops):
    index, X, y = shops
    words = np.where(y > y.quantile(0.25), "high", "low")
    assert list(limno.Augmenter(index, "shop", Commonest()).fit(X, words).predict(X[:1])) == ["high"]
    assert limno.Augmenter(index, "shop").fit(X, y.astype(object)).joins_["table"] == ["area.csv"]


def test_the_form_of_its_output_does_not_reach_its_model(shops):
    index, X, y = shops
    augmenter = limno.Augmenter(index, "shop", CatBoostRegressor(**QUIET), select="full").fit(X, y)
    expected = augmenter.predict(X)
    assert isinstance(augmenter.set_output(transform="polars").transform(X), pl.DataFrame)
    assert list(augmenter.predict(X)) == list(expected)


def test_mistakes_are_named_and_leave_it_unfitted(shops):
    index, X, y = shops
    augmenter = limno.Augmenter(index, "shop", Ridge()).fit(X, y)
    with pytest.raises(TypeError, match="must be a data frame"):
        augmenter.fit(X.to_numpy(), y)
    with pytest.raises(ValueError, match="no value in 1 of 400 rows"):
        augmenter.fit(X, [np.nan, *y[1:]])
    with pytest.raises(ValueError, match="inconsistent numbers"):
        augmenter.fit(X, y[1:])
    with pytest.raises(limno.Error, match="did you mean 'shop'"):
        augmenter.set_params(on="shops").fit(X, y)
    with pytest.raises(NotFittedError):
        augmenter.predict(X)


def test_what_the_command_would_note_is_a_warning(shops):
    index, X, y = shops
    augmenter = limno.Augmenter(index, "shop", Ridge()).fit(X, y)
    with pytest.warns(UserWarning, match="'size' could not be read"):
        augmenter.predict(X[:1].assign(size="big"))


def test_the_name_of_a_model_is_refused(shops):
    index, X, y = shops
    with pytest.raises(TypeError, match="takes an estimator"):
        limno.Augmenter(index, "shop", "boosted").fit(X, y)
