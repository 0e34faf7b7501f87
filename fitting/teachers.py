"""Large models that embed single words once, so that the package needs only the tables made from them."""

from collections import defaultdict

import numpy as np

from askfirst.checker.lang.thesaurus import Vectors

_LABSE = "sentence-transformers/LaBSE"
TRANSLATORS = (_LABSE, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
"""Each mistakes some single words, but seldom the same ones."""
_SPELLER = "openai-community/gpt2"
THESAURUS = "sentence-transformers/all-mpnet-base-v2"
_BATCH = 256


def common_words(language: str, count: int) -> list[str]:
    """In lower case, the commonest first."""
    from wordfreq import top_n_list  # type: ignore[import-not-found,unused-ignore]

    return [word for word in top_n_list(language, count) if word.isalpha()]


def frequencies(language: str) -> dict[str, float]:
    from wordfreq import get_frequency_dict

    return dict(get_frequency_dict(language))


def with_capitals(words: list[str]) -> list[str]:
    """English words, with a capital for those that mostly have one in the middle of a sentence."""
    in_prose, anywhere = _commoner_case(_SPELLER, words, "Ġ"), _commoner_case(_LABSE, words)
    return [first or second or word for first, second, word in zip(in_prose, anywhere, words, strict=True)]


def _commoner_case(repository: str, words: list[str], space: str = "") -> list[str | None]:
    """None where a model has no token for the word. Its commoner tokens come first."""
    from transformers import AutoTokenizer

    rank = AutoTokenizer.from_pretrained(repository).get_vocab()
    forms = ([form for form in (word, word.capitalize()) if space + form in rank] for word in words)
    return [min(known, key=lambda form: rank[space + form], default=None) for known in forms]


def embed_words(repository: str, words: list[str]) -> Vectors:
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(repository), AutoModel.from_pretrained(repository).eval()
    # A cased model knows "Seoul" and "Rechnung" better with their capitals.
    cased = _commoner_case(_LABSE, words) if repository in TRANSLATORS else words
    tokens = tokenizer([form or word for form, word in zip(cased, words, strict=True)])["input_ids"]
    by_length = defaultdict(list)
    for row, ids in enumerate(tokens):
        by_length[len(ids)].append(row)
    vectors = np.zeros((len(words), model.config.hidden_size), dtype=np.float32)
    for rows in by_length.values():
        for at in range(0, len(rows), _BATCH):
            batch = rows[at : at + _BATCH]
            with torch.inference_mode():
                output = model(torch.tensor([tokens[row] for row in batch]))
            vectors[batch] = output.pooler_output if repository == _LABSE else output.last_hidden_state.mean(1)
    return unit(vectors)


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), dtype=np.float32)
