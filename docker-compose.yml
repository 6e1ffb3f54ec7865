# Copy .env.example to .env, fill it in, and run `docker compose up --build --wait`. See docs/operations.md.
name: dayloom

x-locations: &locations
  DAYLOOM_DATABASE_URL: postgresql://dayloom:${POSTGRES_PASSWORD:?set it in .env}@postgres/dayloom
  DAYLOOM_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis/0
  DAYLOOM_STORAGE_URL: s3://dayloom
  AWS_ENDPOINT_URL: http://storage:8333
  AWS_ALLOW_HTTP: "true"
  AWS_REGION: us-east-1
  AWS_ACCESS_KEY_ID: dayloom
  AWS_SECRET_ACCESS_KEY: ${STORAGE_SECRET:?set it in .env}

x-dayloom: &dayloom
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  env_file:
    - path: settings.env
      required: false
  environment: *locations
  networks: [private]
  restart: unless-stopped
  stop_grace_period: 20s
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }
    storage: { condition: service_healthy }

x-checked: &checked
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 60s

services:
  gateway:
    <<: *dayloom
    command: [gateway, --host, 0.0.0.0, --port, "8000"]
    networks: [private, public]
    # Loopback, because the gateway speaks plain HTTP. Put a proxy with TLS in front of it.
    ports: ["${GATEWAY_ADDRESS:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *checked
      test: [CMD, python, -c, "import urllib.request as http; http.urlopen('http://127.0.0.1:8000/readyz')"]

  worker:
    <<: *dayloom
    command: [worker]
    healthcheck:
      <<: *checked
      test: [CMD-SHELL, "find /var/lib/dayloom/worker.alive -mmin -1 | grep -q ."]

  migrate:
    <<: *dayloom
    command: [migrate]
    restart: "no"
    environment:
      <<: *locations
      DAYLOOM_API_KEY: ${DAYLOOM_API_KEY:?set it in .env}
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: dayloom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    # Terse, because the detail of an error quotes the row.
    command: [postgres, -c, log_error_verbosity=terse]
    volumes: [postgres:/var/lib/postgresql/data]
    networks: [private]
    restart: unless-stopped
    healthcheck:
      <<: *checked
      # Over TCP, which the image's first, temporary server does not listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, dayloom]

  redis:
    image: redis:7
    # Messages only wake workers, so nothing here needs to be kept.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    networks: [private]
    restart: unless-stopped
    healthcheck:
      <<: *checked
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  storage:
    image: chrislusf/seaweedfs:4.18
    # Only the S3 port asks for a password, so the others stay inside the container. The first write makes the bucket.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: dayloom
      AWS_SECRET_ACCESS_KEY: ${STORAGE_SECRET:?set it in .env}
    volumes: [storage:/data]
    networks: [private]
    restart: unless-stopped
    stop_grace_period: 60s
    healthcheck:
      <<: *checked
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

networks:
  public:
  private:
    internal: true

volumes:
  postgres:
  storage:
