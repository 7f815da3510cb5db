# One node of each kind on PostgreSQL and Redis. Its syntax is checked; it has never been run.
#
#     POSTGRES_PASSWORD=$(openssl rand -hex 16) docker compose up --build
#
# Keep the password: PostgreSQL stores it at its first start.

name: shorthop

x-node: &node
  build:
    context: ../..
    dockerfile: docs/deploy/Dockerfile
  restart: unless-stopped
  stop_grace_period: 20s
  depends_on:
    postgres:
      condition: service_healthy

x-settings: &settings
  SHORTHOP_DATABASE_URL: postgres://shorthop:${POSTGRES_PASSWORD:?}@postgres/shorthop
  SHORTHOP_SITE_BASE: ${SHORTHOP_SITE_BASE:-http://localhost:8080}
  SHORTHOP_SHORT_BASE: ${SHORTHOP_SHORT_BASE:-http://localhost:8081}

services:
  api:
    <<: *node
    command: [api-server]
    ports: ["127.0.0.1:8080:8080"]
    environment:
      <<: *settings
      SHORTHOP_REDIS_URL: redis://redis
      SHORTHOP_STATUS_PROBE_URL: http://redirect:8080
      # Behind a proxy, name the address it connects from, or all clients share one allowance.
      SHORTHOP_TRUSTED_PROXIES: ${SHORTHOP_TRUSTED_PROXIES:-none}

  redirect:
    <<: *node
    command: [redirect-server]
    ports: ["127.0.0.1:8081:8080"]
    environment: *settings

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: shorthop
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=shorthop]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, volatile-lru]

volumes:
  postgres:
