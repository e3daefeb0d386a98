"""Rasa's default pipeline on one task: `python peer.py train|time FOLDER`, in Rasa's environment.

FOLDER has `task.json`. `train` adds the model and `answers.json`; `time` prints figures as JSON.
"""

import asyncio
import json
import resource
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

from rasa.core.agent import Agent
from rasa.model_training import train_nlu

_TIMED_MESSAGES = 200


def train(folder: Path, task: dict[str, Any]) -> None:
    config, data = folder / "config.yml", folder / "nlu.json"
    # With no pipeline, Rasa writes its default one into the file.
    config.write_text(f"recipe: default.v1\nassistant_id: peer\nlanguage: {task['language']}\n")
    data.write_text(json.dumps({"rasa_nlu_data": {"common_examples": task["examples"]}}))
    start = time.process_time()
    model = train_nlu(str(config), str(data), str(folder), fixed_model_name="model")
    seconds, agent = time.process_time() - start, Agent.load(model)
    replies = [asyncio.run(agent.parse_message(text)) for text in task["messages"]]
    (folder / "answers.json").write_text(json.dumps({"seconds": seconds, "replies": replies}))


async def timed(folder: Path, task: dict[str, Any]) -> dict[str, float]:
    agent, seconds = Agent.load(folder / "model.tar.gz"), []
    for text in task["messages"][:_TIMED_MESSAGES]:
        start = time.perf_counter()
        await agent.parse_message(text)
        seconds.append(time.perf_counter() - start)
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {"latency": median(seconds), "memory": peak}


if __name__ == "__main__":
    step, place = sys.argv[1], Path(sys.argv[2])
    given = json.loads((place / "task.json").read_bytes())
    if step == "train":
        train(place, given)
    else:
        print(json.dumps(asyncio.run(timed(place, given))))
