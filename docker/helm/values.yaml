# Values for Airflow's own chart, apache-airflow/airflow 1.22.0, installed as "airflow" in the namespace "airflow".
# docs/guides/deploy.md lists the secrets and the volume claim that must exist first.
airflowVersion: "3.3.2"
images:
  airflow:
    repository: stepmine-airflow  # where you pushed the target "airflow" of docker/Dockerfile
    tag: "0.3.0"

# The scheduler only starts pods and follows their logs, so it needs no workers.
executor: LocalExecutor
# Pods start in a namespace of their own, by the rights in rbac.yaml, and not beside Airflow's secrets.
allowPodLaunching: false
scheduler:
  serviceAccount:
    name: airflow-scheduler
# With the LocalExecutor, the scheduler keeps the tasks' logs on a claim of this size. The chart's is 100Gi.
workers:
  celery:
    persistence:
      size: 5Gi

fernetKeySecretName: airflow-keys
apiSecretKeySecretName: airflow-keys
jwtSecretName: airflow-keys
data:
  metadataSecretName: airflow-database
postgresql: {enabled: false}
redis: {enabled: false}
statsd: {enabled: false}
triggerer: {enabled: false}
# The chart's first user would be admin/admin.
createUserJob: {enabled: false}

# Airflow plans each night and serves its report, so it needs the S3 keys too.
extraEnvFrom: |
  - secretRef:
      name: stepmine-s3

# The project folder: params.yaml, the reference, corrections, and the git and DVC repository.
volumes:
  - name: project
    persistentVolumeClaim:
      claimName: stepmine-project
volumeMounts:
  - name: project
    mountPath: /project

config:
  api:
    base_url: http://localhost:8080  # the address under which people reach Airflow; notifications link to it
  core:
    load_examples: "False"
    dags_are_paused_at_creation: "False"
