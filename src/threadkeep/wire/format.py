"""What differs between the providers' request formats."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from threadkeep.tokens import Model
from threadkeep.wire.message import Item, Message, Part, Path, edited


class Format(ABC):
    name: ClassVar[str]
    system_key: ClassVar[str | None] = None
    call_tokens: ClassVar[int] = 8
    """What the provider's markup adds to a call, and again to its result."""
    one_message_a_reply: ClassVar[bool] = False
    """Whether results must follow the very message that holds their calls."""

    @abstractmethod
    def read(self, item: Item) -> Message:
        """Raises FormatError with the end of a sentence about the item."""

    @abstractmethod
    def result(self, call: Part, caller: Message, text: str) -> Item | None:
        """A result that answers `call` with `text`, or None if no text can answer it."""

    @abstractmethod
    def hollow(self, pieces: Sequence[Message], text: str) -> Item | None:
        """An item with `text` in place of all that it said, whose calls and results still pair. None if none can."""

    @abstractmethod
    def tool(self, name: str, description: str, parameters: Item) -> Item:
        """The definition of a tool."""

    def split(self, item: Item) -> list[Item]:
        """The item in pieces that each hold one tool result, or none."""
        return [item]

    def text_block(self, text: str, message: Message) -> Item:
        """A block that can stand in `message` in place of another."""
        return {"type": "text", "text": text}

    def user_item(self, text: str) -> Item:
        return {"role": "user", "content": text}

    def mend(self, messages: list[Message], model: Model, repairs: list[str]) -> list[Message]:
        """Repair what only this provider refuses. Calls and results are already paired."""
        return messages

    def unbind(self, messages: Sequence[Message]) -> list[Message]:
        """The messages without whatever is tied to what came before them, such as signed thinking."""
        return list(messages)

    def loop_thinking(self, messages: Sequence[Message], model: Model, body: Item | None) -> Message | None:
        """Thinking that must open the tool loop under way, however much of the loop is cut."""
        return None

    def reopen(self, messages: Sequence[Message], thinking: Message) -> list[Message]:
        """The messages with that thinking at the start of what is left of the loop."""
        return list(messages)

    def write(self, messages: Sequence[Message], model: Model) -> list[Message]:
        """The messages in the provider's own grouping."""
        return list(messages)

    def made(self, item: Item, index: int | None = None) -> Message:
        message = self.read(item)
        message.index = index
        return message

    def pieces(self, item: Item, index: int | None = None) -> list[Message]:
        return [self.made(piece, index) for piece in self.split(item)]

    def edit(self, message: Message, changes: Mapping[Path, object]) -> Message:
        return self.made(edited(message.item, changes), message.index) if changes else message

    def joined(self, messages: Sequence[Message]) -> Message:
        """Several messages of one role as one."""
        if len(messages) == 1:
            return messages[0]
        fields = {key: value for message in messages for key, value in message.item.items()}
        content = [block for message in messages for block in self.blocks(message)]
        index = next((message.index for message in messages if message.index is not None), None)
        return self.made(fields | {"content": content}, index)

    def blocks(self, message: Message) -> list[Item]:
        content = message.item.get("content") or []
        return [self.text_block(content, message)] if isinstance(content, str) else content
