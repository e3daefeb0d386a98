# Three replicas on PostgreSQL, behind a proxy that routes by bot. From the repository root:
#   export INTENTD_API_KEY=$(openssl rand -hex 24) POSTGRES_PASSWORD=$(openssl rand -hex 24)
#   docker compose -f deploy/compose.yaml up --build
name: intentd

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: intentd
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it to a long random value}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, intentd]
      interval: 2s
      retries: 30

  replicas:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    restart: unless-stopped
    deploy:
      replicas: 3
    environment:
      INTENTD_API_KEY: ${INTENTD_API_KEY:?Set it to a long random value}
      INTENTD_STORE: postgresql://intentd@postgres/intentd
      PGPASSWORD: ${POSTGRES_PASSWORD}
      INTENTD_LOG_FORMAT: json
    depends_on:
      postgres:
        condition: service_healthy

  proxy:
    image: haproxy:3.0
    restart: unless-stopped
    command: [haproxy, -f, /etc/intentd/routing.cfg, -f, /etc/intentd/replicas.cfg]
    environment:
      REPLICAS: replicas
    volumes:
      - ./routing.cfg:/etc/intentd/routing.cfg:ro
      - ./replicas.cfg:/etc/intentd/replicas.cfg:ro
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:8080:8080
    depends_on: [replicas]

volumes:
  postgres:
