# The environment's server, as a Hugging Face Space runs it: as user 1000, on port 7860.
FROM python:3.11-slim

WORKDIR /app
COPY pyproject.toml constraints.txt requirements.txt README.md LICENSE openenv.yaml inference.py ./
COPY src src
COPY server server
RUN pip install --no-cache-dir -r requirements.txt && useradd --create-home --uid 1000 user

USER user
EXPOSE 7860
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:7860/health')"]
CMD ["threadkeep", "env", "serve", "--host", "0.0.0.0", "--port", "7860"]
