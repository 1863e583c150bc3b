# kubesim for a team. docs/server.md says how to start it; the two secrets go in .env.

x-kubesim: &kubesim
  build: .
  init: true
  environment:
    DATABASE_URL: postgresql://kubesim:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}@postgres/kubesim
    REDIS_URL: redis://redis:6379/0
    KUBESIM_SECRET_KEY: ${KUBESIM_SECRET_KEY:?set KUBESIM_SECRET_KEY in .env}
    KUBESIM_ALLOWED_HOSTS: ${KUBESIM_ALLOWED_HOSTS:-}
    KUBESIM_BEHIND_TLS_PROXY: ${KUBESIM_BEHIND_TLS_PROXY:-false}

x-after-migrations: &after-migrations
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  migrate:
    <<: *kubesim
    command: [python, manage.py, migrate, --no-input]
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: [*kubesim, *after-migrations]
    # No access log: addresses can carry tokens.
    command: [daphne, --verbosity=0, --bind=0.0.0.0, --port=8000, "kubesimweb.asgi:application"]
    ports: ["${KUBESIM_PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:8000/healthz')"]
      interval: 10s

  worker:
    <<: [*kubesim, *after-migrations]
    command: [celery, -A, kubesimweb, worker, --concurrency=2, --without-gossip, --without-mingle]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: kubesim
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=kubesim]
      interval: 3s
      retries: 20

  # Redis only wakes workers and viewers, so it keeps nothing on disk.
  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s

volumes:
  postgres:
