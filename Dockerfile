FROM node:22-bookworm-slim AS node

FROM python:3.11-slim-bookworm AS build
# Building the package builds its front end.
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
WORKDIR /source
COPY . .
# AI=0 leaves out the models' libraries.
ARG AI=1
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/source/requirements.txt
RUN python -m venv /opt/shoalmark && /opt/shoalmark/bin/pip install ".$([ "$AI" = 0 ] || echo '[ai]')"

FROM python:3.11-slim-bookworm
COPY --from=build /opt/shoalmark /opt/shoalmark
RUN useradd --uid 1000 --create-home shoalmark && install -d -o shoalmark -g shoalmark /data
ENV PATH=/opt/shoalmark/bin:$PATH SHOALMARK_DATA=/data HF_HOME=/data/models PYTHONUNBUFFERED=1
USER shoalmark
# Docker copies the models into a new data volume. The throwaway data folder keeps a secret key out of the image.
RUN SHOALMARK_DATA=/tmp/build shoalmark fetch_models || echo "Carrying on without them."; rm -rf /tmp/build
EXPOSE 8000
CMD ["shoalmark", "serve", "--host=0.0.0.0"]
