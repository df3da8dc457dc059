# The default target serves, without torch. `--target train` adds the training packages.
FROM python:3.14-slim AS base
ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 NUMBA_CACHE_DIR=/var/cache/warpword
RUN useradd --create-home --uid 1000 warpword \
    && install -d -o warpword /data /models /var/cache/warpword
COPY pyproject.toml constraints.txt README.md /src/
COPY model /src/model
COPY service /src/service
COPY training /src/training
COPY warpword/*.py warpword/py.typed /src/warpword/
COPY examples/seven.wav /src/
RUN pip install --constraint /src/constraints.txt /src

FROM base AS train
RUN pip install --constraint /src/constraints.txt "/src[train]"
USER warpword
ENTRYPOINT ["warpword"]

FROM base AS serve
USER warpword
# Recognising one word compiles all the numba kernels into the image.
RUN warpword recognize /src/seven.wav --grammar word
ENV WARPWORD_HOST=0.0.0.0 WARPWORD_DATA_DIR=/data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-m", "warpword.service.health"]
ENTRYPOINT ["warpword"]
CMD ["serve"]
