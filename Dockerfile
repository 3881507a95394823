# The server, and any other command; see docs/install.md.
FROM debian:12-slim AS build
WORKDIR /source
COPY recipes/packages.sh recipes/
RUN recipes/packages.sh install build deb
COPY . .
ARG CFLAGS=-O3
RUN make deb DISTDIR=/packages

FROM debian:12-slim
COPY --from=build /packages /packages
RUN apt-get -qq update \
    && apt-get -qq install --no-install-recommends /packages/asr_*.deb ffmpeg \
    && rm -r /packages /var/lib/apt/lists/* \
    && useradd --uid 1000 --no-create-home asr \
    && install -d -m 1777 /cache
USER 1000
ENV XDG_CACHE_HOME=/cache
VOLUME /cache
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["asr"]
CMD ["serve", "--host", "0.0.0.0"]
