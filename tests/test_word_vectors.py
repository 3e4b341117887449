import bz2
import gzip
import tracemalloc
import zipfile
from collections import Counter

import numpy as np
import pytest
from helpers import SHORT
from transformers import AutoModel, AutoTokenizer

import hf_mtqa
from hf_mtqa import MtqaError
from hf_mtqa.data.vector_files import read_vectors
from hf_mtqa.data.vocabulary import build_vocabulary
from hf_mtqa.models.word_vectors.tokenization_word_vectors import count_words

WORDS = ["the", ".\xa0.\xa0.", "at name@domain.com", "\xa0", "at"]
TABLE = {word: [index, 0.5, -1] for index, word in enumerate(WORDS)}
GLOVE = "".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in TABLE.items()).encode()


def as_lists(vectors):
    return {word: vector.tolist() for word, vector in vectors.items()}


def test_text_formats_and_words_with_spaces(tmp_path):
    files = {
        "glove.txt": GLOVE,
        "glove.txt.gz": gzip.compress(GLOVE),
        "word2vec.vec.bz2": bz2.compress(b"5 3\r\n" + GLOVE.replace(b"\n", b" \r\n")),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("glove.txt", GLOVE)
    for path in tmp_path.iterdir():
        assert as_lists(read_vectors(path)) == TABLE, path


def test_a_short_line_is_named(tmp_path):
    (tmp_path / "glove.txt").write_bytes(GLOVE + b"short 1 2\n")
    with pytest.raises(MtqaError, match="line 6 has 2 numbers, not 3"):
        read_vectors(tmp_path / "glove.txt", lambda rank, word: False)


@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_the_binary_format(tmp_path, ending):
    table = {"café": [1.0, 2.0], "flu": [np.frombuffer(b" \n  ", "<f4").item(), 4.0]}  # its bytes look like separators
    content = b"2 2\n" + b"".join(f"{w} ".encode() + np.float32(v).tobytes() + ending for w, v in table.items())
    (tmp_path / "vectors.bin.gz").write_bytes(gzip.compress(content))
    assert as_lists(read_vectors(tmp_path / "vectors.bin.gz")) == table
    (tmp_path / "cut.bin").write_bytes(content[:-3])
    with pytest.raises(MtqaError, match="ends after 1 of its 2 words"):
        read_vectors(tmp_path / "cut.bin")


def test_the_real_files(data_dir):
    news = read_vectors(data_dir / "vectors/GoogleNews-300d.first4000.bin")
    assert (len(news), news["the"].shape) == (4000, (300,))
    glove = read_vectors(data_dir / "vectors/glove.6B.50d.top100k.txt.gz", lambda rank, word: rank in (0, 99_999))
    assert (len(glove), glove["the"][0]) == (2, pytest.approx(0.418))


def test_memory_is_set_by_the_words_kept(tmp_path):
    (tmp_path / "large.txt").write_text("".join(f"w{n}{' 0.125' * 100}\n" for n in range(30_000)))  # 18 MB
    tracemalloc.start()
    vectors, _ = build_vocabulary(Counter(["w29999"]), tmp_path / "large.txt", "split", keep_first=10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(vectors) == 11 and peak < 4e6


def test_the_three_levels(tmp_path):
    (tmp_path / "v.txt").write_text("Paris 1\nco 2\ninventor 4\nkall 5\nimpossible 6\nemail 7\n")
    counts = Counter(["PARIS", "PARIS", "co-inventor", "*kallī", "e-mail", "improssible", "zzzzzz"])
    vectors, rates = build_vocabulary(counts, tmp_path / "v.txt", "spelling", keep_first=0)
    assert as_lists(vectors) == {"PARIS": [1], "co-inventor": [3], "*kallī": [5], "e-mail": [7], "improssible": [6]}
    assert {level: rate["words"] for level, rate in rates.items()} == {"case": 5 / 6, "split": 2 / 6, "spelling": 1 / 6}
    assert rates["case"]["tokens"] == 5 / 7
    assert list(build_vocabulary(counts, tmp_path / "v.txt", "case", keep_first=0).vectors) == ["PARIS"]


def test_how_text_is_cut_into_words():
    words = count_words(["Tesla’s co-inventor paid $1,500.50, twice."], lowercase=False)
    assert list(words) == ["Tesla", "'s", "co-inventor", "paid", "$", "1,500.50", ",", "twice", "."]


def test_a_checkpoint_carries_its_vectors_and_amtn_projects_them(tmp_path):
    (tmp_path / "v.txt").write_text("unseen 1 2\nrare 3 4\ngout 5 6\n")
    options = [f"model.vectors={{path: {tmp_path / 'v.txt'}, keep_first: 1}}", "model.freeze=[encoder]"]
    results = hf_mtqa.train("quickstart", [*options, "model.settings.hidden_size=8", *SHORT], output=tmp_path / "run")
    (tmp_path / "v.txt").unlink()
    model, tokenizer = AutoModel.from_pretrained(tmp_path / "run"), AutoTokenizer.from_pretrained(tmp_path / "run")
    states = model.encoder(**tokenizer("Gout unseen rare", add_special_tokens=False, return_tensors="pt"))
    assert states.last_hidden_state[0].tolist() == [[5, 6], [1, 2], [0, 0]]
    assert model.projection.weight.shape == (8, 2)
    assert list(results["unknown_words"]) == ["case", "split"]


def test_a_damaged_or_ambiguous_archive_is_named(tmp_path):
    (tmp_path / "cut.txt.gz").write_bytes(gzip.compress(GLOVE)[:-12])
    with pytest.raises(MtqaError, match="may be cut short"):
        read_vectors(tmp_path / "cut.txt.gz")
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        archive.writestr("50d.txt", GLOVE)
        archive.writestr("100d.txt", GLOVE)
    with pytest.raises(MtqaError, match="holds 2 files"):
        read_vectors(tmp_path / "two.zip")
