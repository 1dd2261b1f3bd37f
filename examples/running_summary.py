"""A running summary ahead of the last five turns. The prompt stops growing, and the name from turn 1 stays.

python examples/running_summary.py                 # an extractive summary
python examples/running_summary.py ollama:qwen3    # one that a model writes
"""

import sys

import threadkeep

TOPICS = ["tides", "bees", "chess", "volcanoes", "bread", "comets", "maps", "glass", "rivers", "kites", "salt", "owls"]

with threadkeep.Memory(":memory:") as memory:
    helper = sys.argv[1] if len(sys.argv) > 1 else None
    thread = memory.thread("chat", budget=8000, strategy="summary", helper=helper, model="gpt-4o")
    history = []
    for said in ["My name is Marisol.", *(f"Tell me about {topic}." for topic in TOPICS * 2)]:
        history.append({"role": "user", "content": said})
        result = thread.fit(history)
        print(f"turn {len(history) // 2 + 1:>2}: {result.report.tokens_after} tokens")
        # Here you would send result.request to your model.
        history.append({"role": "assistant", "content": "There is a great deal to say about that. " * 8})
    print(result.request[0]["content"])
