# kubesim for a team. docs/team.md says how to start it. The two secrets go in .env, and so does
# any other setting.

x-kubesim: &kubesim
  build: .
  init: true
  env_file:
    - {path: .env, required: false}
  environment:
    DATABASE_URL: postgresql://kubesim@postgres:5432/kubesim
    # Kept out of the URL, where characters such as / and @ would need escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    REDIS_URL: redis://redis:6379/0
    KUBESIM_SECRET_KEY: ${KUBESIM_SECRET_KEY:?set KUBESIM_SECRET_KEY in .env}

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
    deploy:
      replicas: ${KUBESIM_WEB_REPLICAS:-1}
    # No access log: addresses can carry tokens.
    command: [daphne, --verbosity=0, --bind=0.0.0.0, --port=8000, "kubesimweb.asgi:application"]
    ports: ["${KUBESIM_PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import httpx; httpx.get('http://127.0.0.1:8000/healthz?ready', trust_env=False).raise_for_status()
      interval: 10s
      start_period: 30s

  worker:
    <<: [*kubesim, *after-migrations]
    # In .env and not in --scale, which the next `docker compose up` would forget.
    deploy:
      replicas: ${KUBESIM_WORKER_REPLICAS:-1}
    command:
      - celery
      - --app=kubesimweb
      - worker
      - --concurrency=2
      - --without-gossip
      - --without-mingle
      - --without-heartbeat
    healthcheck:
      test: [CMD, python, manage.py, checkworker]
      interval: 60s
      start_period: 30s

  postgres:
    image: postgres:17
    restart: unless-stopped
    # Each web process may hold 20 connections and each worker 3; the default is 100 in all.
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: kubesim
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=kubesim]
      interval: 3s
      retries: 20

  # Redis only wakes workers and viewers, so it keeps nothing on disk.
  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 3s

volumes:
  postgres:
