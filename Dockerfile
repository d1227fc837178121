# The same image as make dist writes, for those who build with Docker.
FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /pulwark ./cmd/pulwark

FROM scratch
COPY --from=build /pulwark /pulwark
USER 65532:65532
ENTRYPOINT ["/pulwark"]
