# Airflow, PostgreSQL and an S3 server on one machine, with tasks as processes in the scheduler.
#   docker compose --env-file stepmine.env -f docker/compose.yaml up --build
# docs/guides/deploy.md shows the env file. No password has a default, and ports open on loopback alone.
name: stepmine

x-keys: &keys
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?}

x-environment: &environment
  <<: *keys
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_DEFAULT_REGION: us-east-1
  AIRFLOW__CORE__EXECUTOR: LocalExecutor
  AIRFLOW__CORE__PARALLELISM: 8
  AIRFLOW__CORE__LOAD_EXAMPLES: "false"
  AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "false"
  AIRFLOW__CORE__AUTH_MANAGER: airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
  AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://airflow:${POSTGRES_PASSWORD:?}@postgres/airflow
  AIRFLOW__API__BASE_URL: http://localhost:8080
  AIRFLOW__API__SECRET_KEY: ${SIGNING_KEY:?}
  AIRFLOW__API_AUTH__JWT_SECRET: ${SIGNING_KEY:?}
  AIRFLOW__CORE__FERNET_KEY: ${FERNET_KEY:?}

x-airflow: &airflow
  build: {context: .., dockerfile: docker/Dockerfile, target: airflow}
  user: "${PROJECT_UID:?the id of the user who owns the project folder}:0"
  environment: *environment
  volumes:
    - ${PROJECT:?the absolute path of the project folder}:/project
    - logs:/opt/airflow/logs
  restart: unless-stopped
  depends_on:
    set-up: {condition: service_completed_successfully}

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1, -U, airflow], interval: 5s, retries: 20}
    restart: unless-stopped

  s3:
    image: chrislusf/seaweedfs:4.18
    # Only the S3 port checks keys, so the server's other parts listen inside its container alone.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false
      -master.volumeSizeLimitMB=1024 -volume.max=0 -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *keys
    ports: ["127.0.0.1:8333:8333"]
    volumes: [objects:/data]
    healthcheck: {test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:8333/healthz"], interval: 5s, retries: 20}
    restart: unless-stopped

  set-up:
    <<: *airflow
    restart: "no"
    environment:
      <<: *environment
      ADMIN_PASSWORD: ${ADMIN_PASSWORD:?}
    command:
      - sh
      - -ec
      - |
        airflow db migrate
        airflow users create -u admin -r Admin -p "$$ADMIN_PASSWORD" -f Airflow -l Admin -e admin@localhost
        python -c '
        import boto3
        s3 = boto3.client("s3")
        if "stepmine" not in [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]:
            s3.create_bucket(Bucket="stepmine")
        '
    depends_on:
      postgres: {condition: service_healthy}
      s3: {condition: service_healthy}

  api-server:
    <<: *airflow
    command: airflow api-server
    ports: ["127.0.0.1:8080:8080"]

  scheduler:
    <<: *airflow
    command: airflow scheduler --skip-serve-logs

  dag-processor:
    <<: *airflow
    command: airflow dag-processor

volumes:
  database:
  logs:
  objects:
