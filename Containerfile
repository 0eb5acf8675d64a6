# An image that holds only the static binary and the certificates of the public authorities.
FROM rust:1.95-alpine AS build
RUN apk add --no-cache musl-dev
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin cuechart

FROM scratch
COPY --from=build /source/target/release/cuechart /cuechart
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
ENV CUECHART_CACHE_HOME=/work/.cuechart-cache
WORKDIR /work
ENTRYPOINT ["/cuechart"]
