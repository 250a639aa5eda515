"""Embeddings: tokens and vectors against the reference libraries, joins against brute force, and bad models."""

import json
import os
import random
import shutil
import subprocess
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import onnx_models as made
from onnx_models import FLOAT, embed, node, reference_tokenizer, refusal, write_model, write_rows

MINILM = "Xenova/all-MiniLM-L6-v2"
AWKWARD = [
    "",
    " ",
    "Hello, World!",
    "Crème brûlée à Łódź; Ångström, naïve İstanbul ıI ẞ ß ǅ",
    "e\u0301 and \u00e9, \u0301 alone, o\u0308\u0304\u0323",
    "ΟΔΥΣΣΕΥΣ Ὀδυσσεύς, Привет, ёж и Й",
    "東京タワーは333m。中文，한국어 ガギグ ｶﾞ 豈 𠀀𫠠𫤠",
    "العَرَبِيَّة עִבְרִית हिन्दी ภาษาไทย",
    "tab\tline\nreturn\rbell\x07del\x7fnext\x85soft\xadzero\u200bwidth\ufeffbad\ufffdown\ue000",
    "no\xa0break\u2003em\u2028line\u3000wide\x0bvertical\x0cfeed",
    "👩‍👩‍👧 🙂 ❤️ 🇵🇱 a🙂b",
    "[CLS] a[SEP]b [MASK][UNK] [mask] [PAD] [SEP",
    "don't U.S.A. $1,234.50 a+b=c <x> ^`|~ «so» — ¿qué? 5€ ½ ™ ﬁn ＡＢＣ ≠ ;",
    "##ing ## unaffable antidisestablishmentarianism",
    "a" * 100,
    "a" * 101,
    "é" * 100,
    "word " * 126,
    "word " * 125 + "antidisestablishmentarianism",
    "Some very long text, and more. " * 20_000,
]


@pytest.fixture(scope="session")
def minilm(program, tmp_path_factory):
    """The real model's folder in the user's cache, where it stays between runs."""
    rules = tmp_path_factory.mktemp("fetch") / "rules.limno"
    rules.with_name("t.csv").write_text("x\na\n")
    rules.write_text(f'source t = "t.csv" model m = embedding("{MINILM}") >= 0.5 rule r: t(a) -> m(a.x, a.x)')
    done = subprocess.run([program, "check", rules, "--format", "json"], capture_output=True, text=True, timeout=900)
    if "model-download" in done.stdout:
        pytest.skip(f"{MINILM} cannot be fetched")
    assert done.returncode == 0, done.stdout + done.stderr
    shared = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    return Path(os.environ.get("LIMNO_CACHE", shared / "limno")) / "models" / MINILM


@pytest.fixture
def settings(minilm):
    """The real model's tokenizer.json."""
    return json.loads((minilm / "tokenizer.json").read_text())


def token_ids(limno, files, texts):
    write_model(limno, "echo", {**files, "model.onnx": made.echo_encoder(130)})
    return [made.echoed(vector) for vector in embed(limno, "echo", texts)]


def random_words(count, seed):
    generator = random.Random(seed)
    return ["".join(generator.choices("abcdefgh  ", k=generator.randint(2, 12))).strip() + "x" for _ in range(count)]


@pytest.mark.parametrize(
    "normaliser",
    [{}, {"lowercase": False}, {"strip_accents": False}, {"handle_chinese_chars": False}, {"clean_text": False}],
    ids=str,
)
def test_token_ids_are_those_of_tokenizers(limno, settings, normaliser):
    settings["normalizer"] |= normaliser
    added = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": True, "special": False}
    settings["added_tokens"].append({"id": 30522, "content": "Affab", **added})
    ids = token_ids(limno, {"tokenizer.json": settings}, AWKWARD)
    reference = reference_tokenizer(settings)
    assert ids == [reference.encode(text).ids for text in AWKWARD]


def test_token_ids_of_every_long_established_character(limno, settings):
    """The two libraries know different versions of Unicode, so this takes what has not changed since 3.2."""
    old = unicodedata.ucd_3_2_0.category
    characters = [c for c in map(chr, range(1, 0x20000)) if old(c) == unicodedata.category(c) not in ("Cn", "Cs")]
    texts = [" ".join(f"a{c}b" for c in characters[at : at + 20]) for at in range(0, len(characters), 20)]
    ids = token_ids(limno, {"tokenizer.json": settings}, texts)
    reference = reference_tokenizer(settings)
    assert [text for text, got in zip(texts, ids, strict=True) if got != reference.encode(text).ids] == []


@pytest.mark.parametrize("lower", [True, False])
def test_token_ids_from_vocab_txt(limno, settings, lower):
    vocabulary = settings["model"]["vocab"]
    files = {
        "vocab.txt": "".join(piece + "\r\n" for piece in sorted(vocabulary, key=vocabulary.get)),
        "tokenizer_config.json": {"do_lower_case": lower, "model_max_length": 1e30},
        "config.json": {"max_position_embeddings": 64},
    }
    settings["normalizer"]["lowercase"] = lower
    reference = reference_tokenizer(settings, 64)
    assert token_ids(limno, files, AWKWARD) == [reference.encode(text).ids for text in AWKWARD]


def test_vectors_are_those_of_onnxruntime(limno, minilm, settings):
    session = onnxruntime.InferenceSession(minilm / "onnx" / "model.onnx", providers=["CPUExecutionProvider"])
    tokenizer = reference_tokenizer(settings)
    for text, vector in zip(AWKWARD, embed(limno, minilm, AWKWARD), strict=True):
        ids = np.array([tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(None, inputs)[0][0].mean(axis=0)
        np.testing.assert_allclose(vector, mean / np.linalg.norm(mean), atol=1e-5, err_msg=text[:80])


def test_a_vector_depends_on_neither_batch_nor_threads(limno, minilm):
    texts = random_words(150, seed=1)
    together = embed(limno, minilm, texts, "--threads", 3)
    assert np.array_equal(together[::-7], embed(limno, minilm, texts[::-7], "--threads", 1, cache="some"))
    assert np.array_equal(together[:1], embed(limno, minilm, texts[:1], cache="one"))


def test_a_quantised_model_sees_one_text_at_a_time(limno):
    nodes = [
        node("Gather", "table input_ids", "exact"),
        node("DynamicQuantizeLinear", "exact", "small scale zero"),
        node("DequantizeLinear", "small scale zero", "tokens"),
    ]
    encoder = made.model(made.TOKENS, nodes, [("tokens", FLOAT, ["n", "length", 16])], table=made.token_table())
    write_model(limno, "m", made.small_model_files(encoder))
    texts = random_words(100, seed=2)
    assert np.array_equal(embed(limno, "m", texts)[::9], embed(limno, "m", texts[::9], cache="some"))


@pytest.mark.parametrize(
    ("mode", "pool"),
    [
        ("mean_tokens", lambda rows: rows.mean(axis=0)),
        ("max_tokens", lambda rows: rows.max(axis=0)),
        ("cls_token", lambda rows: rows[0]),
        ("lasttoken", lambda rows: rows[-1]),
    ],
)
def test_the_folder_says_how_to_pool_and_where_to_cut(limno, mode, pool):
    settings = {
        "1_Pooling/config.json": {f"pooling_mode_{mode}": True},
        "sentence_bert_config.json": {"max_seq_length": 6},
    }
    write_model(limno, "m", made.small_model_files() | settings)
    pooled = pool(made.token_table()[reference_tokenizer(made.small_tokenizer()).encode("abcd").ids])
    np.testing.assert_allclose(embed(limno, "m", ["abcdefg"])[0], pooled / np.linalg.norm(pooled), atol=1e-6)


@pytest.fixture
def small(limno, monkeypatch):
    """A small model in the folder m, and a cache of the test's own."""
    write_model(limno, "m", made.small_model_files())
    monkeypatch.setenv("LIMNO_CACHE", str(limno.folder / "cache"))


def count_close(limno, threshold, options="", body="t(a), t(b), m(a.x, b.x)"):
    sources = "".join(f'source {path.stem} = "{path.name}"\n' for path in limno.folder.glob("*.csv"))
    return limno.check(f'{sources}model m = embedding("m") >= {threshold} {options}\nrule r: never {body}')["r"]


@pytest.mark.parametrize("threshold", [0.5, 0.9, 1])
def test_joins_equal_brute_force(limno, small, threshold):
    left, right = random_words(900, seed=3), random_words(400, seed=4)
    write_rows(limno, "t.csv", ["x", "n"], [(text, 1) for text in [*left, None]])
    write_rows(limno, "u.csv", ["x", "n"], [(text, 1) for text in right])
    a, b = (embed(limno, "m", texts).astype(float) for texts in (left, right))
    for other, body in [(a, "t(a), t(b), m(a.x, b.x)"), (b, "t(a), u(b), m(a.x, b.x)")]:
        cosines = a @ other.T / np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(other, axis=1))
        count = count_close(limno, threshold, body=body)["violations"]
        assert (cosines >= threshold + 1e-12).sum() <= count <= (cosines >= threshold - 1e-12).sum()
        assert count >= sum(x == y for x in left for y in (left if other is a else right)) > 0


def test_approximate_blocking_is_stated(limno, small):
    write_rows(limno, "t.csv", ["x", "n"], [(text, 1) for text in random_words(500, seed=5)])
    exact = count_close(limno, 0.9)["violations"]
    assert "approximate" not in limno.run("check", "rules.limno").stdout
    assert 0.7 * exact < count_close(limno, 0.9, "with blocking = approximate, recall = 0.7")["violations"] < exact
    assert "Blocking was approximate" in limno.run("check", "rules.limno").stdout
    assert "Blocking was approximate" in limno.run("check", "rules.limno", "--format", "json").stdout


def test_lists_and_rows_become_one_text(limno, small):
    limno.write("t.csv", "id,name,city,paid\n7,Ash,,1.50\n8,,Northport,2\n")
    count_close(limno, 0.5, body="t(a), t(b), m(a[paid, name], b)")
    texts = made.cached_vectors(limno.folder / "cache").keys()
    assert texts == {"1.50 Ash", "2", "7 Ash 1.50", "8 Northport 2"}


def test_the_cache_follows_the_models_content(limno, small):
    before = embed(limno, "m", ["abc"])
    shutil.copytree(limno.folder / "m", limno.folder / "copy")
    embed(limno, "copy", ["abc"])
    (old,) = (limno.folder / "cache" / "vectors").iterdir()
    limno.write("m/model.onnx", made.lookup_encoder(made.token_table(seed=1)))
    embed(limno, "m", ["abc"])
    old.unlink()
    assert not np.allclose(before[0], made.cached_vectors(limno.folder / "cache")["abc"])


@pytest.mark.parametrize("name", ["model.onnx_data", "weights.bin", "parts/" + "w" * 200])
def test_the_cache_follows_weights_that_lie_beside_the_model(limno, name):
    write_model(limno, "m", made.with_weights_in(name))
    embed(limno, "m", ["abc"])
    write_model(limno, "m", made.with_weights_in(name, seed=1))
    embed(limno, "m", ["abc"])
    assert len(list((limno.folder / "cache" / "vectors").iterdir())) == 2


@pytest.mark.parametrize("name", ["../weights.bin", "{}/weights.bin", "link.bin"])
def test_weights_outside_the_models_folder_are_not_read(limno, name):
    """A confined job relies on ONNX Runtime for this."""
    name = name.format(limno.folder)
    files = made.with_weights_in(name)
    weights = limno.write("weights.bin", files.pop(name))
    write_model(limno, "m", files)
    (limno.folder / "m/link.bin").symlink_to(weights)
    said = refusal(limno, 'embedding("m") >= 0.5')
    assert "External data path" in said
    weights.unlink()
    assert name == "link.bin" or refusal(limno, 'embedding("m") >= 0.5').endswith(said.partition("error[")[2])


def test_the_cache_changes_no_answer(limno, small):
    write_rows(limno, "t.csv", ["x", "n"], [(text, 1) for text in random_words(3000, seed=6)])
    expected = count_close(limno, 0.97, "with cache = false")["violations"]
    assert not (limno.folder / "cache").exists()
    limno.write("rules.limno", (limno.folder / "rules.limno").read_text().replace("with cache = false", ""))

    def count(_=None, **options):
        return limno.json("check", "rules.limno", code=1, **options)["rules"][0]["violations"]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(count, range(3))) == [expected] * 3
    (file,) = (limno.folder / "cache" / "vectors").iterdir()
    whole = file.read_bytes()
    assert count() == expected and file.read_bytes() == whole
    for damaged in [whole[: len(whole) // 2], b"no database" * 99, whole[:40_000] + bytes(9000) + whole[49_000:]]:
        file.write_bytes(damaged)
        assert count() == expected
    file.write_bytes(whole)
    for path in (file, file.parent):
        path.chmod(0o500)
    assert count() == expected
    file.parent.chmod(0o700)
    assert count(env={"LIMNO_CACHE": str(limno.folder / "t.csv" / "cache")}) == expected


def tokenizer_with(**parts):
    return {"tokenizer.json": made.small_tokenizer() | parts}


def encoder_of(inputs, output, shape):
    nodes = [node("Cast", inputs[0][0], output, to=FLOAT)]
    return {"model.onnx": made.model(inputs, nodes, [(output, FLOAT, shape)])}


BAD_MODELS = {
    "expected an ONNX model, but found a file": {"model.onnx": made.lookup_encoder(made.token_table())[:300]},
    "tokenizer.json: the file is damaged": {"tokenizer.json": '{"model": '},
    "config.json: the file is damaged": {"config.json": {"max_position_embeddings": "many"}},
    "expected a WordPiece tokeniser, but found Unigram": tokenizer_with(model={"type": "Unigram"}),
    "BertNormalizer, but found NFKC": tokenizer_with(normalizer={"type": "NFKC"}),
    "BertPreTokenizer, but found ByteLevel": tokenizer_with(pre_tokenizer={"type": "ByteLevel"}),
    "post-processor, but found none": tokenizer_with(post_processor=None),
    "the token [UNK]": tokenizer_with(model={"type": "WordPiece", "vocab": {}}),
    "a length of 2 tokens": {"sentence_bert_config.json": {"max_seq_length": 2}},
    "but found weightedmean_tokens": {"1_Pooling/config.json": {"pooling_mode_weightedmean_tokens": True}},
    "but found sentence_transformers.models.Dense": {"modules.json": [{"type": "sentence_transformers.models.Dense"}]},
    "but found pixels: float[n, 3]": encoder_of([("pixels", FLOAT, ["n", 3])], "out", ["n", 3]),
    "but found logits: float[n, n]": encoder_of(made.TOKENS, "logits", ["n", "length"]),
    "vectors of 2 numbers for every text": encoder_of(made.TOKENS, "out", ["n", "length"]),
    "NaN or infinity": {"model.onnx": made.lookup_encoder(made.token_table() * np.float32("nan"))},
    "the model failed": {"model.onnx": made.lookup_encoder(made.token_table()[:5])},
}


@pytest.mark.parametrize("problem", BAD_MODELS)
def test_a_bad_model_is_a_located_error(limno, problem):
    write_model(limno, "m", made.small_model_files() | BAD_MODELS[problem])
    assert problem in refusal(limno, 'embedding("m") >= 0.5')


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ('embedding("absent") >= 0.5', "there is no model at"),
        ('embedding("m/typo") >= 0.5', "there is no model at"),
        ('embedding("m/model.onnx") >= 0.5', "expected a model's folder"),
        ('embedding(".") >= 0.5', "neither model.onnx nor onnx/model.onnx"),
        ('embedding("m") >= 0.5 with blocing = exact', "did you mean 'blocking'?"),
        ('embedding("m") >= 0.5 with blocking = fast', "must be exact or approximate"),
        ('embedding("m") >= 0.5 with recall = 0.9', "add blocking = approximate"),
        ('embedding("m") >= 0.5 with blocking = approximate, recall = 1', "above 0 and below 1"),
        ('embedding("m") >= 0 with blocking = approximate', "a threshold above 0"),
        ('embedding("m") >= 0.5 with cache = 3', "must be true or false"),
    ],
)
def test_a_bad_statement_is_a_located_error(limno, small, statement, problem):
    assert problem in refusal(limno, statement, env={"HF_HUB_OFFLINE": "1"})


def test_the_papers_five_rules(limno, minilm, root):
    rules = limno.json("check", root / "examples" / "accounts" / "models.limno", code=1)["rules"]
    assert {rule["name"]: (rule["kind"], rule["violations"]) for rule in rules} == {
        "one_account": ("duplicate", 2),
        "two_places": ("mismatch", 2),
        "login_order": ("conflict", 1),
        "level_order": ("conflict", 3),
        "shared_taste": ("conflict", 2),
    }


def test_the_demo_goes_on_without_the_model(program, root, tmp_path):
    offline = {**os.environ, "LIMNO_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    command = ["bash", root / "examples" / "demo.sh", program, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, env=offline)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "The model could not be fetched" in done.stdout
