"""Gets one short text from a model."""

import re

from askfirst.core.errors import InputError
from askfirst.formats.plain import as_text
from askfirst.llm.model import Json, Model, ModelError, Prompt, RefusedPromptError
from askfirst.llm.parsing import without_thoughts
from askfirst.llm.wording import fill

_TEMPERATURE = 0.7
_LEAD_IN = re.compile(
    r"(?i)^(?:(?:rewritten )?request|reply|question|answer|user|assistant|(?:here|the user)[^:\n]{0,60}):\s*"
)


def write(model: Model, prompt_name: str, seed: int, max_tokens: int, schema: Json | None, /, **fields: str) -> str:
    """Empty where the server refuses this one prompt. A model that is out of reach stops the run, to be resumed."""
    messages = [{"role": "user", "content": fill(prompt_name, **fields)}]
    try:
        completion = model.complete(
            Prompt(messages, schema=schema, temperature=_TEMPERATURE, seed=seed, max_tokens=max_tokens)
        )
    except RefusedPromptError:
        return ""
    except ModelError as error:
        raise InputError(f"{error}; run the same command again to go on") from None
    text = _LEAD_IN.sub("", without_thoughts(as_text(completion.text))).strip()
    is_quoted = len(text) > 1 and text[0] == text[-1] == '"' and '"' not in text[1:-1].replace('\\"', "")
    return text[1:-1].replace('\\"', '"').strip() if is_quoted else text
