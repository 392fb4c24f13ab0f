# Stand-ins for the two public images in docker/compose.yaml, so that tests need no registry.
# The build's context is the folder that holds SeaweedFS's `weed`.
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS s3
RUN apt-get update && apt-get install -y --no-install-recommends wget
COPY weed /usr/bin/
ENTRYPOINT ["weed"]

FROM ${BASE_IMAGE} AS postgres
RUN apt-get update && apt-get install -y --no-install-recommends postgresql \
    && ln -s /usr/lib/postgresql/*/bin/initdb /usr/lib/postgresql/*/bin/postgres /usr/local/bin \
    && install -d -o postgres -m 700 /var/lib/postgresql/data
USER postgres
ENV PGDATA=/var/lib/postgresql/data
CMD if [ ! -e $PGDATA/PG_VERSION ]; then \
        echo "$POSTGRES_PASSWORD" > /tmp/password \
        && initdb -U "$POSTGRES_USER" -A scram-sha-256 -E UTF8 --pwfile /tmp/password \
        && echo "host all all all scram-sha-256" >> $PGDATA/pg_hba.conf \
        && echo "CREATE DATABASE $POSTGRES_USER" | postgres --single postgres; \
    fi && exec postgres -h '*'
