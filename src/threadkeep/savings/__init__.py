"""What the calls through threadkeep cost, beside an estimate of what the client would have spent alone."""

from threadkeep.savings.call import BilledCall
from threadkeep.savings.log import UsageLog
from threadkeep.usage import Usage

__all__ = ["BilledCall", "Usage", "UsageLog"]
