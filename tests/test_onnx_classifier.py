"""ONNX pair classifiers, in each of the forms that docs/models.md gives."""

import itertools

import numpy as np
import pytest

import onnx_models as made
from onnx_models import FLOAT, STRING, node, refusal, write_model, write_rows


def pairs(limno, call, threshold="", location="m.onnx"):
    """How many pairs of t's rows the model takes."""
    rules = f'source t = "t.csv" model m = classifier("{location}") {threshold} rule r: never t(a), t(b), {call}'
    result = limno.check(rules)["r"]
    assert result["status"] != "error", result
    return result["violations"]


def equal_texts(shape, output="probability"):
    nodes = [node("Equal", "left right", "equal"), node("Cast", "equal", output, to=FLOAT)]
    return made.model([("left", STRING, shape), ("right", STRING, shape)], nodes, [(output, FLOAT, shape)])


def linear(weights, output="logits", inputs=None):
    weights = np.array(weights, np.float32).reshape(len(weights), -1)
    inputs = inputs or [("features", FLOAT, ["n", len(weights)])]
    nodes = [node("Concat", " ".join(port[0] for port in inputs), "all", axis=1), node("MatMul", "all weights", output)]
    return made.model(inputs, nodes, [(output, FLOAT, ["n", weights.shape[1]])], weights=weights)


@pytest.mark.parametrize("shape", [["n"], ["n", 1], [1]], ids=str)
def test_two_texts(limno, shape):
    limno.write("m.onnx", equal_texts(shape))
    long = "x" * 200_000
    write_rows(limno, "t.csv", ["x", "y"], [("a", "b c"), ("a b", "c"), (long, "d"), (long + "y", "d"), (None, "d")])
    assert pairs(limno, "m(a.x, b.x)") == 4
    assert pairs(limno, "m(a, b)") == 7


def test_a_text_for_each_column(limno):
    # Of its two outputs, the second counts.
    limno.write("m.onnx", equal_texts(["n", 2]))
    limno.write("t.csv", "x,y\na,1\nb,1\nc,\nd,\ne,2\n")
    assert pairs(limno, "m(a[x, y], b[x, y])") == 9
    assert pairs(limno, "m(a[y, x], b[y, x])") == 5


def test_numbers_by_the_names_of_the_inputs(limno):
    limno.write("m.onnx", linear([-1, 1], inputs=[("right", FLOAT, ["n", 1]), ("left", FLOAT, ["n", 1])]))
    limno.write("t.csv", "x,y\n" + "".join(f"{x},{x + 1000}\n" for x in range(150)))
    assert pairs(limno, "m(a.y, b.x)") == 150 * 150
    assert pairs(limno, "m(a.x, b.y)") == 0
    # The sigmoid of 2 is 0.881, and that of 3 is 0.953.
    assert pairs(limno, "m(a.x, b.x)", ">= 0.9") == 147 * 148 // 2


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("name", [1, 0, 1 - 2 / 10, 0.9767, 1 / 3, 7 / 15, 0]),
        ("paid", [1, 0, 1 - 2 / 4, 0.7778, 1 / 3, 2 / 7, 0.55]),
        ("day", [1, 1, 1, 1, 1, 1, 0]),
        ("gap", [0] * 7),
    ],
)
def test_comparison_features(limno, column, values):
    limno.write("t.csv", "id,name,paid,day,gap\n1,martha ash,1.25,2024-01-31,x\n2,marhta ash,1.8,2024-01-31,\n")
    # It takes a pair only if every feature is as expected.
    nodes = [
        node("Sub", "features expected", "error"),
        node("Abs", "error", "size"),
        node("ReduceMax", "size axis", "worst"),
        node("Sub", "tolerance worst", "logits"),
    ]
    constants = {"expected": np.float32([1, 0, 0, 0, 0, 0, 1, *values]), "axis": [1], "tolerance": np.float32(0.001)}
    limno.write(
        "m.onnx", made.model([("features", FLOAT, ["n", 14])], nodes, [("logits", FLOAT, ["n", 1])], **constants)
    )
    assert pairs(limno, f"a != b, m(a[id, {column}], b[id, {column}])") == 2


def test_one_pair_does_not_sway_another(limno):
    # Alone, a pair is its batch's mean, and gets one half.
    nodes = [node("ReduceMean", "left first", "mean"), node("Sub", "left mean", "logits")]
    inputs = [("left", FLOAT, ["n"]), ("right", FLOAT, ["n"])]
    limno.write("m.onnx", made.model(inputs, nodes, [("logits", FLOAT, ["n"])], first=[0]))
    limno.write("t.csv", "x\n" + "".join(f"{x}\n" for x in range(30)))
    assert pairs(limno, "m(a.x, b.x)") == 900


def test_a_cross_encoder_reads_the_tokens_of_both_texts(limno):
    table = made.token_table(width=2)
    nodes = [
        node("Gather", "table input_ids", "tokens"),
        node("Gather", "signs token_type_ids", "sides"),
        node("Mul", "tokens sides", "signed"),
        node("ReduceSum", "signed axis", "logits", keepdims=0),
    ]
    signs = np.float32([[1], [-0.7]])
    encoder = made.model(made.TOKENS, nodes, [("logits", FLOAT, ["n", 2])], table=table, signs=signs, axis=[1])
    write_model(limno, "m", made.small_model_files(encoder) | {"tokenizer_config.json": {"model_max_length": 12}})
    texts = [(made.LETTERS * 2)[start : start + size] for start in (0, 11, 23) for size in (1, 3, 4, 5, 6, 8, 9)]
    write_rows(limno, "t.csv", ["x"], [[text] for text in texts])

    tokenizer = made.reference_tokenizer(made.small_tokenizer(), 12)
    encodings = [tokenizer.encode(pair) for pair in itertools.product(texts, texts)]
    logits = np.array([(table[tokens.ids] * signs[tokens.type_ids]).sum(axis=0) for tokens in encodings])
    probabilities = 1 / (1 + np.exp(logits[:, 0] - logits[:, 1]))
    for threshold in (0.1, 0.5, 0.9):
        assert 0 < pairs(limno, "m(a.x, b.x)", f">= {threshold}", "m") == (probabilities >= threshold).sum() < 441


def labels_only():
    inputs = [("features", FLOAT, ["n", 7])]
    return made.model(inputs, [node("ArgMax", "features", "label", axis=1)], [("label", made.INT64, ["n", 1])])


def too_large():
    """It asks for more bytes than a process can address."""
    nodes = [
        node("Shape", "features", "rows", end=1),
        node("Mul", "rows many", "size"),
        node("ConstantOfShape", "size", "logits"),
    ]
    return made.model([("features", FLOAT, ["n", 7])], nodes, [("logits", FLOAT, ["m"])], many=[2**50])


BAD_MODELS = {
    "needs more memory than there is": too_large(),
    "expected an ONNX model, but found": equal_texts(["n"])[:-40],
    "but found features: float[n, 5]": linear([1] * 5),
    "but found left: string[8], right: string[8]": equal_texts([8]),
    "name the folder": made.lookup_encoder(made.token_table()),
    "but found label: int64[n, 1]": labels_only(),
    "but found logits: float[n, 3]": linear([[1, 2, 3]] * 7),
    "expected a probability from 0 to 1 in the output score, but found 5": linear([5, 0, 0, 0, 0, 0, 0], "score"),
    "2 columns on the left, but is given 1": linear([1] * 14),
    "column 1 of those that it is given is text": linear([1, 1], inputs=[(name, FLOAT, ["n", 1]) for name in "ab"]),
}


@pytest.mark.parametrize("problem", BAD_MODELS)
def test_a_bad_classifier_is_a_located_error(limno, problem):
    if "more memory" in problem and limno.program.parent.name != "release":
        pytest.skip("a sanitizer ends the process where `new` would throw")
    limno.write("m.onnx", BAD_MODELS[problem])
    assert problem in refusal(limno, 'classifier("m.onnx")')


def test_a_missing_classifier_is_not_sought_on_the_hub(limno):
    assert "there is no model at" in refusal(limno, 'classifier("models/m.onnx")', env={"HF_HUB_OFFLINE": "1"})
