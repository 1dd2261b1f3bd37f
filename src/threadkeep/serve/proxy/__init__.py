"""A proxy that fits each request to a budget on its way to the provider. Start at `app.py`."""

from threadkeep.extras import needs

with needs("proxy", "The proxy"):
    from threadkeep.serve.proxy.launchers import AGENTS, run
    from threadkeep.serve.proxy.server import running, serve
    from threadkeep.serve.proxy.settings import ProxySettings, read_tenants

__all__ = ["AGENTS", "ProxySettings", "read_tenants", "run", "running", "serve"]
