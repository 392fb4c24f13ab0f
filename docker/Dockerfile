# Both images. Build them from the repository's root.
#   The worker, of which each pod runs one stepmine command:
#     docker build -f docker/Dockerfile -t stepmine:cpu .
#     docker build -f docker/Dockerfile -t stepmine:cuda --build-arg TORCH_INDEX= .
#   Airflow, with stepmine's DAGs and plugin:
#     docker build -f docker/Dockerfile -t stepmine-airflow:0.3.0 --target airflow .
# BASE_IMAGE is Debian or Ubuntu with Python 3.11 or later, and venv.
ARG BASE_IMAGE=python:3.12-slim-bookworm

# The lists alone go on, so that other edits to pyproject.toml do not repeat the long installs.
FROM ${BASE_IMAGE} AS requirements
COPY pyproject.toml /
RUN python3 -c 'import tomllib; p = tomllib.load(open("/pyproject.toml", "rb"))["project"]; \
extras = p["optional-dependencies"]; \
print(*p["dependencies"], *extras["dvc"], "dumb-init", sep="\n", file=open("/worker.txt", "w")); \
print(*(r for r in extras["airflow"] + extras["airflow-server"] if not r.startswith("stepmine")), \
    sep="\n", file=open("/airflow.txt", "w"))'

FROM ${BASE_IMAGE} AS libraries
ENV PATH=/opt/stepmine/bin:$PATH PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1 DVC_NO_ANALYTICS=1
COPY --from=requirements /worker.txt /opt/worker.txt
COPY constraints.txt /opt/constraints.txt
# Empty takes torch from the default index, whose Linux build brings its own CUDA libraries.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN python3 -m venv /opt/stepmine \
    && pip install -c /opt/constraints.txt --no-deps ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch \
    && pip install -c /opt/constraints.txt -r /opt/worker.txt
# pygraphviz's wheel counts on these, and slim images lack them.
# The user has Airflow's usual id, so that both images can write to one volume. Any other id works too.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libexpat1 libglib2.0-0 libxext6 libxrender1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 50000 --gid 0 --no-create-home --home-dir /tmp stepmine
# DVC and Airflow ask for the user's name, which an id without an entry in /etc/passwd has only by USER.
ENV HOME=/tmp USER=stepmine DVC_SITE_CACHE_DIR=/tmp/dvc
# Where GKE mounts NVIDIA's driver.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64

FROM libraries AS airflow
COPY --from=requirements /airflow.txt /opt/airflow.txt
RUN pip install -c /opt/constraints.txt -r /opt/worker.txt -r /opt/airflow.txt \
    && install -d -o 50000 -g 0 -m 775 /opt/airflow /opt/airflow/dags /opt/airflow/logs
COPY . /opt/source
# Airflow's Helm chart calls /entrypoint and /clean-logs.
RUN pip install --no-deps /opt/source \
    && cd /opt/source \
    && install -m 755 docker/airflow/entrypoint docker/airflow/clean-logs / \
    && install -m 644 dags/stepmine_dags/nightly_conformance.py dags/stepmine_dags/train_model.py /opt/airflow/dags
USER 50000
ENV AIRFLOW_HOME=/opt/airflow STEPMINE_PROJECT=/project
WORKDIR /opt/airflow
ENTRYPOINT ["dumb-init", "--", "/entrypoint"]

FROM libraries AS worker
COPY . /opt/source
RUN pip install --no-deps /opt/source
USER 50000
WORKDIR /tmp
# pm4py cannot be imported by a container's first process, because it looks up its parent.
ENTRYPOINT ["dumb-init", "--", "stepmine"]
