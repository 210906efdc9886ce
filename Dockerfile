# See docs/serving.md.
#
#   docker build -t flare .                          # for a GPU: --build-arg DEVICE=cuda
#   docker run --init -p 8501:8501 -v flare-data:/data flare
FROM python:3.11-slim

ARG DEVICE=cpu

WORKDIR /tmp/flare
COPY requirements.txt .
# The default build of PyTorch is for CUDA, and several GB larger. torchvision must come from the same index.
# hadolint ignore=DL3013
RUN case "$DEVICE" in \
        cpu) pip install --no-cache-dir --index-url https://download.pytorch.org/whl/cpu torch torchvision ;; \
        cuda) ;; \
        *) echo "DEVICE must be cpu or cuda." && exit 1 ;; \
    esac \
    && pip install --no-cache-dir -r requirements.txt \
    && python -c "import torchvision"

COPY . .
# hadolint ignore=DL3013
RUN pip install --no-cache-dir ".[cluster]" \
    && useradd --create-home --uid 1000 flare \
    && install -d -o flare -g flare -m 700 /data

USER 1000
WORKDIR /home/flare
# A container must listen on every interface, so people always sign in.
ENV FLARE_HOME=/data \
    NUMBA_CACHE_DIR=/home/flare/.cache/numba \
    STREAMLIT_SERVER_ADDRESS=0.0.0.0 \
    STREAMLIT_SERVER_PORT=8501
VOLUME /data
EXPOSE 8501

HEALTHCHECK --start-period=60s CMD ["python", "-m", "flare_core.workflows.health"]
ENTRYPOINT ["flare"]
CMD ["app", "--no-browser"]
