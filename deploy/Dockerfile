# From the top of a clone:
#   docker buildx build --platform linux/amd64,linux/arm64 --file deploy/Dockerfile --tag streamlearn .
FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY simulators simulators
COPY streamlearn streamlearn
RUN python -m venv /opt/streamlearn \
    && /opt/streamlearn/bin/pip install --no-cache-dir ".[sparkplug]"

FROM python:3.12-slim
COPY --from=build /opt/streamlearn /opt/streamlearn
RUN useradd --uid 10001 --no-create-home streamlearn \
    && install --directory --owner streamlearn --mode 700 /var/lib/streamlearn
# Kernels are compiled for the processor that they run on, so they go in the volume, once.
ENV PATH=/opt/streamlearn/bin:$PATH \
    STREAMLEARN_STATE_DIR=/var/lib/streamlearn/state \
    NUMBA_CACHE_DIR=/var/lib/streamlearn/kernels
USER 10001
VOLUME /var/lib/streamlearn
WORKDIR /etc/streamlearn
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8765, timeout=20); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["streamlearn"]
CMD ["run"]
