import pytest

from threadkeep.extract.rules import RuleBook


@pytest.mark.parametrize(
    ("rule", "later"),
    [
        ("Stick to the standard library.", "Third-party packages are OK now."),
        ("Address me as Dr. Ferreira.", "Just call me Ana."),
    ],
)
def test_a_revision_finds_its_rule_by_their_common_subject(rule, later):
    book = RuleBook()
    book.read([rule, "Never use emoji.", "Give temperatures in Celsius.", later])
    standing = [each.text for each in book.rules if not each.later and each.text != later]
    assert standing == ["Never use emoji.", "Give temperatures in Celsius."]
