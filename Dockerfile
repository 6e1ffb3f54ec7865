FROM python:3.11-slim AS build

RUN python -m venv /opt/dayloom
ENV PATH=/opt/dayloom/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
# The default build of torch brings gigabytes of GPU libraries.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY constraints.txt .
RUN pip install --no-deps --index-url "$TORCH_INDEX" --constraint constraints.txt torch
COPY . .
RUN pip install --constraint constraints.txt .


FROM python:3.11-slim

RUN useradd --uid 10001 --create-home --home-dir /var/lib/dayloom dayloom \
    && install -d -o dayloom /var/cache/dayloom
COPY --from=build /opt/dayloom /opt/dayloom
ENV PATH=/opt/dayloom/bin:$PATH DAYLOOM_HOME=/var/lib/dayloom NUMBA_CACHE_DIR=/var/cache/dayloom
USER 10001
WORKDIR /var/lib/dayloom
# The kernels are compiled for this kind of processor. On another, a container compiles them again when it starts.
RUN dayloom warm

EXPOSE 8000
ENTRYPOINT ["dayloom"]
CMD ["gateway", "--host", "0.0.0.0"]
