# Two proxies on one PostgreSQL, at 127.0.0.1:8787 and :8788. Either can take any turn of any conversation.
#
#   export POSTGRES_PASSWORD=$(openssl rand -hex 16) THREADKEEP_PROXY_TOKEN=$(openssl rand -hex 16)
#   docker compose -f deploy/compose.yaml up --build
#
# Keep the password: the database takes it on its first start only.
name: threadkeep

services:
  proxy:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: ["--upstream", "${UPSTREAM:-https://api.openai.com}", "--budget", "${BUDGET:-32k}"]
    environment:
      THREADKEEP_DB: postgresql://threadkeep@database/threadkeep
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      THREADKEEP_PROXY_TOKEN: ${THREADKEEP_PROXY_TOKEN:?choose a token for clients to send}
    ports: ["127.0.0.1:8787-8788:8787"]
    deploy:
      replicas: 2
    depends_on:
      database:
        condition: service_healthy
    stop_grace_period: 30s # replies in flight get 20
    restart: unless-stopped

  database:
    image: postgres:15
    environment:
      POSTGRES_USER: threadkeep
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["data:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the image first starts a server of its own that listens on a socket only.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "threadkeep"]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  data:
