"""Augmentation as a scikit-learn estimator."""

from __future__ import annotations

import contextlib
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from ._errors import package
from ._frames import batches_of, is_a, is_frame
from ._lake_commands import augment, predict
from ._result import Result
from ._wording import messages_for_python

for _needed in ("pandas", "pyarrow", "sklearn"):
    package(_needed, "limno.Augmenter")

import numpy  # noqa: E402
import pandas  # noqa: E402
import pyarrow  # noqa: E402
from sklearn.base import BaseEstimator, TransformerMixin, clone  # noqa: E402
from sklearn.compose import ColumnTransformer  # noqa: E402
from sklearn.impute import SimpleImputer  # noqa: E402
from sklearn.preprocessing import OneHotEncoder  # noqa: E402
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d, get_tags  # noqa: E402
from sklearn.utils.metaestimators import available_if  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

# Of one feature, for a model that takes only numbers. The rarer ones share a column.
MOST_CATEGORIES = 32
TASKS = {"classifier": "classification", "regressor": "regression"}


def model_has(method: str) -> Callable[[Augmenter], bool]:
    return lambda augmenter: hasattr(getattr(augmenter, "model_", augmenter.model), method)


class Augmenter(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Joins the tables of a lake that help to predict `y`, and fits any model on the result.

    `fit` searches, merges and selects as `limno.augment` does, on the rows that it is given and no others. With no
    model it is a transformer, for a pipeline of your own.

    Args:
        index: The folder that `limno.index` wrote.
        on: The key column of `X`, or several.
        model: A regressor or classifier with scikit-learn's `fit` and `predict`. It is cloned.
        task: By default that of the model, or else what the values of `y` suggest.
        ignore, select, aggregate, method, top, threshold, literal, fuzzy, threads: As for `limno.augment`.
        lake: Where the lake is when predicting, if it has moved since the fit.
        random_state: Of the folds on which joins are selected.

    Attributes:
        model_: The fitted model.
        joins_, leaks_: The joins that were chosen, and the columns left out for giving `y` away.
    """

    __module__ = "limno"

    def __init__(
        self,
        index: str | os.PathLike[str],
        on: str | Sequence[str],
        model: Any = None,
        *,
        task: Literal["regression", "classification"] | None = None,
        ignore: str | Sequence[str] | None = None,
        select: Literal["none", "containment", "best", "full", "greedy", "auto"] = "auto",
        aggregate: Literal["first", "mean", "dfs"] = "mean",
        method: Literal["exact", "minhash", "hybrid"] = "exact",
        top: int | None = None,
        threshold: float | None = None,
        literal: bool = False,
        fuzzy: bool = False,
        lake: str | os.PathLike[str] | None = None,
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        self.index = index
        self.on = on
        self.model = model
        self.task = task
        self.ignore = ignore
        self.select = select
        self.aggregate = aggregate
        self.method = method
        self.top = top
        self.threshold = threshold
        self.literal = literal
        self.fuzzy = fuzzy
        self.lake = lake
        self.random_state = random_state
        self.threads = threads

    def fit(self, X: Any, y: Any, **params: Any) -> Augmenter:
        """Chooses the joins, and fits the model. `params`, such as `sample_weight`, go to the model's `fit`."""
        self._fit(X, y, params)
        return self

    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> pandas.DataFrame:
        """`fit`, and the features of the same rows."""
        return self._fit(X, y, params)

    def transform(self, X: Any) -> pandas.DataFrame:
        """The features of each row, its own and joined ones: floats, and categories. What is not known is NaN."""
        return self._transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The columns that `transform` gives."""
        check_is_fitted(self)
        return numpy.asarray(self._names, dtype=object)

    @available_if(model_has("predict"))  # type: ignore[untyped-decorator]
    def predict(self, X: Any) -> Any:
        """The model's prediction for each row."""
        inputs = self._inputs(X)
        predictions = numpy.asarray(self.model_.predict(inputs))
        # CatBoost gives a column for more than two classes.
        return predictions.ravel() if predictions.shape[1:] == (1,) else predictions

    @available_if(model_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """The chance of each of `classes_`, for each row."""
        inputs = self._inputs(X)
        return self.model_.predict_proba(inputs)

    @available_if(model_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        """The model's own, for each row."""
        inputs = self._inputs(X)
        return self.model_.decision_function(inputs)

    @available_if(model_has("score"))  # type: ignore[untyped-decorator]
    def score(self, X: Any, y: Any, **params: Any) -> float:
        """The model's own score."""
        inputs = self._inputs(X)
        return float(self.model_.score(inputs, labels_of(y), **params))

    @property
    def classes_(self) -> Any:
        """Those of the fitted classifier."""
        return self.model_.classes_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_pipeline")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.target_tags.required = True
        if model := tags_of(self.model):
            tags.estimator_type = model.estimator_type
            tags.classifier_tags, tags.regressor_tags = model.classifier_tags, model.regressor_tags
        return tags

    def _fit(self, X: Any, y: Any, params: dict[str, Any]) -> pandas.DataFrame:
        if params and self.model is None:
            raise TypeError(f"there is no model to give {', '.join(params)} to")
        if self.model is not None and not hasattr(self.model, "fit"):
            raise TypeError(f"model takes an estimator, such as Ridge(), not {self.model!r}")
        table, labels = table_of(X), labels_of(y)
        check_consistent_length(range(len(table)), labels)
        for name in ("_pipeline", "model_"):
            self.__dict__.pop(name, None)
        try:
            self._choose_joins(table, labels, str(getattr(y, "name", None) or "y"))
            features = self._features_of(table, X)
            texts = features.select_dtypes(exclude="number")
            self._categories = {name: sorted(column.dropna().unique()) for name, column in texts.items()}
            self._names = list(features.columns)
            features = with_categories(features, self._categories)
            if self.model is not None:
                self._fit_model(features, labels, params)
        except BaseException:
            self.__dict__.pop("_pipeline", None)
            raise
        self.feature_names_in_ = numpy.asarray(table.column_names, dtype=object)
        self.n_features_in_ = table.num_columns
        return features

    def _choose_joins(self, table: pyarrow.Table, labels: Any, target: str) -> None:
        task: Any = self.task
        if task is None and (tags := tags_of(self.model)):
            task = TASKS.get(tags.estimator_type)
        if labels.dtype == object:
            labels = pandas.Series(labels).infer_objects().to_numpy()
        if task == "classification" or (task is None and labels.dtype.kind not in "iuf"):
            task, labels = "classification", pandas.factorize(labels, sort=True)[0]
        while target.lower() in map(str.lower, table.column_names):
            target += "_y"
        with pipeline_file() as path:
            result = augment(
                self.index,
                table.append_column(target, pyarrow.array(labels)),
                on=self.on,
                target=target,
                task=task,
                ignore=self.ignore,
                select=self.select,
                aggregate=self.aggregate,
                method=self.method,
                top=self.top,
                threshold=self.threshold,
                literal=self.literal,
                fuzzy=self.fuzzy,
                splits=0,
                seed=seed_of(self.random_state),
                save=path,
                threads=self.threads,
            )
            # Kept in its stored format, so that a pickle does not depend on a file.
            self._pipeline = path.read_bytes()
        pass_on_notes(result)
        self.joins_, self.leaks_ = result.joins, result.leaks

    def _features_of(self, table: pyarrow.Table, X: Any) -> pandas.DataFrame:
        with pipeline_file() as path:
            path.write_bytes(self._pipeline)
            result = predict(path, table, features=True, lake=self.lake, threads=self.threads)
        pass_on_notes(result)
        features = result.features.to_pandas()
        if isinstance(X, pandas.DataFrame):
            features.index = X.index
        return features

    def _fit_model(self, features: pandas.DataFrame, labels: Any, params: dict[str, Any]) -> None:
        model = clone(self.model, safe=False)
        if is_a(model, "catboost", "CatBoost"):
            self._encoder = None
            params = {"cat_features": list(self._categories), **params}
        else:
            self._encoder = numeric_encoder(features, model).fit(features)
        model.fit(self._encoded(features), labels, **params)
        self.model_ = model

    def _transform(self, X: Any) -> pandas.DataFrame:
        """Always of pandas, whereas scikit-learn has `transform` give whatever `set_output` or `set_config` says."""
        check_is_fitted(self)
        return with_categories(self._features_of(table_of(X), X), self._categories)

    def _inputs(self, X: Any) -> Any:
        return self._encoded(self._transform(X))

    def _encoded(self, features: pandas.DataFrame) -> Any:
        if self._encoder is not None:
            return self._encoder.transform(features)
        # CatBoost takes categories as they are, but no missing one.
        return features.astype(dict.fromkeys(self._categories, object)).fillna(dict.fromkeys(self._categories, ""))


def pass_on_notes(result: Result) -> None:
    """Such as that cells were unreadable or the lake has changed, which an estimator has no other way to tell."""
    if result.messages:
        warnings.warn(messages_for_python(result.messages), stacklevel=2)


def table_of(X: Any) -> pyarrow.Table:
    if not is_frame(X):
        raise TypeError(f"X must be a data frame, since its key is found by name, and not a {type(X).__name__}")
    return pyarrow.table(batches_of(X, "X"))


def labels_of(y: Any) -> Any:
    if y is None:
        raise ValueError("Augmenter requires y to be passed, but the target y is None")
    labels = column_or_1d(numpy.asarray(y), warn=True)
    if missing := int(pandas.isna(labels).sum()):
        raise ValueError(f"y has no value in {missing} of {len(labels)} rows: leave those rows out")
    return labels


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, int | numpy.integer):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def tags_of(model: Any) -> Any:
    """None for a model that has `fit` and `predict` and no more."""
    return get_tags(model) if hasattr(model, "__sklearn_tags__") else None


def with_categories(features: pandas.DataFrame, categories: dict[str, list[str]]) -> pandas.DataFrame:
    """Every frame has the categories of the fit, so that their codes agree."""
    return features.astype({name: pandas.CategoricalDtype(values) for name, values in categories.items()})


def numeric_encoder(features: pandas.DataFrame, model: Any) -> ColumnTransformer:
    tags = tags_of(model)
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    one_hot = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=MOST_CATEGORIES, sparse_output=False)
    numbers = list(features.select_dtypes("number"))
    return ColumnTransformer(
        [("numbers", "passthrough" if tags and tags.input_tags.allow_nan else imputer, numbers)], remainder=one_hot
    ).set_output(transform="default")


@contextlib.contextmanager
def pipeline_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="limno-") as folder:
        yield Path(folder) / "augmenter.pipeline"
