"""A list of notes within a budget. The pinned one never leaves, and an evicted one can come back."""

import threadkeep

manager = threadkeep.BudgetManager(budget=120)
manager.add("My API key expires on March 1st.", pinned=True)
manager.add("The spare key is under the blue flowerpot.", importance=0.2)

for day in range(1, 21):
    manager.add(f"Day {day}: watered the tomatoes and read a chapter.")
    manager.fit("How are the tomatoes?")  # before every model call
print(f"{manager.tokens} tokens in the prompt, {len(manager.evicted)} notes evicted")

manager.recall("Where is the spare key?")
print(manager.prompt("Where is the spare key?"))
