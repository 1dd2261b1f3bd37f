"""Run by test_training.py in .venv/train. It prints what it finds as JSON.

A real model learns nothing in a few steps. One with random weights and few of them learns three replies by heart.
"""

import json
import shutil
import sys
from contextlib import suppress
from dataclasses import replace
from math import exp
from pathlib import Path

import torch
from huggingface_hub import constants
from tokenizers import ByteLevelBPETokenizer
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from threadkeep import Memory, UsageError
from threadkeep.env import Episode, Oracle, task_for
from threadkeep.env.training import Settings, TrainedExtractor, stages, train
from threadkeep.env.training.learner import Learner, Lesson, loss_of
from threadkeep.env.training.model import LanguageModel
from threadkeep.env.training.play import Example, Situation


class Drill:
    """The same turn again and again."""

    def __init__(self):
        task = task_for(0, split="train")
        episode = Episode(task)
        while (action := Oracle(task).act(episode.observation)).operation == "noop":
            episode.step(action)
        self.situation = Situation(episode)
        prompt = self.situation.prompt
        self.torn = [Example(prompt.text, reply) for reply in (prompt.reply(action), " none")]

    def take(self, number):
        return [self.situation]

    def go_on(self, situation, reply):
        pass


def save_random_model(folder, examples):
    words = ByteLevelBPETokenizer()
    words.train_from_iterator(map("".join, examples), min_frequency=1, special_tokens=["<end>"], show_progress=False)
    PreTrainedTokenizerFast(tokenizer_object=words._tokenizer, eos_token="<end>").save_pretrained(folder)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
    base = LlamaForCausalLM(LlamaConfig(vocab_size=words.get_vocab_size(), eos_token_id=0, **sizes))
    torch.nn.init.normal_(base.lm_head.weight, std=0.5)
    base.save_pretrained(folder)


def loss_alone(model, prompt, reply):
    labels = torch.tensor([[-100] * len(prompt) + list(reply)])
    return model.network(input_ids=torch.tensor([prompt + reply]), labels=labels).loss.item() * len(reply)


def shared_rows(model, examples, torn_prompt):
    weights = {model.reply(example.reply): n - 1.5 for n, example in enumerate(examples)}
    lessons = [Lesson(model.prompt(example.prompt), weights) for example in examples]
    alone = sum(weight * loss_alone(model, prompt, reply) for prompt, _ in lessons for reply, weight in weights.items())
    replies = model.sample([examples[1].prompt, torn_prompt], 1000)[1]
    common = [reply for reply in replies if reply.times > 100]
    drawn = [(reply.times / 1000, exp(-loss_alone(model, model.prompt(torn_prompt), reply.tokens))) for reply in common]
    return {"packed": loss_of(model, lessons).item(), "alone": alone, "drawn": drawn}


def refusal(function, *arguments):
    try:
        function(*arguments)
    except UsageError as error:
        return str(error)
    return ""


def resuming(folder):
    def interrupt(line):
        if line.startswith("step"):
            raise KeyboardInterrupt

    cut = Settings(output=folder / "cut", model=str(folder / "base"), warmup_steps=25, grpo_steps=2, episodes=1)
    with suppress(KeyboardInterrupt):
        train(cut, interrupt)
    broken = shutil.copytree(cut.output, folder / "broken") / "checkpoint.pt"
    broken.write_bytes(broken.read_bytes()[:5000])
    told = []
    return {
        "other settings": refusal(train, replace(cut, warmup_steps=30)),
        "damaged checkpoint": refusal(train, replace(cut, output=broken.parent)),
        "curves": [train(replace(cut, output=folder / "whole")).curves, train(cut, told.append).curves],
        "told": told,
    }


def main(folder, lessons):
    torch.manual_seed(0)
    drill = Drill()
    save_random_model(folder / "base", lessons + drill.torn)
    model, examples = LanguageModel.fresh(str(folder / "base"), "cpu"), (lessons + drill.torn) * 200
    list(stages.warm_up(Learner(model, 1e-3, len(examples) // stages.EXAMPLES), examples, 0))
    model.save(folder / "warm")
    found = shared_rows(model, lessons, drill.torn[0].prompt)

    model, best = LanguageModel.saved(folder / "warm", "cpu"), drill.situation.reward(drill.torn[0].reply)
    found["rewards"] = [reward / best for reward in stages.reinforce(Learner(model, stages.GRPO_RATE, 40), drill)]
    found["replies"] = model.write([lesson.prompt for lesson in lessons])
    model.save(folder / "done")
    with Memory(":memory:", extractor=TrainedExtractor(folder / "done")) as memory:
        memory.add([{"role": "user", "content": "Home is Cork."}], thread="monday")
        found["facts"] = [fact.describe() for fact in memory.facts()]
    (folder / "warm/adapter_model.safetensors").write_text("cut short")
    found["damaged"] = refusal(TrainedExtractor, folder / "warm")
    return found | resuming(folder) | {"telemetry": not constants.HF_HUB_DISABLE_TELEMETRY}


if __name__ == "__main__":
    print(json.dumps(main(Path(sys.argv[1]), [Example(*pair) for pair in json.loads(sys.argv[2])])))
