# All three programs in one image. Its steps work by hand on Debian 12, but no Docker engine has built it.
# From the repository's top folder:
#
#     docker build -f docs/deploy/Dockerfile -t shorthop .
#     docker run -p 8080:8080 -v shorthop:/data --stop-timeout 20 shorthop

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bins

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --user-group shorthop \
    && install -d -o shorthop -g shorthop /data
COPY --from=build /source/target/release/shorthop /source/target/release/api-server \
    /source/target/release/redirect-server /usr/local/bin/
USER shorthop
WORKDIR /data
VOLUME /data
ENV SHORTHOP_LISTEN=0.0.0.0:8080
EXPOSE 8080
CMD ["shorthop", "serve"]
