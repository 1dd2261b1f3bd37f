"""What the calls through threadkeep cost, beside an estimate of what the client would have spent alone."""

from threadkeep.savings.log import UsageLog
from threadkeep.savings.usage import Call, Usage

__all__ = ["Call", "Usage", "UsageLog"]
