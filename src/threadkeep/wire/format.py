"""What differs between the providers' request formats."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar

from threadkeep.tokens import Model
from threadkeep.wire.blocks import read_content
from threadkeep.wire.message import Item, Message, Part, Path, edited


class Format(ABC):
    name: ClassVar[str]
    history_key: ClassVar[str] = "messages"
    content_key: ClassVar[str] = "content"
    system_key: ClassVar[str | None] = None
    call_tokens: ClassVar[int] = 8
    """What the provider's markup adds to a call, and again to its result."""
    one_message_a_reply: ClassVar[bool] = False
    """Whether results must follow the very message that holds their calls."""
    results_stand_anywhere: ClassVar[bool] = False
    """Whether a result may come any time after its call, or with no call at all."""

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

    def handed(self, result: Item) -> Item:
        """A result as a caller adds it to a history: whole, or as the block that joins its batch's one message."""
        return result[self.content_key][0] if result.get("role") == "user" else result

    def system(self, body: Item) -> list[Part]:
        """The system prompt, where the format keeps it outside the messages."""
        return read_content(body.get(self.system_key), (self.system_key,)) if self.system_key else []

    def tools(self, body: Item) -> list[Item]:
        listed = [tools for key in ("tools", "functions") if isinstance(tools := body.get(key), list)]
        return [tool for tools in listed for tool in tools if isinstance(tool, dict)]

    def split(self, item: Item) -> list[Item]:
        """The item in pieces that each hold one tool result, or none."""
        return [item]

    def text_block(self, text: str, message: Message) -> Item:
        """A block that can stand in `message` in place of another."""
        return {"type": "text", "text": text}

    def user_item(self, text: str) -> Item:
        return {"role": "user", "content": text}

    def seen(self, messages: Sequence[Message]) -> Sequence[Message]:
        """The messages that the provider puts in the prompt."""
        return messages

    def only(self, message: Message, ids: Collection[str | None]) -> Message:
        """As little of a message as can stand for the state that it sets, and for its calls with these ids."""
        return message

    def joins(self, before: Message, message: Message, model: Model, *, is_cut: bool) -> bool:
        """Whether two neighbours go to the provider as one message."""
        return False

    def write(self, messages: Sequence[Message], model: Model) -> list[Message]:
        """The messages in the provider's own grouping."""
        is_cut = next((message.index is None for message in messages if message.role != "system"), False)
        runs: list[list[Message]] = []
        for message in messages:
            if runs and self.joins(runs[-1][-1], message, model, is_cut=is_cut):
                runs[-1].append(message)
            else:
                runs.append([message])
        return [self.joined(run) if len(run) > 1 else run[0] for run in runs]

    def user_message(self, text: str) -> Message:
        return self.made(self.user_item(text))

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
        fields = {key: value for message in messages for key, value in message.item.items()}
        content = [block for message in messages for block in self.blocks(message)]
        index = next((message.index for message in messages if message.index is not None), None)
        return self.made(fields | {self.content_key: content}, index)

    def blocks(self, message: Message) -> list[Item]:
        content = message.item.get(self.content_key) or []
        return [self.text_block(content, message)] if isinstance(content, str) else content
