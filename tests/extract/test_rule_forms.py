import pytest

from threadkeep.extract.rules.form import Form, form_of
from threadkeep.extract.rules.words import words

CASES = {
    Form.ABSOLUTE: [
        "Oh, and please don't rename things.",
        "Could you not use footnotes?",
        "It broke last time, so never edit it by hand.",
    ],
    Form.BINDING: [
        "Going forward sort the columns.",
        "The attic is off-limits.",
        "Captions must fit on one line.",
    ],
    Form.RECURRING: ["Ping me before any release.", "when you finish a file run the formatter"],
    Form.DUTY: ["Slides should have a title."],
    Form.MANNER: ["Keep it light.", "Give heights in metres."],
    Form.WISH: ["I prefer short chapters.", "I can't eat soy."],
    Form.ELLIPSIS: ["No footnotes.", "In Danish, please."],
    Form.CONVENTION: ["Drafts live in the shared folder."],
    Form.ORDER: ["Delete the build folder.", "list plugins", "Keep the receipt.", "Frobnicate the widget."],
    Form.STATEMENT: ["The kettle is on.", "I'd prefer the red one."],
    Form.REMARK: ["", "She never liked jazz.", "Yes, everything is fine.", "Never give up!", "I went home early."],
    Form.FOREIGN_MARKED: ["No cambies nunca el esquema.", "不要删除文件"],
    Form.FOREIGN: ["Das Wetter ist schön."],
}


@pytest.mark.parametrize(("sentence", "form"), [(text, form) for form, texts in CASES.items() for text in texts])
def test_form(sentence, form):
    assert form_of(words(sentence)) is form


@pytest.mark.parametrize("sentence", ["Step 10, please.", "option 2 please", "Chapter 7, please"])
def test_picking_a_numbered_thing_is_no_ellipsis(sentence):
    assert form_of(words(sentence)) is not Form.ELLIPSIS
