# Any image with Node 24, npm, tar, gzip and a shell.
ARG BASE=node:24-slim

# Only `install` and `download` need the network. To build without one, supply an installed workspace and an
# unpacked Helm release in their place: --build-context dependencies=FOLDER --build-context helm=FOLDER
FROM ${BASE} AS install
WORKDIR /src
COPY scripts/toolchain.sh scripts/
RUN npm install --global --no-fund "pnpm@$(sed -n 's/^pnpm_version=//p' scripts/toolchain.sh)"
COPY package.json pnpm-lock.yaml pnpm-workspace.yaml ./
COPY e2e/package.json e2e/
COPY packages packages
RUN pnpm install --frozen-lockfile --ignore-scripts

FROM scratch AS dependencies
COPY --from=install /src /

FROM install AS download
ARG FLEETWARD_MIRROR
COPY scripts/image-helm.ts scripts/
RUN node scripts/image-helm.ts download /helm

FROM scratch AS helm
COPY --from=download /helm /

FROM ${BASE} AS bundle
WORKDIR /src
COPY --from=dependencies / ./
COPY . ./
RUN node scripts/build.ts \
  && printf '#!/bin/sh\nexec node /opt/fleetward/dist/fleetward.mjs "$@"\n' >fleetward \
  && chmod -R a+rX dist LICENSE \
  && chmod 755 fleetward
COPY --from=helm /helm /LICENSE /helm/
RUN chmod 755 /helm/helm && chmod 644 /helm/LICENSE && node scripts/image-helm.ts check /helm

FROM ${BASE}
LABEL org.opencontainers.image.title=Fleetward org.opencontainers.image.licenses=Apache-2.0
COPY --from=bundle /src/dist /opt/fleetward/dist
COPY --from=bundle /src/LICENSE /opt/fleetward/
COPY --from=bundle /src/fleetward /usr/local/bin/
COPY --from=bundle /helm/helm /usr/local/bin/
COPY --from=bundle /helm/LICENSE /opt/fleetward/LICENSE.helm
# By number, because the kubelet cannot check a name against runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["fleetward"]
CMD ["--help"]
