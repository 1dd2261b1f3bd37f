"""Play the three canonical tasks against a server, and print OpenEnv's [START], [STEP] and [END] lines."""

from contextlib import ExitStack

from threadkeep.console import tell
from threadkeep.env.catalogue import CANONICAL
from threadkeep.env.client import Remote, ServerError
from threadkeep.env.hybrid import Judge, JudgedExtractor
from threadkeep.env.policies import ExtractorPolicy, Policy
from threadkeep.errors import ThreadkeepError, UsageError
from threadkeep.facts import Operation
from threadkeep.models import OpenAIClient
from threadkeep.models.providers import setting

DEFAULTS = {
    "API_BASE_URL": "https://router.huggingface.co/v1",
    "MODEL_NAME": "Qwen/Qwen2.5-72B-Instruct",
    "ENV_BASE_URL": "http://127.0.0.1:7860",
}
SUCCESS = 0.5
"""The least score that the log calls a success."""


def main() -> int:
    """0 if every episode was played to its end."""
    try:
        remote, judge = Remote(_setting("ENV_BASE_URL")), _judge()
    except ThreadkeepError as error:
        tell(str(error))
        return 2
    with ExitStack() as stack:
        if remote.local and not remote.answers():
            _start_server(remote, stack)
        model = _setting("MODEL_NAME") if judge else "extractor"
        finished = [
            _play(remote, ExtractorPolicy(JudgedExtractor(judge) if judge else None), difficulty, model)
            for difficulty in CANONICAL
        ]
    return 0 if all(finished) else 1


def _judge() -> Judge | None:
    if not (key := _setting("OPENAI_API_KEY") or _setting("HF_TOKEN")):
        tell("Neither OPENAI_API_KEY nor HF_TOKEN is set, so the extractor runs alone.")
        return None
    try:
        return Judge(OpenAIClient(_setting("MODEL_NAME"), base_url=_setting("API_BASE_URL"), api_key=key), tell)
    except UsageError as error:
        tell(f"The model cannot be used, so the extractor runs alone. {error}")
        return None


def _start_server(remote: Remote, stack: ExitStack) -> None:
    try:
        from threadkeep.env.server import in_background

        tell(
            f"No server answered, so one was started at {stack.enter_context(in_background(remote.host, remote.port))}."
        )
    except UsageError as error:
        tell(str(error))


def _play(remote: Remote, policy: Policy, difficulty: str, model: str) -> bool:
    seed, score, rewards = CANONICAL[difficulty], 0.0, []
    _log(f"[START] task={difficulty}-{seed} env=threadkeep_memory model={model}")
    try:
        seen = remote.reset(difficulty=difficulty, seed=seed, hints=False)
        while not seen.done:
            action = Operation.of(policy.act(seen))
            seen, reward, done = remote.step(seen.episode_id, action)
            rewards.append(f"{reward:.2f}")
            outcome = f"reward={reward:.2f} done={_flag(done)} error={seen.info['error'] or 'null'}"
            _log(f"[STEP] step={len(rewards)} action={action.operation} {outcome}")
        score = seen.info["score"]
    except ServerError as error:
        tell(str(error))
        return False
    finally:
        # Checkers of this format are reported to refuse a score of exactly 0 or 1.
        shown = f"score={min(max(score, 0.001), 0.999):.3f} rewards={','.join(rewards)}"
        _log(f"[END] success={_flag(score >= SUCCESS)} steps={len(rewards)} {shown}")
    return True


def _setting(name: str) -> str:
    return setting(name) or DEFAULTS.get(name, "")


def _flag(value: bool) -> str:
    return str(value).lower()


def _log(line: str) -> None:
    print(" ".join(line.split()), flush=True)
