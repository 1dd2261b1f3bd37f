"""Find the user's standing rules in what they typed, and notice when one is withdrawn or changed."""

from threadkeep.extract.rules.book import Rule, RuleBook, Withdrawal

__all__ = ["Rule", "RuleBook", "Withdrawal"]
