FROM python:3.11-slim

# Without "training", the image leaves out torch and its CUDA libraries, which are most of its size.
ARG EXTRAS=parquet,training
ENV PARTWISE_HOME=/data HF_HOME=/data/huggingface PYTHONUNBUFFERED=1

RUN --mount=type=bind,target=/source \
    --mount=type=cache,target=/root/.cache/pip \
    pip install --constraint /source/requirements.txt "/source[$EXTRAS]"

RUN useradd --uid 1000 --create-home partwise && install --directory --owner partwise --mode 700 /data
USER partwise
WORKDIR /home/partwise
VOLUME /data
EXPOSE 8000
CMD ["partwise", "serve", "--host", "0.0.0.0"]
