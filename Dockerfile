FROM python:3.11.15-slim-trixie AS base

FROM base AS build
WORKDIR /src
RUN python -m venv /opt/uv && /opt/uv/bin/pip install --quiet --no-cache-dir uv==0.14.0
RUN python -m venv --without-pip /opt/medallion
# The dependencies come first, so that a change to the code does not download them again.
COPY pyproject.toml requirements.txt ./
RUN /opt/uv/bin/uv pip install --python /opt/medallion/bin/python --no-cache --compile-bytecode \
    --requirements pyproject.toml --extra celery --constraints requirements.txt
COPY . ./
RUN /opt/uv/bin/uv pip install --python /opt/medallion/bin/python --no-cache --compile-bytecode --no-deps .
# The clone's own permissions come along, and may admit only its owner.
RUN cp compose/prepare.py compose/health.py /opt/medallion/ && chmod -R a+rX /opt/medallion

FROM base
RUN useradd --uid 1000 --user-group --no-create-home medallion && install -d -o 1000 -g 1000 /state /product
COPY --from=build /opt/medallion /opt/medallion
# Any user id may run this image, so HOME is a folder that all can write to.
ENV PATH=/opt/medallion/bin:$PATH HOME=/tmp MEDALLION_HOME=/state PYTHONUNBUFFERED=1
USER 1000:1000
WORKDIR /product
CMD ["medallion", "--help"]
