import pytest
import torch
import transformers

from askfirst import InputError
from askfirst.robot.recipe import Recipe
from askfirst.robot.world.env import Tabletop
from tests.conftest import unavailable
from tests.train.conftest import one_thread  # noqa: F401


@pytest.fixture(scope="session")
def world():
    try:
        world = Tabletop()
    except InputError:
        unavailable("OSMesa")
    yield world
    world.close()


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A SmolVLM with the real tokenizer and a few random weights."""
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(Recipe.model)
    except OSError:
        unavailable(f"{Recipe.model} from the model hub")
    small = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.Idefics3Config(
        vision_config=small | {"image_size": 256, "patch_size": 32},
        text_config=small | {"model_type": "llama", "vocab_size": len(tokenizer), "initializer_range": 0.3},
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=tokenizer.pad_token_id,
        scale_factor=4,
    )
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("tiny")
    transformers.Idefics3ForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
