# The proxy, with the PostgreSQL driver. Build it from the repository's root: docker build -f deploy/Dockerfile .
FROM python:3.12-slim

COPY pyproject.toml constraints.txt README.md LICENSE /tmp/threadkeep/
COPY src /tmp/threadkeep/src
RUN pip install --no-cache-dir --constraint /tmp/threadkeep/constraints.txt "/tmp/threadkeep[proxy,postgres]" \
    && useradd --create-home --uid 10001 threadkeep

USER 10001
EXPOSE 8787
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8787/health')"]
ENTRYPOINT ["threadkeep", "serve", "--host", "0.0.0.0", "--port", "8787"]
