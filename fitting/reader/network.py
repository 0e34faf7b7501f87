"""A pretrained transformer with two small heads: whether the claim holds, and which words show it."""

from collections.abc import Sequence

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from askfirst.checker.reader.tokens import Tokens, tokens_of
from fitting.reader.pairs import Pair

BASE = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
REVISIONS = {BASE: "1427fd652930e4ba29e8149678df786c240d8825"}
_FROZEN_LAYERS = 4


class Network(nn.Module):
    def __init__(self, base: str = BASE) -> None:
        super().__init__()
        revision = REVISIONS.get(base)
        self.tokenizer: Tokenizer = AutoTokenizer.from_pretrained(base, revision=revision).backend_tokenizer
        self.tokenizer.no_padding()
        # Dropout is slow on a CPU, and one pass over the data has little need of it.
        self.classifier = AutoModelForSequenceClassification.from_pretrained(
            base, revision=revision, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0
        )
        self.pointer = nn.Linear(self.classifier.config.hidden_size, 1)
        self._entailment = self.classifier.config.label2id.get("entailment", 0)
        body = self.classifier.base_model
        for part in (body.embeddings, *body.encoder.layer[:_FROZEN_LAYERS]):
            part.requires_grad_(False)

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The log-odds of each claim, and a score for each token."""
        output = self.classifier(input_ids=ids, attention_mask=mask, output_hidden_states=True)
        return output.logits[:, self._entailment], self.pointer(output.hidden_states[-1])[..., 0]

    def tokens(self, pair: Pair) -> Tokens:
        return tokens_of(self.tokenizer, pair.claim, pair.lines)

    def padded(self, batch: Sequence[Tokens]) -> tuple[Tensor, Tensor, Tensor]:
        """The ids, their mask, and the line of each."""
        pad = nn.utils.rnn.pad_sequence
        ids = pad([torch.tensor(each.ids) for each in batch], True, self.classifier.config.pad_token_id)
        mask = pad([torch.ones(len(each.ids), dtype=torch.long) for each in batch], True)
        return ids, mask, pad([torch.tensor(each.lines) for each in batch], True, -1)
