# `docker compose up -d`, then `docker compose logs web` for the set-up link. See docs/run/deployment.md.
name: shoalmark

x-checked: &checked
  interval: 10s
  timeout: 5s
  retries: 6
  start_period: 2m

x-app: &app
  build:
    context: .
    args:
      AI: ${AI:-1}
  restart: unless-stopped
  init: true
  environment:
    SHOALMARK_DATA: /data
    SHOALMARK_SECRET_KEY_FILE: /secrets/secret-key
    DATABASE_URL_FILE: /secrets/database-url
    REDIS_URL_FILE: /secrets/redis-url
    SHOALMARK_INFERENCE_URL: http://inference:8001
    SHOALMARK_ACCEL_REDIRECT: /_media
    SHOALMARK_PULSE_FILE: /tmp/pulse
    SHOALMARK_URL: ${SHOALMARK_URL:-http://localhost:8000}
    SHOALMARK_PROXIES: ${SHOALMARK_PROXIES:-1}
    SHOALMARK_HOSTS: ${SHOALMARK_HOSTS:-*},127.0.0.1 # the health checks ask for 127.0.0.1
    SHOALMARK_VIDEO_ROOTS: ${SHOALMARK_VIDEOS:+/videos}
  env_file:
    - path: .env # any other setting
      required: false
  volumes:
    - data:/data
    - secrets:/secrets:ro
    - ${SHOALMARK_VIDEOS:-no-videos}:/videos:ro

services:
  secrets:
    image: alpine:3
    command: [sh, /make-secrets.sh, /secrets, "postgres:5432", "redis:6379"]
    volumes:
      - ./deploy/make-secrets.sh:/make-secrets.sh:ro
      - secrets:/secrets

  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: shoalmark
      POSTGRES_DB: shoalmark
      POSTGRES_PASSWORD_FILE: /secrets/database-password
    volumes:
      - database:/var/lib/postgresql/data
      - secrets:/secrets:ro
    healthcheck:
      <<: *checked
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=shoalmark]
    depends_on:
      secrets: {condition: service_completed_successfully}

  # It only wakes the workers. The jobs are in PostgreSQL, so it keeps nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, /secrets/redis.conf, --bind, 0.0.0.0, --port, "6379", --save, ""]
    volumes:
      - secrets:/secrets:ro
    healthcheck:
      <<: *checked
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /secrets/redis-password) redis-cli -p 6379 ping | grep -q PONG"]
    depends_on:
      secrets: {condition: service_completed_successfully}

  web:
    <<: *app
    command: [shoalmark, serve, --web-only, --host=0.0.0.0, --port=8000]
    healthcheck:
      <<: *checked
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/')"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  worker:
    <<: *app
    command: [shoalmark, worker]
    cpu_shares: 32  # of the usual 1024: jobs yield the processors to pages
    healthcheck:
      <<: *checked
      test: [CMD-SHELL, "find /tmp/pulse -mmin -1 | grep -q ."]
    depends_on:
      web: {condition: service_healthy}

  inference:
    <<: *app
    command: [shoalmark, inference, --host=0.0.0.0, --port=8001]
    healthcheck:
      <<: *checked
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8001))"]
    depends_on:
      web: {condition: service_healthy}

  proxy:
    image: nginx:stable
    restart: unless-stopped
    ports:
      # It speaks plain HTTP, so only this machine is served. 0.0.0.0:8000 opens it to your network.
      - ${SHOALMARK_PUBLISH:-127.0.0.1:8000}:8080
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - data:/data:ro
    healthcheck:
      <<: *checked
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/health/"]
    depends_on:
      web: {condition: service_healthy, restart: true} # nginx looks up its address only at start

volumes:
  data:
  database:
  secrets:
  no-videos:
