FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package ebbtide && install -d -m 700 /empty

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/ebbtide /usr/local/bin/
COPY --from=build --chown=nonroot:nonroot /empty /data
ENV EBBTIDE_DATA=/data
VOLUME /data
EXPOSE 7447
ENTRYPOINT ["ebbtide"]
CMD ["serve", "--listen", "0.0.0.0:7447"]
