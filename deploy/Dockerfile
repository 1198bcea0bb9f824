# One image for every role. From the repository's root: docker build -f deploy/Dockerfile -t powercontext:0.2.0 .
FROM rust:1.100-bookworm AS build
WORKDIR /source
COPY . .
# libgit2 would link the builder's zlib, which the final image lacks.
ENV LIBZ_SYS_STATIC=1
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --locked --release && cp target/release/powercontext /powercontext

# glibc and the root certificates, with no shell. Time zones, SQLite and libgit2 are in the binary.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /powercontext /usr/local/bin/powercontext
USER 65532:65532
ENV POWERCONTEXT_HOST=0.0.0.0 POWERCONTEXT_HOME=/home/nonroot/data
EXPOSE 8000
ENTRYPOINT ["powercontext"]
CMD ["server", "run"]
