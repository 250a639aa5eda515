"""A cluster in this process, with any number of workers, so that Limno's side of Spark is tested with no JVM.

Its frames are PyArrow tables, whose batches are their partitions. As in Spark, a dataset is made again each time that
it is used, unless it is kept.
"""

import json
from collections import Counter

import pyarrow as pa

import limno
import limno.spark
from limno.spark._cluster import Cluster
from limno.spark._tasks import FAILURE_KEY, Rows, make_batches, make_records

NOW = "2024-02-01 00:00:00"


class Kept:
    def __init__(self, make):
        self.make, self.partitions, self.dropped = make, None, False

    def __call__(self):
        if self.dropped:
            return self.make()
        if self.partitions is None:
            self.partitions = self.make()
        return self.partitions


class LocalCluster(Cluster):
    """A dataset is a function that gives its partitions. A record there is (order, key, bytes).

    `tactics` are the fields of cluster::Tactics. With `twice`, each task runs again and must give the same.
    """

    def __init__(self, workers=3, *, twice=False, **tactics):
        super().__init__()
        self.size, self.twice, self.tactics = workers, twice, tactics
        self.steps = 0
        self.kept = []
        self.shuffles = []  # the bytes of each that ran
        self.collects = []  # the step and the bytes of each
        self.tasks = Counter()  # how often each kind ran

    def is_frame(self, value):
        return isinstance(value, pa.Table)

    def workers(self):
        return self.size

    def spread(self, records, partitions):
        step = self.next_step()
        ordered = [((step, key % partitions, place), key, content) for place, (key, content) in enumerate(records)]
        return lambda: dealt(ordered, partitions)

    def map(self, dataset, task):
        step, setup = self.next_step(), self.setup
        kind = task[8 : 8 + int.from_bytes(task[:8], "little")].decode()

        def run(sender, partition):
            if not partition:
                return []
            self.tasks[kind] += 1
            records = make_records(setup, 1, task, given(sender, partition))
            if self.twice:
                assert records == make_records(setup, 2, task, given(sender, partition)), f"{kind} is not repeatable"
            return [((step, sender, place), key, content) for place, (key, content) in enumerate(records)]

        return lambda: [run(sender, partition) for sender, partition in enumerate(dataset())]

    def shuffle(self, dataset, partitions):
        def run():
            records = [record for partition in dataset() for record in partition]
            self.shuffles.append(sum(len(record[2]) for record in records))
            return dealt(records, partitions)

        return run

    def unite(self, datasets):
        return lambda: [partition for dataset in datasets for partition in dataset()]

    def between(self, dataset, first, last):
        return lambda: [[one for one in part if first <= one[1] <= last or one[1] == FAILURE_KEY] for part in dataset()]

    def keep(self, dataset):
        self.kept.append(Kept(dataset))
        return self.kept[-1]

    def drop(self, dataset):
        dataset.dropped, dataset.partitions = True, None
        self.kept = [kept for kept in self.kept if kept is not dataset]

    def release(self):
        for kept in self.kept:
            self.drop(kept)

    def fetch(self, dataset, step):
        records = given(0, [record for partition in dataset() for record in partition])
        self.collects.append((step, sum(len(content) for _, content in records)))
        return records

    def frame_schema(self, location):
        return self.frames[location].schema

    def frame(self, location, columns):
        table = self.frames[location]
        places = [place for place, name in enumerate(table.column_names) if name in columns]
        chosen = [batch.select(places) if places else filler(len(batch)) for batch in table.to_batches()]
        return lambda: chosen

    def tabulate(self, dataset, task, schema):
        setup = self.setup

        def run(sender, partition):
            batches = make_batches(setup, 1, task, given(sender, partition), schema) if partition else []
            return pa.Table.from_batches(list(batches), schema)

        return lambda: [schema.empty_table(), *(run(sender, partition) for sender, partition in enumerate(dataset()))]

    def table(self, number):
        return pa.concat_tables(self.datasets[number]())

    def next_step(self):
        self.steps += 1
        return self.steps


def filler(rows):
    return pa.record_batch({"limno_partition": pa.repeat(0, rows)})


def dealt(records, partitions):
    found = [[] for _ in range(partitions)]
    for record in records:
        found[record[1] % partitions].append(record)
    return found


def given(sender, partition):
    if isinstance(partition, pa.RecordBatch):
        return Rows(partition, sender)
    return [(key, content) for _, key, content in sorted(partition, key=lambda record: record[0])]


def in_partitions(table, count):
    """The table as a frame of `count` partitions, or fewer if it has few rows."""
    return pa.Table.from_batches(table.combine_chunks().to_batches(max(1, -(-len(table) // count))), table.schema)


def whatever(job, *arguments, **options):
    """The job's result, even if it has errors."""
    try:
        return job(*arguments, **options)
    except limno.Error as error:
        if error.result is None:
            raise
        return error.result


def check(rules, data=None, *, cluster=None, **options):
    """`limno.spark.check` on `cluster`, or on a new one of three workers. Errors are in the result."""
    return whatever(limno.spark.check, rules, data, spark=cluster or LocalCluster(), **{"now": NOW, **options})


def update(earlier, **options):
    return whatever(limno.spark.update, earlier, **options)


def totals(result):
    """The JSON without what may differ between two right answers: times, and which violations are the examples."""
    document = json.loads(result.to_json(), object_hook=lambda one: one | {"seconds": 0})
    for rule in document.get("rules", []):
        rule["examples"] = len(rule.get("examples", []))
    return document


def listed(violations):
    """The violations of a PyArrow table or a DataFrame, without their numbers and in one order."""
    table = violations if isinstance(violations, pa.Table) else violations.toArrow()
    found = {}
    for row in table.to_pylist():
        found.setdefault((row["rule"], row.pop("violation")), []).append(sorted(row.items()))
    return sorted(sorted(map(repr, rows)) for rows in found.values())


def agree(rules, data=None, *, cluster=None, alone=None, violations=True, **options):
    """Checks on a cluster and on one machine, asserts that the answers are the same, and gives the cluster's result.

    `cluster` may be a SparkSession; `alone` is then the data for the one machine, if `data` has DataFrames.
    """
    spread = check(rules, data, cluster=cluster, **options)
    options.pop("for_updates", None)
    single = whatever(limno.check, rules, alone or data, violations=violations, **{"now": NOW, **options})
    assert totals(spread) == totals(single)
    if violations and not single.errors:
        assert listed(spread.violations) == listed(single.violations.to_arrow())
    return spread
