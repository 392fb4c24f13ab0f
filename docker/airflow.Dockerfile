# Airflow with stepmine's DAGs and plugin. Build it from the repository's root.
#   docker build -f docker/airflow.Dockerfile -t stepmine-airflow:0.3.0 .
ARG BASE_IMAGE=apache/airflow:slim-3.3.2-python3.12
FROM ${BASE_IMAGE}

# pygraphviz's wheel counts on these, and slim images lack them.
USER root
RUN apt-get update \
    && apt-get install -y --no-install-recommends libexpat1 libglib2.0-0 libxext6 libxrender1 \
    && rm -rf /var/lib/apt/lists/*
USER airflow

COPY --chown=50000:0 . /opt/source
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-cache-dir -c /opt/source/constraints.txt --no-deps \
        ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch \
    && pip install --no-cache-dir -c /opt/source/constraints.txt "/opt/source[airflow]" \
        apache-airflow-providers-fab apache-airflow-providers-postgres

COPY --chown=50000:0 dags/stepmine_dags/nightly_conformance.py dags/stepmine_dags/train_model.py /opt/airflow/dags/
ENV STEPMINE_PROJECT=/project USER=airflow DVC_NO_ANALYTICS=1 DVC_SITE_CACHE_DIR=/tmp/dvc
