"""For `uvicorn server.app:app --port 7860`, where OpenEnv's tools look for the environment."""

from threadkeep.env.server import create_app

app = create_app()
