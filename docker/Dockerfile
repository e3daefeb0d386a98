# From the repository root: docker build -f docker/Dockerfile -t intentd .
FROM python:3.11-slim AS build
ENV PIP_NO_CACHE_DIR=1 NUMBA_CACHE_DIR=/var/cache/intentd/compiled
WORKDIR /src
COPY constraints.txt ./
COPY scripts/install-torch scripts/
RUN python -m venv /opt/intentd && scripts/install-torch /opt/intentd/bin/pip
COPY pyproject.toml README.md LICENSE ./
COPY client/python client/python
COPY server server
RUN /opt/intentd/bin/pip install --constraint constraints.txt .
RUN /opt/intentd/bin/intentd prepare --cache-dir /var/cache/intentd

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 intentd && install -d -o intentd -g intentd /data
COPY --from=build /opt/intentd /opt/intentd
# Writable, so that an encoder which is not baked in can still be added on first use.
COPY --from=build --chown=intentd:intentd /var/cache/intentd /var/cache/intentd
ENV PATH=/opt/intentd/bin:$PATH \
    INTENTD_HOST=0.0.0.0 \
    INTENTD_PORT=50051 \
    INTENTD_HTTP_PORT=8080 \
    INTENTD_STORE=/data/intentd.db \
    INTENTD_CACHE_DIR=/var/cache/intentd \
    NUMBA_CACHE_DIR=/var/cache/intentd/compiled \
    INTENTD_GRACE=8
USER 10001
VOLUME /data
EXPOSE 50051 8080
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD intentd info --address "localhost:$INTENTD_PORT" >/dev/null || exit 1
ENTRYPOINT ["intentd"]
CMD ["serve"]
