"""A proxy that fits each request to a budget on its way to the provider. Start at `app.py`."""

from threadkeep.extras import needs

with needs("proxy", "The proxy"):
    from threadkeep.serve.proxy.launchers import run, run_claude, run_codex
    from threadkeep.serve.proxy.server import running, serve
    from threadkeep.serve.proxy.settings import ProxySettings, read_tenants

__all__ = ["ProxySettings", "read_tenants", "run", "run_claude", "run_codex", "running", "serve"]
