# docs/deployment.md explains the variables, which go into a file named .env beside this one.
name: partwise

x-partwise: &partwise
  build:
    context: .
    args:
      EXTRAS: ${PARTWISE_EXTRAS:-parquet,training}
  environment:
    PARTWISE_URL: ${PARTWISE_URL:-http://127.0.0.1:8000}
    PARTWISE_HOME: /data
    PARTWISE_HEARTBEAT_FILE: /tmp/heartbeat
    DATABASE_URL: postgres://partwise@postgres:5432/partwise
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?Put a random POSTGRES_PASSWORD into .env}
    REDIS_URL: redis://redis:6379/0
    PROLIFIC_API_TOKEN: ${PROLIFIC_API_TOKEN:-}
  # Any other setting in .env reaches Partwise too.
  env_file: [{path: .env, required: false}]
  volumes: [data:/data]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
  healthcheck:
    test: [CMD-SHELL, find /tmp/heartbeat -mmin -1 | grep -q .]
    start_period: 2m
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging: &logging {driver: local}

services:
  web:
    <<: *partwise
    command: [partwise, serve, --host, 0.0.0.0, --port, "8000", --no-worker]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=10)"]
      start_period: 2m
    stop_grace_period: 15s

  worker:
    <<: *partwise
    command: [partwise, worker, --queue, default]

  # Training has a worker of its own, so that imports and Prolific never wait for it.
  trainer:
    <<: *partwise
    command: [partwise, worker, --queue, training]
    deploy:
      replicas: ${PARTWISE_CPU_TRAINERS:-1}

  gpu-trainer:
    <<: *partwise
    profiles: [gpu]
    command: [partwise, worker, --queue, training]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  scheduler:
    <<: *partwise
    command: [partwise, scheduler]

  postgres:
    image: postgres:15
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: partwise
      POSTGRES_PASSWORD: *password
    volumes: [postgres:/var/lib/postgresql/data]
    shm_size: 256m
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens on a socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, partwise]
      interval: 5s
      start_period: 2m
    restart: unless-stopped
    stop_grace_period: 1m
    logging: *logging

  # It keeps nothing: jobs live in PostgreSQL, and lost messages are sent again.
  redis:
    image: redis:7
    command: [redis-server, --port, "6379", --save, "", --maxmemory-policy, noeviction]
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
    restart: unless-stopped
    logging: *logging

  https:
    image: caddy:2
    profiles: [https]
    # With a slash at the end of its address, Caddy would serve that one path alone.
    command: [sh, -c, 'PARTWISE_URL=$${PARTWISE_URL%/} exec caddy run --config /etc/caddy/Caddyfile']
    environment:
      PARTWISE_URL: ${PARTWISE_URL:-http://127.0.0.1:8000}
    ports: ["80:80", "443:443"]
    volumes: [./deploy/Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]
    depends_on: [web]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:2019/config/"]
    restart: unless-stopped
    logging: *logging

volumes:
  data:
  postgres:
  certificates:
